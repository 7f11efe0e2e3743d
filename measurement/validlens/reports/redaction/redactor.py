"""Copies a run field by field, keeping only what is allowed, and lists the user's words that it kept."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic import BaseModel

from validlens.concepts import Claim
from validlens.errors import InputError
from validlens.instruments.sample import answers_digest, population_digest
from validlens.reports.redaction.allowed import CHECKS, COLUMNS, GROUPS, OWN_CODE, SOURCES, As, allowed_of
from validlens.reports.redaction.masks import Mask, Masks, checked_masks, grouping_columns, rater_attributes
from validlens.reports.redaction.private import screen_for, texts_of
from validlens.reports.redaction.redacted_run import RedactedRun, Standing
from validlens.reports.redaction.screen import A_FILE, WITHHELD, Finder
from validlens.reports.redaction.tables import numbers, redacted_items, redacted_observations
from validlens.spec import Kind
from validlens.study.conclusion import declared_claims
from validlens.study.defaults import without
from validlens.study.periods.record import Series
from validlens.study.run import Run
from validlens.study.saved.rows import Rows
from validlens.validity.core.finding import Exhibit, Finding
from validlens.wording import quoted

_Record = TypeVar("_Record", bound=BaseModel)
_STEPS = ("per_item", "across_repeats", "across_raters", "population")
_DETAILS = {"model": As.WORDS, "revision": As.WORDS, "versions": As.WORDS} | dict.fromkeys(
    ["dtype", "bos", "long", "transformers"], As.SENTENCE
)


def redact(run: Run, *, mask: Mask | Sequence[Mask] = (), withhold: str | Sequence[str] = ()) -> RedactedRun:
    """Return a run to publish, with the same figures and verdicts and a list of the words of yours that it `kept`.

    Ids become numbers. It holds no item's text, judge's reply or reviewer's words, no name of a file or a server, and
    no person's name but those of signers and in citations. A name that only your own prose holds cannot be
    recognised, so read `kept`.

    Args:
        run: What a study found.
        mask: `groups`, `systems` or both, to number those too.
        withhold: Further words or phrases to take out, in any letter case.

    Example:
        >>> import validlens as vl
        >>> public = vl.redact(run, mask="groups")
        >>> run.title in public.kept["Title and credits"]
        True
        >>> vl.render(public, "public.html").name
        'public.html'
    """
    if not isinstance(run, RedactedRun):
        return _Redactor(run, checked_masks(mask), withhold).redacted()
    if mask or withhold:
        raise InputError("This run is already redacted. Redact the original with all that is to be taken out.")
    return run


class _Redactor:
    def __init__(self, run: Run, mask: Sequence[Mask], withhold: str | Sequence[str]) -> None:
        self._run, self._texts = run, texts_of(run)
        self._masks = Masks([run], screen_for([run], self._texts, withhold), mask)
        self._grouping = grouping_columns(run)
        self._codes = dict(self._digests()) | self._masks.classes
        self._kept: dict[str, str] = {}
        self._sentences: set[str] = set()
        self._is_by_user = False

    def redacted(self) -> RedactedRun:
        run = self._run
        claims = [self._record(claim) for claim in declared_claims(run)]
        results = tuple(each.model_copy(update={"claim": str(claims[each.number - 1])}) for each in run.claims)
        public = self._record(run.model_copy(update={"declaration": {}, "defaults": None, "claims": results}))
        standing = Standing.model_construct(
            fingerprint=run.fingerprint,
            fingerprints=run.fingerprints,
            labelling=run.labelling,
            **{name: self._value(getattr(run, name), As.CODE) for name in ("signatures", "objections", "reviewers")},
        )
        items = redacted_items(run.items, self._grouping, self._name, self._group)
        observations = redacted_observations(run.observations, run.items, self._name)
        fields: dict[str, Any] = {name: getattr(public, name) for name in Run.model_fields}
        fields |= {
            "items": replace(items, notes=tuple(f"{WITHHELD} ({place + 1})" for place in range(len(run.notes)))),
            "observations": replace(observations, details=self._details()),
            "declaration": _declaration(run.declaration, public, claims),
            "series": public.series and _numbered(public.series),
        }
        self._keep_what_sentences_quote()
        return RedactedRun.model_construct(**fields, standing=standing, kept=by_heading(self._kept))

    def _record(self, record: _Record) -> _Record:
        """Return a copy of a record in which each field has the form that is allowed."""
        if isinstance(record, Exhibit) and record.private:
            return record.model_copy(update={"title": WITHHELD, "columns": (), "rows": ()})
        if isinstance(record, Kind) and not type(record).__module__.startswith("validlens."):
            self._keep(record.type_name(), OWN_CODE)
        if isinstance(record, Finding):
            return cast("_Record", self._finding(record))
        return self._fields(record)

    def _finding(self, finding: Finding) -> Finding:
        if alias := self._masks.group(finding.group or ""):  # Here even a name such as "yes" is known for the group's.
            summary = finding.summary.replace(quoted(finding.group or ""), quoted(alias))
            finding = finding.model_copy(update={"summary": summary})
        self._is_by_user = finding.check in self._masks.classes
        public = self._fields(finding)
        if self._is_by_user:
            self._keep(public.statistic, OWN_CODE)
            self._keep(public.check or "", OWN_CODE)
        self._is_by_user = False
        return public

    def _fields(self, record: _Record) -> _Record:
        heading, forms = allowed_of(type(record))
        copied = {
            name: self._value(value, forms[name], heading, forms.get(f"{name}.keys"))
            for name, field in type(record).model_fields.items()
            if (value := getattr(record, name)) != field.default
        }
        return record.model_copy(update=copied)

    def _value(self, value: Any, form: As, heading: str = SOURCES, keys: As | None = None) -> Any:
        """Return a field's value in some form, at any depth."""
        match value:
            case str():
                return self._text(value, form, heading)
            case BaseModel():
                return self._record(value)
            case (str(head), *cells) if form is As.CELL:
                return self._value([self._masks.cell(head, heads_a_row=True), *map(self._cell, cells)], As.SENTENCE)
            case tuple() | list():
                return tuple(self._value(each, form, heading) for each in value)
            case dict():
                names = (self._value(name, keys or form, heading) for name in value)
                return dict(zip(names, self._value(list(value.values()), form, heading), strict=True))
            case Path():
                return None
        return value

    def _text(self, text: str, form: As, heading: str) -> str:
        match form:
            case As.CODE:
                return self._codes.get(text, text)
            case As.SENTENCE:
                return self._sentence(text)
            case As.CELL:
                return self._sentence(self._cell(text))
            case As.EXAMPLE if text in self._texts:
                return WITHHELD
            case As.WORDS | As.EXAMPLE | As.CITATION:
                return self._keep(self._masks.words(text, is_citation=form is As.CITATION), heading)
            case As.KEY:
                return self._keep(text, heading)
            case As.NAME:
                return self._name(text)
            case As.GROUP:
                return self._name(text) if self._is_compared(text) else self._group(text)
            case As.ITEM:
                return self._masks.ids.get(text, WITHHELD)
        return WITHHELD

    def _sentence(self, text: str) -> str:
        if self._is_by_user and any(map(str.isalpha, text)):
            return self._keep(self._masks.words(text), OWN_CODE)
        self._sentences.add(screened := self._masks.sentence(text))
        return screened

    def _cell(self, text: str) -> str:
        return self._masks.cell(text, heads_a_row=False)

    def _name(self, name: str) -> str:
        if name in self._masks.names:
            return self._masks.names[name]
        if name in self._run.profiles:
            return self._keep(name, SOURCES)
        return self._keep(name if name in self._grouping else self._masks.sentence(name), COLUMNS)

    def _is_compared(self, name: str) -> bool:
        return name in self._run.profiles and name not in self._masks.named

    def _group(self, name: str) -> str:
        return self._masks.group(name) or self._keep(self._masks.sentence(name), GROUPS)

    def _keep(self, text: str, heading: str) -> str:
        if text.strip() and text != WITHHELD:
            self._kept.setdefault(text.strip(), heading)
        return text

    def _keep_what_sentences_quote(self) -> None:
        """List the groups, and the settings of checks and aggregations, that our sentences have taken up."""
        run = self._run
        chosen = without(run.defaults or {}, run.declaration)
        steps = {step: chosen["operationalization"].get(step) or {} for step in _STEPS}
        for step, aggregation in steps.items():
            if "." in aggregation.get("type", ""):
                self._keep(self._masks.sentence(getattr(run.procedure, step)), OWN_CODE)
        settings = chosen_texts([chosen.get("checks"), list(steps.values())])
        # A sentence may drop a phrase's full stop.
        pieces = {self._masks.sentence(text).rstrip("."): CHECKS for text in settings}
        pieces |= dict.fromkeys(rater_attributes(run), COLUMNS)
        pieces |= {name: GROUPS for name in self._masks.named if any(map(str.isalpha, name))}
        finder = Finder(pieces, any_case=True)
        for text in sorted({piece for each in self._sentences for _, piece in finder.matches(each)}):
            self._keep(text, pieces[text])

    def _details(self) -> dict[str, dict[str, Any]]:
        """Return the numbers that were recorded while each instrument ran, and what says which model it was."""
        return {
            self._name(name): {
                key if key in _DETAILS else self._keep(key, SOURCES): self._value(value, _DETAILS.get(key, As.CODE))
                for key, value in details.items()
                if key in _DETAILS or isinstance(value, int | float)
            }
            for name, details in self._run.observations.details.items()
        }

    def _digests(self) -> Iterator[tuple[str, str]]:
        """Yield the digests by which a sample knows its items, each with the same digest of their numbers."""
        run, population = self._run, self._run.items.having("population")
        ids, numbered = run.items.ids[population], numbers(run.items)[population]
        samples = [each.provenance.sample for each in run.profiles.values() if each.provenance.sample]
        if any(each.population for each in samples):
            yield population_digest(ids), population_digest(numbered)
        if any(each.origin for each in samples) and (evidence := Rows(run).evidence):
            answers = evidence.scores().values[population]
            yield answers_digest(ids, answers), answers_digest(numbered, answers)


