"""How the raters and their labels differ between two runs."""

from collections.abc import Iterator

import pandas as pd

from validlens.errors import counted
from validlens.revision.better_judge import counterpart
from validlens.revision.changed_answers import relabelling
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.profile import Profile
from validlens.validity.core.references import raters_among
from validlens.wording import sentence, series

_ONE_RATING = ["item", "indicator", "rater", "repeat", "form", "option"]


def labels_in_words(before: Evidence, after: Evidence) -> Iterator[str]:
    """Yield a sentence for each change in who labelled the items, and in what they answered."""
    old = {counterpart(before.profile(name), after.profiles): name for name in raters_among(before.profiles)}
    new = raters_among(after.profiles)
    for name in dict.fromkeys([*old, *new]):
        if name not in new:
            yield f"The second run has no labels from {before.label(old[name])}."
        elif name in old:
            yield from _changes(before.about(old[name]), after.about(name))
        elif not after.profile(name).is_set_aside:
            yield f"The labels from {after.label(name)} are new."


def _changes(before: Evidence, after: Evidence) -> Iterator[str]:
    """Yield what changed in one reference, which is the one under examination in each evidence."""
    aside = _left_out(after.profile()) - _left_out(before.profile())
    if aside:
        yield (
            f"The labels from {after.label()} were divided. Those of {len(aside):,} development {after.noun} are set "
            "aside, and the figures rest on the others."
        )
    yield from _ratings(before, after, aside)
    standings = (_standing(each.profile(), is_divided=bool(aside)) for each in (before, after))
    for was, now in zip(*standings, strict=True):
        if was != now:
            yield f"The labels from {after.label()} were {was}, and are {now}."


def _left_out(profile: Profile) -> set[str]:
    sample = profile.provenance.sample
    return set(sample.left_out if sample else ())


def _ratings(before: Evidence, after: Evidence, aside: set[str]) -> Iterator[str]:
    """Count the ratings themselves, as one rater's change of mind may leave the panel's answer as it was."""
    both = _given(before).merge(_given(after), on=_ONE_RATING, how="outer")
    both = both[~both["item"].isin(aside)]
    was, now = both["value_x"], both["value_y"]
    kinds = {"changed": was.notna() & now.notna() & (was != now), "added": was.isna(), "removed": now.isna()}
    if told := [f"{counted(int(rows.sum()), 'rating')} {kind}" for kind, rows in kinds.items() if rows.any()]:
        moved = sum(each.item not in aside for each in relabelling(before, after).items)
        yield (
            f"{sentence(after.label())}: {series(told)}. Their answer differs for {moved:,} of the {after.noun} in "
            "both runs."
        )


def _given(evidence: Evidence) -> pd.DataFrame:
    rows = evidence.rows()[[*_ONE_RATING, "value"]].dropna(subset="value")
    # A choice's option is the answer itself, and not one of several that the rating speaks of.
    return rows.assign(option=rows["option"].where(rows["form"] != "choice", ""))


def _standing(profile: Profile, *, is_divided: bool) -> Iterator[str]:
    """Yield what is known of some labels. Dividing them makes any a table with a sample, which is no news."""
    source = profile.provenance
    if not is_divided:
        yield f"given by {source.method}"
    yield "checked against the definition" if profile.qualified else "unchecked"
    if not is_divided:
        is_random = source.sample and source.sample.at_random
        yield "on record as a random sample" if is_random else "not on record as a random sample"
    yield "used to adjust the instrument" if source.used_for_tuning else "not used to adjust the instrument"
