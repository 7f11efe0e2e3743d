"""Whether the instrument can take a rater's place (Calderon et al., arXiv 2501.10970)."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from pydantic import Field, SerializeAsAny
from typing_extensions import override

from validlens.stats.alt_test import FEWEST_ITEMS, alt_test
from validlens.stats.estimate import Floats, Ints
from validlens.validity.core.bars import AtLeast, Bar
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Exhibit, Finding
from validlens.validity.shared.panel import Panel, PanelCheck
from validlens.wording import in_100


class StandIn(PanelCheck):
    """The alternative-annotator test: leave out each rater, and see whether they or the instrument fit the rest better.

    Attributes:
        margin: The lead, as a share of items, that a rater may have and still be replaced, since the instrument is
            cheaper. The authors suggest 0.1 for crowd workers, 0.15 for trained raters and 0.2 for experts.
        expect: The bar for the share of raters whom it can replace.
    """

    lens = "convergent"

    margin: float = Field(default=0.1, ge=0, lt=1)
    expect: SerializeAsAny[Bar] = AtLeast(0.5, default=True, why="The test's authors pass a judge at one half.")

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        panel, ours = self._panel(evidence), evidence.label()
        ratings, numeric = panel.ratings, panel.answers().scale.level not in ("binary", "nominal")
        scores = evidence.scores(None, self.indicator)
        # An average of yes and no is no label, so the likelier one stands for it, if there is one.
        judge = scores.values if numeric else np.where(scores.values == 0.5, np.nan, np.round(scores.values))
        run = partial(alt_test, design=panel.design, numeric=numeric, margin=self.margin)
        test = run(ratings.item, ratings.rater, ratings.value, judge)
        question, estimate = f"Could {ours} take the place of one of the raters?", test.winning_rate
        unknown = (panel.intended > 1) & (np.isnan(judge) | panel.incomplete) | panel.unrated
        missing = int(unknown.sum())
        if estimate.value is None or test.advantage_probability is None:
            step = f"Have at least three people rate the same {FEWEST_ITEMS} {evidence.noun}, or better 100."
            yield Finding.unexamined(
                str(estimate.undefined),
                statistic="winning_rate",
                question=question,
                next_step=step,
                reference=self.reference,
                n_missing=missing,
            )
            return
        tested, limits = len(test.raters), evidence.limits(self.reference)
        if skipped := len(np.unique(ratings.rater)) - tested:
            limits["caveats"].append(f"Not tested, for having too few {evidence.noun}: {skipped:,} of the raters.")
        if panel.size.max() == 2:
            limits["caveats"].append("With two ratings each, the only rater to compare with was the other one.")
        bounds = []
        if missing:
            every = partial(run, *_intended_ratings(panel, test.raters), np.where(unknown, np.nan, judge))
            bounds = [every(unanswered="lose").winning_rate, every(unanswered="win").winning_rate]
        yield Finding.measured(
            estimate,
            self.expect,
            bounds=bounds,
            statistic="winning_rate",
            question=question,
            summary=f"Each of {tested:,} raters was set against {ours}, to see who came closer to the other raters. "
            f"Allowing the person a lead of {in_100(self.margin)} in 100 {evidence.noun}, {ours} was shown to keep up "
            f"with {round(estimate.value * tested):,} of them, and did at least as well as the person on "
            f"{in_100(test.advantage_probability)} in 100 {evidence.noun}.",
            label="raters it could replace",
            unit="share",
            n_missing=missing,
            # Where one answer is rare, never giving it ties with most ratings.
            sufficient=False,
            remedy=f"Keep people rating, or improve {ours} and test again on fresh {evidence.noun}.",
            # This interval counts undecided raters, so it does not shrink with the sample as others do.
            unsettled=f"Have each rater rate more {evidence.noun}: for too many of them, the comparison is still open.",
            exhibits=[
                Exhibit(
                    title="Against each rater",
                    columns=("Rater", "Advantage probability", "p-value, before correction"),
                    rows=tuple(
                        (ratings.raters[rater], f"{advantage:.2f}", f"{p_value:.2g}")
                        for rater, advantage, p_value in zip(test.raters, test.advantage, test.p_values, strict=True)
                    ),
                    private=True,
                )
            ],
            **limits,
        )


def _intended_ratings(panel: Panel, tested: Ints) -> tuple[Ints, Ints, Floats]:
    """Return the item, rater and value of each rating, then of each missing one, whose value is never read.

    An item that nobody rated could have gone to any of the raters.
    """
    unrated = np.flatnonzero(panel.unrated)
    items = np.r_[panel.ratings.item, panel.failed.item, unrated.repeat(len(tested))]
    raters = np.r_[panel.ratings.rater, panel.failed.rater, np.tile(tested, len(unrated))]
    return items, raters, np.r_[panel.ratings.value, np.zeros(len(items) - len(panel.ratings.item))]
