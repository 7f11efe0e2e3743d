"""Whether the instrument's answers look right to those who read them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from pydantic import SerializeAsAny
from typing_extensions import override

from validlens import stats
from validlens.errors import counted
from validlens.instruments.scales import Binary, Nominal, Ordinal
from validlens.stats.estimate import Design, Estimate
from validlens.validity.core.bars import AtLeast, Bar
from validlens.validity.core.check import Check
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Case, Finding
from validlens.validity.core.references import bars_support
from validlens.validity.reviews import Review, latest_reviews
from validlens.validity.shared.review_verdicts import ASK, judgement, review_caveats, who
from validlens.validity.shared.spot_checks import Rerun, rerun
from validlens.wording import sentence

_EVENED = "A spot check shows rare answers as often as common ones, so this is not the share among all items."


class SpotChecks(Check):
    """Do the instrument's answers look right to those who read them beside the definition?

    Flagged and unflagged items are judged apart, since a rare concept hides its errors in the average. Spot checks made
    for an earlier definition or earlier answers are run again, and shown for information.

    Attributes:
        expect: The bar for the share of spot checks that bear out the instrument's answer.
    """

    lens = "face"

    expect: SerializeAsAny[Bar] = AtLeast(0.6, default=True)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        reruns = rerun(evidence.reviews, evidence.items, evidence.scores())
        reviews = _reviews(reruns)
        current = {id(review) for review in reviews if review.is_of(evidence.plan.concept)}
        judged = [each for each in reruns if id(each.review) in current and each.fits is not None]
        named = [each for each in judged if each.review.is_named_person]
        if not judged:
            yield Finding(
                statistic="spot_checks",
                question=f"Did the answers from {evidence.label()} look right to those who read them?",
                summary="Nobody has checked its answers against the present definition.",
                verdict="not_examined",
                next_step=ASK,
            )
        # Those who cannot support are kept apart, so that their agreement cannot make up for a person's doubts.
        yield from self._strata(evidence, named, reruns, "spot_checks")
        others = [each for each in judged if not each.review.is_named_person]
        for finding in self._strata(evidence, others, reruns, "other_spot_checks" if named else "spot_checks"):
            yield finding.model_copy(update={"required": not named or finding.verdict == "against"})
        earlier = [each for each in reruns if id(each.review) not in current or each.now != each.check.shown]
        saved = sum(len(review.spot_checks) for review in latest_reviews(evidence.reviews))
        if earlier or saved > len(reruns):
            yield _saved(evidence, reruns, lapsed=saved - len(reruns))

    def _strata(self, evidence: Evidence, judged: list[Rerun], every: list[Rerun], statistic: str) -> Iterator[Finding]:
        if not judged:
            return
        noun, ours, scores = evidence.noun, evidence.label(), evidence.scores()
        theirs = {id(each.review) for each in judged}
        lost = [each for each in every if id(each.review) in theirs and each.now is None]
        lost = [each for each in lost if each.check.fits in ("yes", "no")]
        if not isinstance(scores.scale, Binary):
            question = f"Did the answers from {ours} look right?"
            yield self._share(evidence, judged, every, noun, (lost, lost), statistic=statistic, question=question)
            return
        for answer, word, did in (("yes", "flagged", "flagged"), ("no", "unflagged", "did not flag")):
            if (evidence.population & (scores.values == scores.scale.parse(answer))).any():
                yield self._share(
                    evidence,
                    [each for each in judged if each.now == answer],
                    every,
                    f"{noun} that {ours} {did}",
                    (
                        [each for each in lost if each.check.fits != answer],
                        [each for each in lost if each.check.fits == answer],
                    ),
                    statistic=f"{statistic}_{word}",
                    question=f"Did the {noun} that {ours} {did} look right?",
                )

    def _share(
        self,
        evidence: Evidence,
        judged: list[Rerun],
        every: list[Rerun],
        what: str,
        lost: tuple[list[Rerun], list[Rerun]],
        **fields: Any,
    ) -> Finding:
        """Judge the share that fit. `lost` has the missing answers that could count as wrong, and as right."""
        if not judged:
            return Finding(summary=f"None of the {what} was checked.", verdict="not_examined", next_step=ASK, **fields)
        reviews, right = _reviews(judged), np.array([each.fits for each in judged], dtype=float)

        def share(more: Sequence[Rerun] = (), fits: bool = False) -> Estimate:
            positions = np.array([each.position for each in (*judged, *more)])
            clusters = positions if evidence.items.clusters is None else evidence.items.clusters[positions]
            return stats.proportion(
                np.r_[right, np.full(len(more), fits)], Design(clusters=clusters, seed=evidence.seed)
            )

        reasons = []
        if not reviews[0].is_named_person:
            reasons.append("No named person made these checks")
        if not all(review.drawn_at_random for review in reviews):
            reasons.append(f"There is no record that these {evidence.noun} were chosen at random")
        if any(each.now != each.check.shown for each in every if any(each.review is review for review in reviews)):
            reasons.append("The answers have changed since they were checked, perhaps to fit the checks")
        caveats = review_caveats(evidence, reviews)
        if isinstance(evidence.scores().scale, Nominal | Ordinal):
            caveats.append(_EVENED)
        wrong = {each.check.item: each.now for each in judged if not each.fits}
        return Finding.measured(
            share(),
            self.expect,
            bounds=[share(lost[0], fits=False), share(lost[1], fits=True)] if any(lost) else (),
            n_missing=len({each.position for side in lost for each in side}),
            label="share of answers that looked right",
            unit="share",
            summary=f"{sentence(who(reviews))} made {counted(len(judged), 'check')} of {what}. "
            f"In {right.sum():.0f} the answer fitted the definition.",
            cannot_support=[bars_support(reason) for reason in reasons],
            caveats=caveats,
            remedy="Read the answers that looked wrong, mend the cause, and ask for a spot check of fresh items.",
            cases=tuple(Case(item=item, note=f"The answer “{now}” looked wrong.") for item, now in wrong.items()),
            judgements=tuple(
                judgement(review, f"Found {sum(own)} of {len(own)} answers to fit the definition.")
                for review in reviews
                for own in [[bool(each.fits) for each in judged if each.review is review]]
            ),
            **fields,
        )


def _saved(evidence: Evidence, reruns: Sequence[Rerun], lapsed: int) -> Finding:
    """Return how the present answers compare with what reviewers said should count, under whatever definition."""
    usable = [each for each in reruns if each.wanted is not None]
    met = sum(bool(each.wanted) for each in usable)
    changed = [each for each in usable if each.now != each.check.shown]
    mended = sum(bool(each.wanted) for each in changed)
    caveats = ["A revision made with these items in view will tend to suit them. Confirm it on fresh ones."]
    if lapsed:
        caveats.append(f"{counted(lapsed, 'saved check')} could not be run again, as the text has changed or gone.")
    return Finding(
        statistic="saved_spot_checks",
        question="Do the earlier spot checks come out as reviewers wanted?",
        summary=f"Of {counted(len(usable), 'saved check')}, {met} now came out as the reviewer wanted. Since they were "
        f"made, {mended} had been put right and {len(changed) - mended} had gone wrong.",
        verdict="inconclusive",
        required=False,
        label="share that came out as wanted",
        unit="share",
        value=met / len(usable) if usable else None,
        n=len(usable),
        n_missing=len(reruns) - len(usable) + lapsed,
        caveats=(*caveats, *review_caveats(evidence, _reviews(reruns))),
        cases=tuple(
            Case(item=item, note=f"The answer is now “{now}”, which a reviewer did not want.")
            for item, now in {each.check.item: each.now for each in usable if not each.wanted}.items()
        ),
    )


def _reviews(reruns: Sequence[Rerun]) -> list[Review]:
    return list({id(each.review): each.review for each in reruns}.values())
