"""The digests that identify a run, and those that a sign-off is bound to.

A sign-off is bound to `signed_parts`. Those made with validlens 0.1 hold the digests of `whole_parts`, which also cover
our sentences and every default.
"""

import heapq
import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from validlens.concepts.clauses import concept_digest
from validlens.instruments.sample import population_digest
from validlens.spec import Spec, fingerprint
from validlens.study.defaults import without
from validlens.study.figures.evaluate import Figures, tables_of
from validlens.study.figures.substance import substance
from validlens.study.saved.run_folder import content_digest
from validlens.study.sign_off import SCHEME

if TYPE_CHECKING:
    from validlens.study.run import Run

_BOOKKEEPING = {
    "created",
    "software",
    "sign_offs",
    "clause_keys",
    "objection_keys",
    "defaults",
    "earlier_parts",
    "audit_ids",
}


def audit_id(run: "Run") -> str:
    """Return what tells the forms of this run from another's: its concept's words and its items, and no answer.

    A few items stand for all, so that it costs little however long the texts are.
    """
    few = run.items.select(run.items.positions(heapq.nsmallest(50, run.items.ids)))
    shown = [(item.id, item.text, item.prompt) for item in few]
    return fingerprint(concept_digest(run.concept), len(run.items), shown)[:20]


def audit_id_in_0_1(run: "Run") -> str:
    """Return the same for the forms of validlens 0.1, which hold only digests of the concept and of the items' ids."""
    return fingerprint(concept_digest(run.concept), population_of(run))


def population_of(run: "Run") -> str:
    """Return a digest of the ids of the items that a run measures."""
    return population_digest(run.items.ids[run.items.having("population")])


def scope(run: "Run") -> dict[str, str]:
    """Return digests of the concept, the instrument, the items and the context."""
    plan = dict(run.declaration["operationalization"])
    return {
        "concept": fingerprint(plan.pop("concept")),
        "instrument": fingerprint(run.declaration["instrument"], plan),
        "items": run.items.fingerprint,
        "context": fingerprint(run.declaration["context"]),
    }


def whole_parts(run: "Run") -> dict[str, str]:
    """Return digests of all that a run holds, word for word, but for its bookkeeping."""
    record = _rounded(run.model_dump_json(exclude=_BOOKKEEPING, exclude_defaults=True))
    return scope(run) | {
        "observations": content_digest(run.observations.frame, run.observations.raters),
        "reviews": fingerprint(record["reviews"]),
        "figures": fingerprint({name: record[name] for name in Figures.model_fields if name in record}),
        "study": fingerprint(record),
    }


def signed_parts(run: "Run", defaults: Mapping[str, Any]) -> dict[str, str]:
    """Return digests of what a study chose, what was observed and said, and the figures and verdicts."""
    chosen = without(defaults, run.declaration)
    chosen.pop("drafted_from", None)  # The title has it, and sign-offs from before this field must hold.
    plan = dict(chosen["operationalization"])
    indicators = {name: _chosen(indicator) for name, indicator in run.procedure.indicators.items()}
    rows = run.observations.frame
    # The note on a missing answer is often our own message. That on an answer is the instrument's reply.
    rows = rows.assign(note=rows["note"].where(rows["missing"] == "", ""))
    return {
        SCHEME: "2",
        "concept": fingerprint(plan.pop("concept"), _chosen(run.concept)),
        "instrument": fingerprint(chosen["instrument"], plan, indicators, run.instrument),
        "items": run.items.fingerprint,
        "context": fingerprint(chosen["context"], _chosen(run.context)),
        "observations": content_digest(rows, run.observations.raters),
        "reviews": fingerprint([_chosen(review) for review in run.reviews]),
        "figures": fingerprint(_figures(run)),
        "study": fingerprint(
            chosen, run.title, run.seed, run.credits, _sources(run), _lock(run), _carried(run), *_series(run)
        ),
    }


def restated(earlier: "Run", defaults: Mapping[str, Any]) -> dict[str, dict[str, str]]:
    """Return what a run of validlens 0.1 would be signed as today, under each digest that a sign-off of it may hold.

    Such a run does not say which of its settings are defaults, so those of the run that replaces it are taken.
    """
    return dict.fromkeys([earlier.fingerprint, fingerprint(earlier.signed_parts)], signed_parts(earlier, defaults))


def _figures(run: "Run") -> dict[str, list[str]]:
    """Return each table's rows in an order of their own. An empty table is left out, so that adding one is free."""
    return {
        name: sorted(fingerprint(_rounded(json.dumps(substance(row)))) for row in rows)
        for name, rows in tables_of(run).items()
        if rows
    }


def _sources(run: "Run") -> dict[str, Any]:
    words: Any = {"label": True, "provenance": {"method"}}
    return {name: _chosen(profile, exclude=words) for name, profile in run.profiles.items()}


def _lock(run: "Run") -> Any:
    if run.lock is None:
        return None
    return run.lock.fingerprint, [(change.check, change.setting) for change in run.lock.changes]


def _carried(run: "Run") -> list[Any]:
    return [
        (each.title, _chosen(each.context), each.lenses, [(found.lens, found.verdict) for found in each.findings])
        for each in run.carried
    ]


def _series(run: "Run") -> list[Any]:
    if run.series is None:
        return []
    words: Any = {"earlier": {"__all__": {"created": True, "measurements": {"__all__": {"method", "caveats"}}}}}
    return [_chosen(run.series, exclude=words)]


def _chosen(spec: Spec, exclude: Any = None) -> Any:
    return _rounded(spec.model_dump_json(exclude=exclude, exclude_defaults=True))


def _rounded(text: str) -> Any:
    """Parse JSON to nine digits, beyond which machines differ."""
    return json.loads(text, parse_float=lambda number: float(f"{float(number):.9g}"))
