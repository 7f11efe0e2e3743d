"""Where the present instrument goes wrong on the development items."""

import numpy as np

from validlens.instruments.scales import Categorical, Nominal
from validlens.revision.changed_answers import columns_to_compare
from validlens.revision.improve.development import Development
from validlens.revision.improve.result import Mistake, MistakeCount
from validlens.stats.estimate import Bools
from validlens.validity.core.answers import Scores
from validlens.validity.shared.comparisons import groups_in


def count_mistakes(development: Development) -> list[MistakeCount]:
    """Return the count over all the items, then for each phenomenon that was labelled on its own, then by group."""
    evidence, items = development.evidence, development.items
    ours, labels, everything = evidence.scores(), development.labels(), np.ones(len(items), dtype=bool)
    counts = [_count(ours, labels, everything)]
    if len(evidence.plan.indicators) > 1 and evidence.profile().scale is None:
        for name, indicator in evidence.plan.indicators.items():
            own = evidence.scores(None, name)
            if own.known.any():
                counts.append(_count(own, development.labels(name), everything).replace(phenomenon=indicator.reflects))
    columns = columns_to_compare(items)
    for by, group, members in groups_in(evidence, columns, everything):
        counts.append(_count(ours, labels, members).replace(by=by, group=group))
    return [each for each in counts if each.labelled]


def list_mistakes(development: Development) -> list[Mistake]:
    """Return each item on which the instrument departs from the label or has no answer, the furthest first."""
    evidence, labels = development.evidence, development.labels()
    ours, rows = evidence.scores(), evidence.rows()
    said = rows[rows["form"].isin(["choice", "score"]) & (rows["note"] != "") & (rows["note"] != rows["option"])]
    reasons = said.drop_duplicates(["item", "note"]).groupby("item")["note"].agg("\n\n".join)
    wrong = np.flatnonzero(_differ(ours, labels) | _failed(ours, labels))
    wrong = wrong[np.argsort(-np.nan_to_num(np.abs(ours.values - labels.values))[wrong], kind="stable")]
    return [
        Mistake(
            item=item.id,
            answer=_answer(ours, position),
            label=_answer(labels, position) or "",
            text=item.text,
            prompt=item.prompt,
            reasons=reasons.get(item.id),
        )
        for position, item in zip(wrong.tolist(), development.items.select(wrong), strict=True)
    ]


def _count(ours: Scores, labels: Scores, members: Bools) -> MistakeCount:
    differ, is_ordered = members & _differ(ours, labels), not isinstance(labels.scale, Nominal)
    return MistakeCount(
        labelled=int((members & _has_answer(labels)).sum()),
        wrong=int(differ.sum()),
        too_high=int((differ & (ours.values > labels.values)).sum()) if is_ordered else None,
        too_low=int((differ & (ours.values < labels.values)).sum()) if is_ordered else None,
        failed=int((members & _failed(ours, labels)).sum()),
        took_a_side=int((members & _takes_a_side(ours, labels)).sum()),
    )


def _has_answer(scores: Scores) -> Bools:
    return scores.known | scores.tied


def _differ(ours: Scores, labels: Scores) -> Bools:
    apart = ~np.isclose(ours.values, labels.values) & ~_takes_a_side(ours, labels)
    return _has_answer(ours) & _has_answer(labels) & apart


def _takes_a_side(ours: Scores, labels: Scores) -> Bools:
    """Return the items on which the raters were evenly split, and the instrument gave one of their answers."""
    if not isinstance(labels.scale, Categorical) or ours.scale != labels.scale:
        return np.zeros(len(labels.values), dtype=bool)
    return np.asarray(labels.tied & ~ours.tied & ((ours.shares * labels.shares).sum(axis=1) > 0))


def _failed(ours: Scores, labels: Scores) -> Bools:
    return _has_answer(labels) & ~_has_answer(ours)


def _answer(scores: Scores, position: int) -> str | None:
    if scores.known[position]:
        return scores.scale.label(scores.values[position])
    return "a tie" if scores.tied[position] else None
