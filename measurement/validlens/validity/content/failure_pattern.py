"""Whether an instrument's failures fall on some items more than on others."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from pydantic import SerializeAsAny
from typing_extensions import override

from validlens.instruments.scales import Binary, Categorical
from validlens.stats.estimate import Bools, Floats
from validlens.stats.table_statistics import Flags
from validlens.validity.core.answers import Scores
from validlens.validity.core.bars import Bar, Between
from validlens.validity.core.check import Check, Columns, Named
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Case, Finding
from validlens.validity.shared.against_labels import Gap, Labelling
from validlens.validity.shared.comparisons import BoundedEstimate, against_the_rest, contrast
from validlens.validity.shared.counts import two_sides
from validlens.wording import quoted, sentence


class _Split(NamedTuple):
    """Each item's share in a group or class and in the rest, and the gap between their failure rates."""

    which: str
    members: Bools | Floats
    rest: Bools | Floats
    gap: Callable[[], BoundedEstimate]
    about: dict[str, Any]


class FailurePattern(Check):
    """Do the instrument's failures cluster in a group, or in one of a reference's classes?

    A judge tends to refuse, or be filtered, on the worst items. A rate over the rest is then too low.

    Attributes:
        reference: An instrument whose classes are compared. Numbers are split at their mean.
        by: The columns whose groups are compared. By default, those that the items declare.
        expect: The band for the gap between the failure rate of a group or class and that of the rest.
    """

    lens = "content"
    reference_is_standard = False

    reference: Named | None = None
    by: Columns = ()
    expect: SerializeAsAny[Bar] = Between(-0.05, 0.05, default=True)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        scores, label = evidence.scores(), evidence.label()
        asked = evidence.population & scores.asked
        lacking = asked & scores.missing & ~scores.tied
        failed = Scores(Binary(), lacking.astype(float), asked)
        fields: dict[str, Any] = {
            "statistic": "failure_gap",
            "question": f"Did failures by {label} fall evenly on all kinds of {evidence.noun}?",
            "sufficient": False,
        }
        splits = [*self._classes(evidence, failed), *self._groups(evidence, failed)]
        if not splits:
            summary = "There were no groups, and no reference's answers, by which to compare failures."
            yield Finding(verdict="not_examined", summary=summary, next_step="Name groups or a reference.", **fields)
            return
        if not lacking.any():
            summary = f"{sentence(label)} gave a usable result for all {int(asked.sum()):,} {evidence.noun}."
            yield Finding(verdict="supports", summary=summary, n=int(asked.sum()), **fields)
            return
        for which, members, rest, gap, about in splits:
            found, design = gap(), evidence.design(about.get("reference"))
            here, elsewhere = two_sides([(failed, members), (failed, rest)], design, found.sides)
            yield found.finding(
                self.expect,
                label="gap in the share without an answer",
                summary=f"{sentence(label)} gave no result for {here} {evidence.noun} {which}, and for {elsewhere} "
                "others.",
                cases=tuple(Case(item=id_, note="No answer.") for id_ in evidence.items.ids[(members > 0) & lacking]),
                remedy="Have the items on which it failed rated another way. Leaving them out biases the result.",
                **fields | about,
            )

    def _classes(self, evidence: Evidence, failed: Scores) -> Iterator[_Split]:
        if self.reference is None:
            return
        theirs, label = evidence.scores(self.reference), evidence.label(self.reference)
        rated = failed.asked & (theirs.known | theirs.tied)
        if not rated.any():
            return
        if isinstance(theirs.scale, Categorical):
            shares = theirs.shares
            seen = np.flatnonzero(shares[rated].any(axis=0))
            places = seen[1:] if len(seen) == 2 else seen
            classes = {f"answered {quoted(theirs.scale.options[place])}": shares[:, place] for place in places}
        else:
            classes = {"gave a score above its average": theirs.values > theirs.values[rated].mean()}
        labelling = Labelling.of(evidence, self.reference)
        about = {"reference": self.reference, "caveats": evidence.caveats(self.reference)}
        for answer, share in classes.items():
            inside = np.where(rated, share, np.nan)
            if (inside > 0).any() and (inside < 1).any():
                gap = partial(_gap_between_classes, labelling, failed, inside)
                yield _Split(f"for which {label} {answer}", inside, 1 - inside, gap, about)

    def _groups(self, evidence: Evidence, failed: Scores) -> Iterator[_Split]:
        columns = self.by or evidence.items.group_columns
        for by, group, members, rest in against_the_rest(evidence, columns, failed.asked):
            if rest.any():
                gap = partial(contrast, failed, members, rest, evidence.design())
                yield _Split(f"in the group {quoted(group)}", members, rest, gap, {"by": by, "group": group})


def _gap_between_classes(labelling: Labelling, failed: Scores, inside: Floats) -> BoundedEstimate:
    """Return the failure rate in one of a reference's classes less that in the rest, with a failure as the flag."""
    members = labelling.items if labelling.whole else labelling.items & ~np.isnan(inside)
    sample = labelling.sample(failed.values, inside, members).with_both_answers()
    flags = Flags(sample.answers)
    estimate, sides = Gap.between(sample, flags.sensitivity(), flags.false_flag_rate())
    return BoundedEstimate("failure_gap", "gap in the share without an answer", "gap", estimate, (), 0, sides)
