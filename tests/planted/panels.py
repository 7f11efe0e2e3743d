"""Studies of a judge beside a panel of raters who disagree."""

import numpy as np
import pandas as pd

import validlens as vl
from builders import CHECKED, CONTEXT, plan, study

THREE = ["a", "b", "c"]


def run(declared):
    result = declared.interrogate()
    assert [each.exhibits for each in result.findings if each.statistic == "check_failed"] == []
    return result


def wide(check, *patterns, **changes):
    """Run a check on (count, "judge a b c") patterns, in which "." is a blank."""
    rows = [[None if cell == "." else cell for cell in cells.split()] for n, cells in patterns for _ in range(n)]
    humans = THREE[: len(rows[0]) - 1]
    return run(study(pd.DataFrame(rows, columns=["judge", *humans]), humans=humans, checks=[check], **changes))


class Probable(vl.Instrument):
    """Gives planted probabilities, a row an item; an empty row is a failure."""

    probs: tuple[tuple[float, ...], ...]

    def observe(self, items, plan, runtime):
        ((name, scale),) = self.scales(plan).items()
        rows = []
        for item, probs in zip(items.ids, self.probs, strict=True):
            rows.append(scale.record(scale.options[np.argmax(probs)] if probs else "?", item=item, indicator=name))
            rows += [vl.Observation(item, name, "probs", p, o) for p, o in zip(probs, scale.options, strict=False)]
        return vl.Observations.of(self.name, rows)


def probable(yes, name="judge"):
    return Probable(name=name, probs=[() if np.isnan(p) else (1 - p, p) for p in yes])


def long(checks, judge, ratings, *, rivals=(), scale=None, items=None, **columns):
    """Run checks on a long table of ratings, with the columns id, rater, value and any others."""
    ratings = pd.DataFrame(ratings)
    count = len(judge.probs) if isinstance(judge, Probable) else ratings["id"].nunique()
    frame = pd.DataFrame({"id": range(count)} | (items or {}))
    return run(
        vl.Study(
            operationalization=plan(scale=scale),
            instrument=judge,
            references=[vl.Ratings(name="panel", frame=ratings, qualified=CHECKED, **columns), *rivals],
            items=vl.Items(frame=frame, group=list(items or ())),
            context=CONTEXT,
            checks=checks,
        )
    )


def rows(*patterns):
    """Ratings from (items, [(choice, set), ...]) patterns."""
    items = [ratings for count, ratings in patterns for _ in range(count)]
    return [
        {"id": item, "rater": f"r{rater}", "value": choice, "set": members}
        for item, ratings in enumerate(items)
        for rater, (choice, members) in enumerate(ratings)
    ]


def crowd(*, shift, items=400, raters=60, seed=0):
    """Ratings by six raters an item. Group b says yes more often, by `shift`; the last three raters are group c."""
    rng = np.random.default_rng(seed)
    chance = rng.choice([0.02, 0.3, 0.98], items)
    item = np.repeat(np.arange(items), 6)
    rater = np.argsort(rng.random((items, raters)), axis=1)[:, :6].ravel()
    team = np.where(rater >= raters - 3, "c", np.where(rater % 2, "b", "a"))
    value = rng.random(len(item)) < chance[item] + shift * (team == "b")
    return chance, {"id": item, "rater": [f"person {each}" for each in rater], "value": value, "team": team}
