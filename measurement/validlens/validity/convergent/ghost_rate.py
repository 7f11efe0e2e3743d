"""How often the instrument gives an answer that no rater gave (Lai et al., arXiv 2606.02911)."""

from collections.abc import Iterator

import numpy as np
from pydantic import PositiveInt, SerializeAsAny
from scipy.special import entr
from typing_extensions import override

from validlens.instruments.scales import Categorical
from validlens.stats import difference, pearson
from validlens.stats.estimate import Bools, Floats, Ints
from validlens.stats.ghost import ghost_chance, is_ghost, nonconformity
from validlens.validity.core.bars import AtMost, Bar
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Case, Chart, Exhibit, Finding, Series
from validlens.validity.shared.counts import allowing
from validlens.validity.shared.panel import Panel, PanelCheck, nothing_shared, per_row
from validlens.wording import coefficient, in_100, quoted, sentence

_LARGEST_PANEL = 10


class GhostRate(PanelCheck):
    """How often the instrument gives an answer that no rater gave, and whether a person would do so as often.

    The plain rate falls as raters are added, so it is for information. The verdict rests on the rate before a panel
    of fixed size, less that of a rater who is left out of the panel.

    Attributes:
        panel_size: That size. By default the largest, up to ten, that leaves a rater over on nine in ten of the items
            that have several ratings.
        expect: The bar for the instrument's rate less the person's.
    """

    lens = "convergent"

    panel_size: PositiveInt | None = None
    expect: SerializeAsAny[Bar] = AtMost(0.05, default=True)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        panel, ours = self._panel(evidence), evidence.label()
        labels = _labels(panel)
        used, missing = (panel.size > 0) & (labels >= 0), (panel.size > 0) & (labels < 0) | panel.incomplete
        question = f"How often did {ours} give an answer that no rater gave?"
        if not used.any():
            yield nothing_shared(panel, "ghost_rate", question, missing)
            return
        ghosts = is_ghost(panel.counts, labels) & used
        estimate, bounds = panel.mean(ghosts, used, missing=missing)
        fewest, most = panel.size[used].min(), panel.size[used].max()
        ratings = f"{fewest} to {most}" if most > fewest else f"{fewest}"
        ratings += " ratings" if most > 1 else " rating"
        yield Finding.described(
            estimate,
            statistic="ghost_rate",
            question=question,
            summary=f"On {ghosts.sum():,} of {used.sum():,} {evidence.noun}, nobody among "
            f"{evidence.label(self.reference)} chose the answer that {ours} gave."
            f"{allowing(ghosts.sum(), used.sum(), estimate.value, 'that is so for')}",
            label="answers that no rater gave",
            unit="share",
            reference=self.reference,
            n_missing=int(missing.sum()),
            worst_case=tuple(bound.value for bound in bounds) or None,
            caveats=[
                f"Each had {ratings}. With more raters, fewer answers go unmatched.",
                *evidence.caveats(self.reference),
            ],
            cases=[
                Case(item=item, note=f"Nobody else chose {quoted(panel.scale.options[label])}.")
                for item, label in zip(evidence.items.ids[ghosts], labels[ghosts], strict=True)
            ],
        )
        yield self._beside_a_person(panel, labels)
        probs = panel.probabilities()
        if probs is not None:
            yield from _confidence(panel, probs, ghosts, used & ~np.isnan(probs[:, 0]))

    def _beside_a_person(self, panel: Panel, labels: Ints) -> Finding:
        evidence, ours = panel.evidence, panel.evidence.label()
        question = f"Did {ours} stand alone more often than a person would?"
        several = np.sort(panel.intended[panel.intended > 1])
        size = self.panel_size or (min(int(several[len(several) // 10]) - 1, _LARGEST_PANEL) if len(several) else 1)
        used = (panel.size > size) & (labels >= 0)
        missing = (panel.intended > size) & ((labels < 0) | panel.incomplete) | panel.unrated
        if not used.any():
            because = f"none of the {evidence.noun} that {ours} answered had {size + 1} ratings"
            step = f"Have at least {size + 1} people rate the same {evidence.noun}."
            return Finding.unexamined(
                because, statistic="ghost_excess", question=question, next_step=step, reference=self.reference
            )
        sizes = range(1, size + 1)
        chances = np.array([ghost_chance(panel.counts[used], labels[used], each) for each in sizes])
        judge, person = np.average(chances, axis=2, weights=panel.design.subset(used).weights).T
        excess = np.zeros(len(labels))
        excess[used] = chances[-1, 0] - chances[-1, 1]
        estimate, bounds = panel.mean(excess, used, (-1, 1), missing)
        chart = Chart(
            kind="lines",
            title="Answers that nobody else gave, as raters are added",
            description=f"With one rater, {ours} stood alone on {in_100(judge[0])} in 100 and a person on "
            f"{in_100(person[0])}. With {size}, the figures were {in_100(judge[-1])} and {in_100(person[-1])}.",
            x_label="Raters compared with",
            y_label=f"In 100 {evidence.noun}",
            series=tuple(
                Series(name=name, x=tuple(map(float, sizes)), y=tuple(100 * rates))
                for name, rates in [(sentence(ours), judge), ("A person", person)]
            ),
        )
        return Finding.measured(
            estimate,
            self.expect,
            bounds=bounds,
            statistic="ghost_excess",
            question=question,
            summary=f"Compared with {'one rater' if size == 1 else f'{size} raters'}, {ours} gave an unmatched answer "
            f"on {in_100(judge[-1])} in 100 {evidence.noun}. Another rater did so on {in_100(person[-1])} in 100.",
            label="extra unmatched answers, beyond a person's",
            unit="gap",
            n_missing=int(missing.sum()),
            # Always giving the commonest answer passes.
            sufficient=False,
            remedy=f"Read the {evidence.noun} on which {ours} stood alone, and look for what they have in common.",
            charts=[chart] if size > 1 else [],
            **evidence.limits(self.reference),
        )


def _labels(panel: Panel) -> Ints:
    """Return the position of the instrument's answer about each item, or -1 if it failed or was split."""
    shares, scores = panel.shares(), panel.evidence.scores(None, panel.indicator)
    if isinstance(scores.scale, Categorical):
        return np.where(
            np.isin(scores.values, panel.scale.codes) & ~scores.tied, panel.scale.positions(scores.values), -1
        )
    # An average of repeats is no option, so the most frequent one stands for it.
    alone = (shares == shares.max(axis=1, keepdims=True)).sum(axis=1) == 1
    return np.where(scores.known & alone, shares.argmax(axis=1), -1)


def _confidence(panel: Panel, probs: Floats, ghosts: Bools, used: Bools) -> Iterator[Finding]:
    """Compare how sure the instrument was when it stood alone with how sure it was otherwise."""
    ours, noun, design = panel.evidence.label(), panel.evidence.noun, panel.design.subset(used)
    probs, ghosts, shares = probs[used], ghosts[used], per_row(panel.counts, panel.size)[used]
    if ghosts.all() or not ghosts.any():
        return
    top, doubt = probs.max(axis=1), entr(probs).sum(axis=1)
    measures = {
        "Probability of its own answer": top,
        "Entropy of its probabilities": doubt,
        "Non-conformity of the ratings": (nonconformity(probs) * shares).sum(axis=1),
        "Share of raters who chose their commonest answer": shares.max(axis=1),
    }
    means = {
        name: [float(np.average(values[side], weights=design.subset(side).weights)) for side in (ghosts, ~ghosts)]
        for name, values in measures.items()
    }
    alone, otherwise = means["Probability of its own answer"]
    link = pearson(doubt, entr(shares).sum(axis=1), design).value
    yield Finding.described(
        difference(top, ghosts, design),
        statistic="ghost_confidence",
        question=f"Did {ours} show any doubt when no rater agreed?",
        summary=f"When no rater agreed, {ours} put the chance of the answer at {in_100(alone)} in 100 on average. On "
        f"the other {noun} it was {in_100(otherwise)} in 100.",
        label="confidence when alone, less confidence otherwise",
        unit="gap",
        reference=panel.reference,
        caveats=panel.evidence.caveats(panel.reference),
        exhibits=[
            Exhibit(
                title="Averages where no rater agreed, and elsewhere",
                columns=("Measure", "No rater agreed", "Some rater agreed"),
                rows=tuple((name, *(f"{value:.3f}" for value in pair)) for name, pair in means.items()),
            ),
            Exhibit(
                title="Is it unsure where people disagree?",
                columns=("Measure", "Value"),
                rows=(("Correlation of its entropy with the raters'", "none" if link is None else coefficient(link)),),
            ),
        ],
    )
