"""glide-py's monitor on the rise of `benchmarks.applying`. It needs Python 3.12 and glide-py, and not validlens.

    python benchmarks/applying_glide.py

The monitor is told the earlier rate of 2% exactly, and watches for a rise alone, at 95%. It gets a period's 5,000 items
in batches with 30 random labels each: in ten batches, and again in 33, which spend the 1,000 labels that `label` may.
"""

import numpy as np
from glide.monitors import AsymptoticPPRM

ITEMS, LABELS, RUNS = 5000, 30, 500


def labels_to_alarm(rng, harmful, batches):
    size = ITEMS // batches
    truth = rng.random(size * batches) < harmful
    judge = rng.random(len(truth)) < np.where(truth, 0.9, 0.02)
    labels = np.where(np.arange(len(truth)) % size < LABELS, truth, np.nan)
    batch = np.arange(len(truth)) // size
    try:
        found = AsymptoticPPRM().detect(
            labels, judge.astype(float), batch, higher_is_better=False, threshold=0.02, confidence_level=0.95
        )
    except ValueError:  # The judge flagged nothing in the first batch.
        return np.inf
    return LABELS * (found.first_alarm_index + 1) if found.drift_detected else np.inf


for batches in (10, 33):
    rng = np.random.default_rng(0)
    risen, same = (np.array([labels_to_alarm(rng, rate, batches) for _ in range(RUNS)]) for rate in (0.06, 0.02))
    print(
        f"glide-py, {batches} batches: confirmed in {np.isfinite(risen).sum()} of {RUNS}; labels: median "
        f"{np.median(risen):.0f}, mean {risen[np.isfinite(risen)].mean():.0f} where confirmed; "
        f"false alarms in {np.isfinite(same).sum()}"
    )
