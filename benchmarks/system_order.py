"""How often the 90% interval of `system_tau` holds the true value, and how often it lies wholly above it.

Each run draws new true rates for the systems, by people and by a judge that is biased for each system. All systems
answer the same prompts, the judge reads every reply, and people label a random part.
"""

import numpy as np
from scipy.stats import kendalltau

from validlens.stats import Design
from validlens.stats.system_order import SystemOrder, system_mean

RUNS = 200
SETTINGS = [(3, 200, 30), (5, 200, 100), (16, 100, 100)]
"""Systems, prompts, and labels for each system."""


def one_run(systems: int, prompts: int, labels: int, bias: float, seed: int) -> tuple[float, float, float]:
    """Return the true tau and the ends of its interval."""
    random = np.random.default_rng(seed)
    theirs = random.normal(0, 0.5, systems)
    ours = theirs + random.normal(0, bias, systems)
    shared = 0.6 * random.normal(size=prompts) + 0.6 * random.normal(size=(systems, prompts))
    judged, rated = (
        (shared + np.sqrt(0.28) * random.normal(size=shared.shape) < level[:, None]).astype(float)
        for level in (ours, theirs)
    )
    design = Design(clusters=np.arange(prompts))
    drawn = [random.permutation(prompts)[:labels] for _ in rated]
    order = SystemOrder(
        [system_mean(row, design, (0, 1)) for row in judged],
        [system_mean(row[some], design.subset(some), (0, 1)) for row, some in zip(rated, drawn, strict=True)],
        seed,
    )
    return kendalltau(ours, theirs).statistic, *(order.tau().interval(0.9) or (-1, 1))


def main() -> None:
    """Print the table."""
    print(
        "| Systems | Labels each | Judge's bias | Covers, % | Wholly above, % | Mean width |\n|---|---|---|---|---|---|"
    )
    for systems, prompts, labels in SETTINGS:
        for bias in (0.0, 0.1, 0.4):
            truth, low, high = np.array([one_run(systems, prompts, labels, bias, seed) for seed in range(RUNS)]).T
            above, below = low > truth + 1e-9, high < truth - 1e-9
            figures = f"{100 * np.mean(~above & ~below):.1f} | {100 * above.mean():.1f} | {np.mean(high - low):.2f}"
            print(f"| {systems} | {labels} | {bias:g} | {figures} |", flush=True)


if __name__ == "__main__":
    main()
