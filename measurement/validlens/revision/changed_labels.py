"""How the raters and their labels differ between two runs."""

from collections.abc import Iterator

import pandas as pd

from validlens.errors import counted
from validlens.revision.better_judge import raters_of
from validlens.revision.changed_answers import relabelling
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.profile import Profile
from validlens.wording import sentence, series

_ONE_RATING = ["item", "indicator", "rater", "repeat", "form", "option"]


def labels_in_words(before: Evidence, after: Evidence) -> Iterator[str]:
    """Yield a sentence for each change in who labelled the items, and in what they answered."""
    old, new = raters_of(before), raters_of(after)
    for name in dict.fromkeys([*old, *new]):
        if name not in new:
            yield f"The second run has no labels from {before.label(name)}."
        elif name not in old:
            yield f"The labels from {after.label(name)} are new."
        else:
            yield from _ratings(before.about(name), after.about(name))
            for was, now in zip(_standing(before.profile(name)), _standing(after.profile(name)), strict=True):
                if was != now:
                    yield f"The labels from {after.label(name)} were {was}, and are {now}."


def _ratings(before: Evidence, after: Evidence) -> Iterator[str]:
    """Count the ratings themselves, as one rater's change of mind may leave the panel's answer as it was."""
    both = _given(before).merge(_given(after), on=_ONE_RATING, how="outer")
    was, now = both["value_x"], both["value_y"]
    kinds = {"changed": was.notna() & now.notna() & (was != now), "added": was.isna(), "removed": now.isna()}
    if told := [f"{counted(int(rows.sum()), 'rating')} {kind}" for kind, rows in kinds.items() if rows.any()]:
        moved = len(relabelling(before, after).items)
        yield (
            f"{sentence(after.label())}: {series(told)}. Their answer differs for {moved:,} of the {after.noun} in "
            "both runs."
        )


def _given(evidence: Evidence) -> pd.DataFrame:
    rows = evidence.rows()[[*_ONE_RATING, "value"]].dropna(subset="value")
    # A choice's option is the answer itself, and not one of several that the rating speaks of.
    return rows.assign(option=rows["option"].where(rows["form"] != "choice", ""))


def _standing(profile: Profile) -> tuple[str, ...]:
    source = profile.provenance
    return (
        f"given by {source.method}",
        "checked against the definition" if profile.qualified else "unchecked",
        "on record as a random sample" if source.sample else "not on record as a random sample",
        "used to adjust the instrument" if source.used_for_tuning else "not used to adjust the instrument",
    )
