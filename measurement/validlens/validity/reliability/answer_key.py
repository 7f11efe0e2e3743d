"""Whether raters apply the definition as its authors meant it, judged by an answer key."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from pydantic import NonNegativeFloat, SerializeAsAny
from typing_extensions import override

from validlens.errors import InputError
from validlens.instruments.scales import Categorical
from validlens.stats import Design, Estimate, proportion
from validlens.stats.estimate import Bools, Ints
from validlens.validity.core.bars import AtLeast, Bar
from validlens.validity.core.check import Named
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import LEVEL, Exhibit, Finding
from validlens.validity.shared.panel import PanelCheck, failed_ratings, first_ratings
from validlens.wording import in_100, quoted, sentence


class AnswerKey(PanelCheck):
    """Qualifies raters against answers set by the concept's authors.

    It reports each answer in the key apart, so that always giving the common one fails, and then the weakest rater.
    The keyed items may be probes, which keeps them out of the measurement.

    Attributes:
        key: The instrument that holds the key, such as `Ratings` of the authors' answers.
        within: How far from the key an answer on an ordered scale may be, and still match.
        expect: The bar for the share of answers that match.
    """

    lens = "reliability"

    key: Named
    within: NonNegativeFloat = 0
    expect: SerializeAsAny[Bar] = AtLeast(0.8, default=True)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        everyone = first_ratings(self._raters(evidence))
        key, theirs = evidence.scores(self.key, self.indicator), evidence.label(self.reference)
        question = f"Did {theirs} give the answers that the definition's authors intended?"
        if self.key == self.reference or evidence.answers(self.key, self.indicator).scale != everyone.scale:
            raise InputError(f"The key {self.key!r} must be another instrument on the scale of {self.reference!r}.")
        if self.within and everyone.scale.level in ("binary", "nominal"):
            raise InputError(f"within={self.within:g} needs an ordered scale, but the answers are {everyone.scale}.")
        # A key whose authors were split intends no one answer.
        settled = key.known & ~key.tied
        failed = failed_ratings(self._raters(evidence))
        item, rater, value = (
            np.r_[getattr(everyone, name), getattr(failed, name)] for name in ("item", "rater", "value")
        )
        item, rater, value = (each[key.asked[item]] for each in (item, rater, value))
        known = settled[item] & ~np.isnan(value)
        if not known.any():
            because = f"none of the {evidence.noun} in the key was answered by {theirs}"
            step = f"Mix the key's {evidence.noun} into each rater's work."
            yield Finding.unexamined(
                because, statistic="key_agreement", question=question, next_step=step, reference=self.reference
            )
            return
        intended = key.values[item]
        right = np.abs(value - intended) <= self.within + 1e-9
        design = _by_item(evidence, item)

        def share(rows: Bools, unknown: bool | None = None) -> Estimate:
            """Return the share that match, with the unknown ratings left out, or read as matches or not."""
            rows = rows & known if unknown is None else rows
            return proportion(np.where(known, right, bool(unknown))[rows], design.subset(rows))

        def missing(rows: Bools) -> int:
            return len(np.unique(item[rows & ~known]))

        fields: dict[str, Any] = {
            "unit": "share",
            "reference": self.reference,
            "caveats": evidence.caveats(self.key) + evidence.caveats(self.reference),
            # It says nothing of the instrument under study.
            "sufficient": False,
            "remedy": "Go through the mismatches with the raters. Clarify the guidelines, or replace the raters.",
        }
        everything = np.ones(len(item), dtype=bool)
        for answer in np.unique(intended[settled[item]]) if isinstance(key.scale, Categorical) else [None]:
            rows = everything if answer is None else (intended == answer) | ~settled[item]
            used = rows & known
            group = None if answer is None else key.scale.label(answer)
            where = "" if group is None else f"Where the key said {quoted(group)}, "
            yield Finding.measured(
                replace(share(rows), n=len(np.unique(item[used]))),
                self.expect,
                bounds=[share(rows, unknown) for unknown in (False, True)] if missing(rows) else (),
                n_missing=missing(rows),
                statistic="key_agreement",
                question=question,
                summary=sentence(f"{where}{right[used].sum():,} of {used.sum():,} ratings matched the key."),
                label="ratings that match the key",
                by=None if group is None else "answer in the key",
                group=group,
                **fields,
            )
        raters = np.unique(rater[known])
        each = [share(rater == one) for one in raters]
        bounds = []
        if missing(everything):
            bounds = [_weakest([share(rater == one, unknown) for one in np.unique(rater)]) for unknown in (False, True)]
        weakest, untested = _weakest(each), len(np.unique(everyone.rater)) - len(raters)
        passed = sum(self.expect.contains(one.value or 0, one.value or 0) for one in each)
        yield Finding.measured(
            weakest,
            self.expect,
            bounds=bounds,
            n_missing=missing(everything),
            statistic="weakest_rater",
            summary=f"Of {len(each):,} raters, {passed:,} reached the bar. The weakest matched the key "
            f"{in_100(weakest.value or 0)} times in 100.",
            label="the weakest rater's answers that match the key",
            cannot_support=[f"The key was not tried on {untested:,} of the raters."] if untested else [],
            exhibits=[_by_rater([everyone.raters[one] for one in raters], each)],
            question="Did every rater pass?",
            **fields,
        )


def _by_item(evidence: Evidence, items: Ints) -> Design:
    """Return the design of ratings, of which those of one item or cluster are not independent."""
    clusters = items if evidence.items.clusters is None else evidence.items.clusters[items]
    return Design(clusters=clusters if len(np.unique(clusters)) < len(clusters) else None, seed=evidence.seed)


def _weakest(estimates: Sequence[Estimate]) -> Estimate:
    """Return the lowest of several shares. Its upper limit allows for their number, as one may be low by chance."""

    def limits(level: float) -> tuple[float, float]:
        strict = 1 - (1 - level) / len(estimates)
        return (
            min((each.interval(level) or (0, 1))[0] for each in estimates),
            min((each.interval(strict) or (0, 1))[1] for each in estimates),
        )

    lowest = min(estimates, key=lambda each: each.value or 0)
    return Estimate(
        value=lowest.value, method="the lowest of each rater's limits, Bonferroni", n=lowest.n, limits=limits
    )


def _by_rater(names: Sequence[str], shares: Sequence[Estimate]) -> Exhibit:
    rows = (
        (name, f"{share.n:,}", in_100(share.value or 0), " to ".join(map(in_100, share.interval(LEVEL) or (0, 1))))
        for name, share in sorted(zip(names, shares, strict=True), key=lambda pair: pair[1].value or 0)
    )
    return Exhibit(
        title="Matches with the key, by rater",
        columns=("Rater", "Tries", "In 100", "Plausible range"),
        rows=tuple(rows),
        private=True,
    )