def by_heading(headings: dict[str, str]) -> dict[str, tuple[str, ...]]:
    """Return the texts under each heading, given the heading of each text."""
    texts: dict[str, list[str]] = {}
    for text, heading in headings.items():
        texts.setdefault(heading, []).append(text)
    return {heading: tuple(texts[heading]) for heading in sorted(texts)}


def _numbered(series: Series) -> Series:
    """Return a series in which each period that was named after its file has a number."""
    *earlier, last = (
        f"period {number}" if name == A_FILE else name
        for number, name in enumerate([*(each.name for each in series.earlier), series.name], start=1)
    )
    periods = tuple(each.model_copy(update={"name": name}) for each, name in zip(series.earlier, earlier, strict=True))
    return series.model_copy(update={"name": last, "earlier": periods})


def _declaration(declared: dict[str, Any], public: Run, claims: Sequence[Claim]) -> dict[str, Any]:
    """Return what the figures are worked out from, and of the instruments and the checks only their types."""
    # Two withheld examples would read alike, which a concept does not allow.
    examples: Any = {"phenomena": {"__all__": {"examples", "counterexamples"}}}
    plan = public.procedure.model_dump(mode="json", include={"indicators", "version", "revises"})
    plan |= {"concept": public.concept.model_dump(mode="json", exclude=examples)}
    return {
        "operationalization": plan | {step: declared["operationalization"][step] for step in _STEPS},
        "context": public.context.model_dump(mode="json"),
        "claims": [each.model_dump(mode="json") for each in claims],
        "instrument": {"type": declared["instrument"]["type"]},
        "checks": [{"type": each["type"]} for each in declared["checks"]],
    }


def chosen_texts(saved: Any) -> Iterator[str]:
    """Yield the texts in some settings, and the keys of any mapping among them that is no spec."""
    if isinstance(saved, str):
        yield saved
    elif isinstance(saved, list):
        for each in saved:
            yield from chosen_texts(each)
    elif isinstance(saved, dict):
        if "type" not in saved:
            yield from saved
        yield from chosen_texts([value for name, value in saved.items() if name != "type"])
