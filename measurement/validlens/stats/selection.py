"""Agreement between a judge and a panel that disagrees, and the choice among judges (Guerdan et al., 2503.05965)."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import rel_entr

from validlens.stats.estimate import SIMPLE, Bools, Design, Floats
from validlens.stats.indeterminacy import exceeds
from validlens.stats.intervals import count_clusters, weights_of
from validlens.stats.shuffling import content_order

_FLOOR = 1e-10

HIGHER_IS_BETTER = frozenset(
    {"hit_rate", "cohen_kappa", "fleiss_kappa", "krippendorff_alpha", "coverage", "coverage_soft", "consistency"}
)
"""For every other metric lower is better, except that `bias` is signed and ranks nothing."""

Task = Literal["consistency", "abs_bias", "squared_bias"]
"""What a judge is wanted for: flagging the same items as the raters, or as many."""


@dataclass(frozen=True, kw_only=True)
class Answers:
    """What a panel or a judge said, with a row an item and a column an option.

    Attributes:
        choices: The share of raters, or the judge's probability, for each option when one must be chosen.
        multilabel: The share who find each option reasonable, if known.
        positive: The share who find any positive option reasonable, one value an item, if the task has any.
    """

    choices: Floats
    multilabel: Floats | None = None
    positive: Floats | None = None

    def subset(self, keep: Bools) -> "Answers":
        """Return the answers about some of the items."""
        multilabel, positive = (None if each is None else each[keep] for each in (self.multilabel, self.positive))
        return Answers(choices=self.choices[keep], multilabel=multilabel, positive=positive)


def item_metrics(panel: Answers, judge: Answers, *, threshold: float = 0.5, smoothing: float = 0) -> dict[str, Floats]:
    """Return, for each item, every metric that is a mean over items and that the answers allow.

    Args:
        panel: The raters' answers.
        judge: The judge's.
        threshold: An item is flagged if more than this share finds a positive option reasonable. An option covers
            the raters if at least this share finds it reasonable.
        smoothing: The weight of a uniform distribution mixed into both sides for KL and cross-entropy. Without it,
            an option that one side never chose dominates them.
    """
    p, q = panel.choices, judge.choices
    label = q.argmax(axis=1)
    hit = (p.argmax(axis=1) == label).astype(float)
    middle = (p + q) / 2
    js = np.maximum(0, (rel_entr(p, middle) + rel_entr(q, middle)).sum(axis=1) / 2)
    smooth_p, smooth_q = ((1 - smoothing) * side + smoothing / p.shape[1] for side in (p, q))
    log_p, log_q = np.log(np.maximum(smooth_p, _FLOOR)), np.log(np.maximum(smooth_q, _FLOOR))
    metrics = {
        "hit_rate": hit,
        "mse_hard": 2 * (1 - hit),
        "mse_soft": ((p - q) ** 2).sum(axis=1),
        "kl_human_judge": (smooth_p * (log_p - log_q)).sum(axis=1),
        "kl_judge_human": (smooth_q * (log_q - log_p)).sum(axis=1),
        "ce_human_judge": -(smooth_p * log_q).sum(axis=1),
        "ce_judge_human": -(smooth_q * log_p).sum(axis=1),
        "js_distance": np.sqrt(js),
        "js_divergence": js,
    }
    if panel.multilabel is not None:
        accepted = panel.multilabel[np.arange(len(label)), label]
        metrics["coverage"] = (~exceeds(-accepted, -threshold)).astype(float)
        metrics["coverage_soft"] = accepted
        if judge.multilabel is not None:
            metrics["mse_multilabel"] = ((panel.multilabel - judge.multilabel) ** 2).sum(axis=1)
    if panel.positive is not None and judge.positive is not None:
        metrics["bias"] = exceeds(judge.positive, threshold).astype(float) - exceeds(panel.positive, threshold)
        metrics["consistency"] = 1 - np.abs(metrics["bias"])
    return metrics


def _means(panel: Answers, judge: Answers, weights: Floats, threshold: float, smoothing: float) -> dict[str, Floats]:
    """Return every metric under each row of item weights."""
    n, options = panel.choices.shape
    weights = weights / weights.sum(axis=1, keepdims=True)
    each = item_metrics(panel, judge, threshold=threshold, smoothing=smoothing)
    means = dict(zip(each, np.stack(list(each.values())) @ weights.T, strict=True))
    a, c = (weights @ np.eye(options)[side.choices.argmax(axis=1)] for side in (panel, judge))

    def beyond(chance: Floats) -> Floats:
        return np.asarray((means["hit_rate"] - chance) / np.where(exceeds(1 - chance, 0), 1 - chance, np.nan))

    means["cohen_kappa"] = beyond((a * c).sum(axis=1))
    means["fleiss_kappa"] = beyond((((a + c) / 2) ** 2).sum(axis=1))
    means["krippendorff_alpha"] = 1 - (1 - 1 / (2 * n)) * (1 - means["fleiss_kappa"])
    if "bias" in means:
        means["abs_bias"], means["squared_bias"] = np.abs(means["bias"]), means["bias"] ** 2
    return means


def agreement_metrics(
    panel: Answers, judge: Answers, design: Design = SIMPLE, *, threshold: float = 0.5, smoothing: float = 0
) -> dict[str, float | None]:
    """Return every metric that the answers allow. A chance-corrected one is None where only one label occurs.

    The categorical metrics compare each side's most frequent option; a tie goes to the first.
    """
    means = _means(panel, judge, weights_of(design, len(panel.choices))[None], threshold, smoothing)
    return {name: None if np.isnan(value[0]) else float(value[0]) for name, value in means.items()}


@dataclass(frozen=True, kw_only=True)
class Selection:
    """What choosing a judge by one metric leads to.

    Attributes:
        scores: Each judge's score on the metric, NaN where it is undefined.
        selected: The positions of the best judges: several if they tie, none if no score is defined.
        frequency: How often each judge is best when items are resampled. Tied judges share a resample.
        regret: How much worse the selected judge does on the task than the best one, averaged over ties.
        relative_regret: The regret over the best judge's result. None if that is zero.
    """

    scores: Floats
    selected: tuple[int, ...]
    frequency: Floats
    regret: float | None
    relative_regret: float | None


def _merit(name: str, scores: Floats) -> Floats:
    return np.nan_to_num(scores if name in HIGHER_IS_BETTER else -scores, nan=-np.inf)


def _best(name: str, scores: Floats) -> Floats:
    """Share one vote among the best judges (rows) in each sample (column)."""
    merit = _merit(name, scores)
    best = np.isclose(merit, merit.max(axis=0), rtol=0, atol=1e-12) & ~np.isnan(scores)
    return np.asarray(best / np.maximum(best.sum(axis=0), 1))


def regret(name: str, scores: Floats, task: Task, results: Floats) -> float:
    """Return how far the judge that is best on a metric falls short of the best result on a task, over ties."""
    merit = _merit(task, results)
    return float(_best(name, scores) @ (merit.max() - merit))


def select_judge(
    panel: Answers,
    judges: Sequence[Answers],
    design: Design = SIMPLE,
    *,
    task: Task = "consistency",
    threshold: float = 0.5,
    smoothing: float = 0,
    resamples: int = 1000,
) -> dict[str, Selection]:
    """Rank judges by every metric that all their answers allow. Whole clusters are resampled, alike for all judges.

    Regret is None unless the panel and every judge have `positive`.
    """
    n = len(panel.choices)
    cluster, count = np.arange(n) if design.codes is None else design.codes, count_clusters(design, n)
    draws = np.random.default_rng(design.seed).multinomial(count, np.full(count, 1 / count), size=resamples)
    # How often two sources pick the same option tells items apart, whatever order the options are in.
    matches = [(one.choices * other.choices).sum(axis=1) for one in (panel, *judges) for other in (panel, one)]
    place = np.argsort(content_order(np.column_stack([*matches, weights_of(design, n)]), design))
    weights = np.vstack([np.ones(n), draws[:, place[cluster]]]) * weights_of(design, n)
    means = [_means(panel, judge, weights, threshold, smoothing) for judge in judges]
    shared = [name for name in means[0] if name != "bias" and all(name in other for other in means)]
    scores = {name: np.stack([judge[name] for judge in means]) for name in shared}

    def selection(name: str) -> Selection:
        votes = _best(name, scores[name])
        loss = relative = None
        if task in scores and votes[:, 0].any():
            results = scores[task][:, 0]
            loss, best = regret(name, scores[name][:, 0], task, results), abs(float(_merit(task, results).max()))
            relative = loss / best if best > 1e-12 else None
        return Selection(
            scores=scores[name][:, 0],
            selected=tuple(np.flatnonzero(votes[:, 0]).tolist()),
            frequency=votes[:, 1:].mean(axis=1),
            regret=loss,
            relative_regret=relative,
        )

    return {name: selection(name) for name in scores}
