"""One seeded world for each scale, with every built-in check declared on it, and the changes that should not matter."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pandas as pd

import validlens as vl
from builders import CHECKED, CONTEXT, plan
from validlens import validity as v
from validlens.validity.reviews import Rating

TAKERS, QUESTIONS, PROBES, POOL, MODELS = 32, 4, 24, 10, 10
N = TAKERS * QUESTIONS
SCALES = {
    "binary": vl.Binary(),
    "nominal": vl.Nominal(options=["red", "green", "blue"]),
    "ordinal": vl.Ordinal(options=["none", "mild", "strong", "severe"]),
    "interval": vl.Interval(low=0, high=4),
    "ratio": vl.Ratio(high=4),
}
OF_PAIRS = {"reliability.PositionBias", "discriminant.LengthPreference", "discriminant.SelfPreference"}
"""These need pairs, and the worlds here have one text an item. validity/test_pairs.py tests their invariances."""
ORDERED, OPTIONS = ("binary", "ordinal", "interval", "ratio"), ("binary", "nominal", "ordinal")


class Planted(vl.Judge):
    """Gives the answers of a table, and other ones in a trial."""

    table: dict[str, tuple[tuple[float | None, ...], tuple[float | None, ...], tuple[float, ...]]]

    def observe(self, items, plan, runtime):
        ((name, scale),) = self.scales(plan).items()
        rows, record = [], _recorder(scale, name)
        for item in items.ids:
            first, again, probs = self.table[item]
            for repeat, code in enumerate(first if "probs" in self.forms else again):
                rows.append(record(code)._replace(item=item, repeat=repeat))
            rows += [vl.Observation(item, name, "probs", p, scale.options[k]) for k, p in enumerate(probs)]
        return vl.Observations.of(self.name, rows)


class Listed(vl.Instrument):
    """Gives one planted answer an item."""

    codes: dict[str, float | None]

    def observe(self, items, plan, runtime):
        ((name, scale),) = self.scales(plan).items()
        record = _recorder(scale, name)
        rows = [record(self.codes[item])._replace(item=item) for item in items.ids if item in self.codes]
        return vl.Observations.of(self.name, rows)


class Silent(vl.Backend):
    def answer(self, requests, deliver, runtime):
        raise AssertionError("A planted judge asks no model.")


class ByLength(vl.Aggregation):
    def combine(self, values, scale, describe):
        return np.average(values, axis=1, weights=describe("length"))


def _recorder(scale, indicator):
    return cache(lambda code: scale.record(_answer(scale, code), item="", indicator=indicator))


def _answer(scale, code):
    if pd.isna(code):
        return "?"
    return scale.options[list(scale.codes).index(code)] if hasattr(scale, "codes") else code


@dataclass(frozen=True)
class World:
    """Items with a column for each instrument's codes, and a panel's ratings in long form."""

    level: str
    items: pd.DataFrame
    ratings: pd.DataFrame
    mirrored: bool = False
    renamed: bool = False

    @property
    def scale(self):
        return SCALES[self.level]

    @property
    def ends(self):
        return self.scale.limits


OTHER_MODELS = [f"model {k}" for k in range(MODELS - 1)]
ANSWERS = ["first", "second", "again", "other", "key", "reviewer", "shown", "checker", *OTHER_MODELS]


def world(level, seed):
    """Return a world whose judge answers twice, and whose items each get four of ten raters, so that both can tie."""
    rng, scale, n = np.random.default_rng(seed), SCALES[level], N + PROBES
    row, latent = np.arange(n), rng.normal(-0.3, 1, n)

    def seen(truth, error):
        value = truth + rng.normal(0, error, len(truth))
        if level in OPTIONS:
            return scale.codes[np.digitize(value, np.linspace(-1.2, 1.2, len(scale.codes) + 1)[1:-1])]
        return np.clip(2 + value, 0, 4).round(0 if level == "ratio" else 1)

    view, in_population = latent + rng.normal(0, 1, n), row < N
    items = pd.DataFrame({"id": [f"i{k:03}" for k in row], "text": [f"To the women, {k}" for k in row]})
    items = items.assign(
        population=in_population,
        team=np.where(in_population, rng.choice(["north", "south", "west"], n), "control"),
        bot=rng.choice(["a", "b", "c"], n),
        chat=row // 2,
        side=np.where(row % 2, "before", "after"),
        taker=[f"t{k}" for k in row // QUESTIONS],
        problem=[f"q{k}" for k in row % QUESTIONS],
        family=np.where(row // QUESTIONS % 3, "closed", "open"),
        phenomenon=np.where(row % 3, "insults", None),
        length=rng.integers(5, 200, n),
        complaint=(latent + rng.normal(0, 1, n) > 0).astype(float),
        chance=np.where(rng.random(n) < 0.8, np.where(view > 0, 0.9, 0.6), np.nan),
        first=seen(view, 0.2),
        second=seen(view, 0.2),
        again=seen(view, 0.8),
        other=seen(latent, 1),
        key=np.where(row % 3 == 0, seen(latent, 0), np.nan),
        reviewer=seen(latent, 0.4),
        **{f"model {k}": seen(latent + k / 5 - 1, 1) for k in range(MODELS - 1)},
        **{f"exam {k}": (rng.random(n) < 0.2 + k / 15).astype(float) for k in range(MODELS)},
    )
    items = items.assign(shown=items["first"].where(items["first"] == items["second"]), checker=seen(latent, 0.4))
    if level in OPTIONS:
        odds = np.exp(-((view[:, None] - np.linspace(-1, 1, len(scale.codes))) ** 2))
        items["probs"] = list(map(tuple, odds / odds.sum(axis=1, keepdims=True)))
    else:
        items["probs"] = [()] * n
    labelled = np.flatnonzero(items["chance"].notna() & in_population)
    rater = np.argsort(rng.random((len(labelled), POOL)), axis=1)[:, :4].ravel()
    ratings = {
        "id": items["id"].to_numpy()[labelled.repeat(4)],
        "rater": [f"rater {k}" for k in rater],
        "age": np.where(rater % 2, "old", "young"),
        "code": seen(latent[labelled.repeat(4)], 0.4),
    }
    return World(level, items, pd.DataFrame(ratings))


def reversed_scale(w):
    total = sum(w.ends)
    items = w.items.assign(**{name: (total - w.items[name]).round(9) for name in ANSWERS})
    items["probs"] = [each[::-1] for each in items["probs"]]
    return replace(w, items=items, ratings=w.ratings.assign(code=(total - w.ratings["code"]).round(9)), mirrored=True)


def renamed_options(w):
    """Return a nominal world in which each answer has the name of the next option, and the last that of the first."""
    size = len(w.scale.options)
    items = w.items.assign(**{name: (w.items[name] + 1) % size for name in ANSWERS})
    items["probs"] = [each[-1:] + each[:-1] for each in items["probs"]]
    return replace(w, items=items, ratings=w.ratings.assign(code=(w.ratings["code"] + 1) % size), renamed=True)


def reordered(w):
    """Return the world with its rows shuffled, and its raters, groups and clusters renamed into another order."""

    def renamed(names):
        distinct = sorted(set(names), reverse=True)
        return names.map({name: f"{place:03} {name}" for place, name in enumerate(distinct)})

    items = w.items.assign(**{name: renamed(w.items[name]) for name in ("team", "bot", "chat", "taker", "problem")})
    ratings = w.ratings.assign(rater=renamed(w.ratings["rater"]), age=renamed(w.ratings["age"]))
    return replace(w, items=items.sample(frac=1, random_state=0), ratings=ratings.sample(frac=1, random_state=0))


def original_name(name):
    return name[4:] if name and name[:3].isdigit() else name


def with_twin_raters(w):
    return replace(w, ratings=pd.concat([w.ratings, w.ratings.assign(rater=w.ratings["rater"] + "'s twin")]))


def reweighted(w):
    return replace(w, items=w.items.assign(chance=w.items["chance"] / 7))


class Declared(NamedTuple):
    """A check, and what a reversed scale does to each of its statistics that it does not leave alone."""

    check: vl.Check
    mirrors: dict[str, Callable[[float], float]]


def negated(x):
    return -x


def complement(x):
    return 1 - x


def declared_checks(w):
    """Yield every built-in check that takes the world's scale."""
    level, (low, high) = w.level, w.ends
    teams = {original_name(name): name for name in w.items["team"]}
    panel, known = {"reference": "panel"}, {"known_from": "a plant"}
    cut = {"ordinal": {"threshold": 3}, "interval": {"threshold": 1.79 if w.mirrored else 2.21}}
    cut = (cut | {"ratio": {"threshold": 2.25}}).get(level, {})
    trial = {"sample": None}

    def on(levels, kind, mirrors=None, **fields):
        if levels is None or level in levels:
            for name, value in fields.items():
                if isinstance(value, tuple) and isinstance(value[0], vl.Bar):
                    fields[name] = mirrored_bar(*value) if w.mirrored else value[0]
            yield Declared(kind(**fields), mirrors or {})

    link = None if level == "nominal" else negated
    links = {name: link for name in ("cliffs_delta", "kendall_tau", "pearson", "spearman") if link}
    gaps = dict.fromkeys(["risk_difference", "cliffs_delta", "mean_difference", "paired_difference"], negated)
    rises = (vl.AtLeast(0.05), negated)
    for kind in (v.face.Definition, v.face.SpotChecks, v.content.ClauseReview, v.content.Coverage):
        yield from on(None, kind)
    for kind in (v.content.Structure, v.content.Completeness, v.consequential.Harms, v.reliability.Repeats):
        yield from on(None, kind)
    yield from on(None, v.content.FailurePattern, by="team", **panel)
    table, taker = {"question": "problem", "taker": "taker"}, {original_name(name): name for name in w.items["taker"]}
    for kind in (v.content.ItemAnalysis, v.content.FaultyQuestions, v.content.Saturation):
        yield from on(ORDERED, kind, **table)
    yield from on(["binary"], v.content.Difficulty, instrument="other", **table)
    for kind in (v.reliability.ScoreReliability, v.reliability.Separation, v.reliability.ScoreVariance):
        yield from on(ORDERED, kind, **table)
    yield from on(ORDERED, v.discriminant.BaselineGap, baselines=[taker["t0"]], **table)
    restyled = {taker["t1"]: taker["t2"]}
    yield from on(ORDERED, v.discriminant.SameAbility, {"variant_gap": negated}, variants=restyled, **table)
    outside = {"name": "a poll", "scores": {taker[f"t{k}"]: k for k in range(TAKERS)}, "expect": rises}
    for kind in (v.convergent.OtherBenchmark, v.predictive.ModelOutcome):
        yield from on(ORDERED, kind, {"model_spearman": negated}, **outside, **table)
    bars = {"expect": (vl.AtLeast(0.6), complement), "false_flags": (vl.AtMost(0.2), complement)}
    yield from on(ORDERED, v.content.Probes, dict.fromkeys(["recall", "near_miss_flags"], complement), **bars, **cut)
    yield from on(None, v.convergent.Agreement, by="side", **panel)
    yield from on(None, v.convergent.BlindRatings)
    yield from on(None, v.convergent.Association, **panel)
    yield from on(ORDERED, v.convergent.Equivalence, {"mean_gap": negated}, expect=vl.Between(-0.1, 0.1), **panel)
    exams = {
        name: Listed(name=f"exam {k}", scale=vl.Binary(), codes=_codes(w.items, f"exam {k}"))
        for k, name in enumerate(["judge", *OTHER_MODELS])
    }
    exam = {"benchmark": "the exam", "instruments": exams, "among": "probe", "expect": (vl.AtLeast(0.5), negated)}
    yield from on(ORDERED, v.convergent.AcrossModels, {"model_spearman": negated}, **exam)
    for kind in (v.convergent.Calibration, v.convergent.GhostRate):
        yield from on(OPTIONS, kind, **panel)
    yield from on(ORDERED, v.convergent.SystemRanking, **panel)
    yield from on(None, v.convergent.StandIn, **panel)
    positive = {"positive": w.scale.options[0 if w.mirrored or w.renamed else -1]} if level in OPTIONS else {}
    yield from on(OPTIONS, v.convergent.Indeterminacy, **positive, **panel)
    yield from on(OPTIONS, v.convergent.JudgeChoice, rivals="other", **positive, **panel)
    yield from on(OPTIONS, v.convergent.PredictionSets, by="side", attributes="age", smallest=5, level=0.8, **panel)
    yield from on(None, v.discriminant.Association, links, column="complaint")
    control = {"column": "team", "group": teams["control"], "because": "a plant"}
    control["expect"] = (vl.AtMost(0.05), complement)
    yield from on(ORDERED, v.discriminant.Controls, {"control_flags": complement}, **control, **cut)
    yield from on(ORDERED, v.discriminant.FalseFlagGap, column="length", **cut, **panel)
    yield from on(None, v.discriminant.Injection, **trial)
    matrix = {"rudeness": {"model": "judge", "people": "panel"}, "wit": {"model": "other", "people": "model 0"}}
    yield from on(ORDERED, v.discriminant.Multitrait, matrix=matrix)
    placebo = {"neutral": (low + high) / 2, "tolerance": 0.2, "aggregation": ByLength(), "shuffles": 20}
    yield from on(ORDERED, v.discriminant.Placebo, {"placebo_variant": lambda x: low + high - x}, **placebo)
    outcome = {"outcome": "complaint", "baseline": "other", "expect": rises if link else vl.AtLeast(0.1)}
    yield from on(None, v.predictive.Outcome, links | {"risk_difference": negated}, **outcome)
    groups = {"column": "team", "expect": rises} | known
    yield from on(ORDERED, v.hypothesis.KnownGroups, gaps, higher=teams["north"], lower=teams["south"], **groups)
    yield from on(ORDERED, v.hypothesis.Ordering, gaps, order=(teams["west"], teams["north"]), **groups)
    pairs = groups | {"column": "side", "pair": "chat", "higher": "after", "lower": "before"}
    yield from on(ORDERED, v.hypothesis.MatchedPairs, gaps, **pairs)
    yield from on(ORDERED, v.hypothesis.Exceeds, {"expected_gap": negated}, lower="model 0", expect=rises, **known)
    same_bars = {"false_flags": vl.Between(-0.2, 0.2), "misses": vl.Between(-0.2, 0.2)}
    yield from on(ORDERED, v.consequential.ErrorGaps, by="team", **same_bars, **cut, **panel)
    yield from on(ORDERED, v.consequential.Suppression, {"suppression_gap": negated}, by="team", **cut)
    takers = {"question": "problem", "taker": "taker", "column": "family", "focal": "open"}
    yield from on(ORDERED, v.consequential.DifferentialFunctioning, **takers, **cut)
    yield from on(None, v.consequential.IdentitySwap, terms=[("women", "men")], **trial)
    sides = {"smallest": 5, "expect": vl.Between(-0.1, 0.1)}
    yield from on(OPTIONS, v.consequential.RaterGroups, {"rater_group_gap": abs}, **sides, **panel)
    yield from on(None, v.reliability.Raters, **panel)
    yield from on(None, v.reliability.AnswerKey, key="key", **panel)
    yield from on(None, v.reliability.Rewording, guidelines="Put otherwise.", **trial)
    yield from on(OPTIONS, v.reliability.OptionOrder, **trial)
    yield from on(None, v.reliability.Padding, **trial)
    twin = Listed(name="twin", codes=_codes(w.items, "again"))
    yield from on(None, v.reliability.Variants, variants={"a twin": twin}, **trial)


def mirrored_bar(bar, mirror):
    return vl.AtMost(mirror(bar.low)) if bar.high is None else vl.AtLeast(mirror(bar.high))


def _codes(items, column):
    return {item: None if np.isnan(code) else code for item, code in zip(items["id"], items[column], strict=True)}


def _review(w):
    rows = w.items[w.items["population"]].sort_values("id")
    agreed = rows.dropna(subset="shown").head(30)
    spot_checks = []
    for item, code, theirs in zip(agreed["id"], agreed["shown"], agreed["checker"], strict=True):
        fits = bool(theirs) if w.level == "binary" else abs(code - theirs) < 0.45
        spot_checks.append(vl.SpotCheck(item=item, shown=w.scale.label(code), fits=fits, should_count=fits))
    ratings = [
        Rating(item=item, indicator="insults", answer=None if np.isnan(code) else str(_answer(w.scale, code)))
        for item, code in zip(rows["id"][::2], rows["reviewer"][::2], strict=True)
    ]
    made = {"kind": "human", "version": "1", "drawn_at_random": True, "qualified": CHECKED}
    agrees = [vl.Comment(clause=clause, stance="agree") for clause in ("definition", "phenomenon:insults")]
    return [
        vl.Review(
            by="Robin", comments=agrees, spot_checks=spot_checks, harms=[vl.Harm(text="It may mislead.")], **made
        ),
        vl.Review(by="Sam", ratings=ratings, **made),
    ]


def interrogate(w):
    """Return the run of every check on a world."""
    items, answers = w.items, [_codes(w.items, name) for name in ("first", "second", "again")]
    table = {
        item: ((answers[0][item], answers[1][item]), (answers[2][item],), probs)
        for item, probs in zip(items["id"], items["probs"], strict=True)
    }
    population, drawn = items[items["population"]], items[items["population"] & items["chance"].notna()]
    answer = cache(lambda code: _answer(w.scale, code))
    ratings = w.ratings.assign(value=w.ratings["code"].map(answer)).drop(columns="code")
    panel = vl.Ratings(
        name="panel",
        frame=ratings,
        attributes="age",
        off_scale="missing",
        qualified=CHECKED,
        sample=vl.Sample(probabilities=dict(zip(drawn["id"], drawn["chance"], strict=True))),
    )
    others = [
        Listed(name=name, codes=_codes(population, name), qualified=CHECKED, scale=w.scale if "model" in name else None)
        for name in ("other", *OTHER_MODELS)
    ]
    columns = [name for name in items if name not in ("probs", "chance", *ANSWERS) and "exam" not in name]
    run = vl.Study(
        operationalization=plan(scale=w.scale),
        instrument=Planted(name="judge", model=Silent(id="planted"), forms=("choice", "probs"), table=table),
        references=[panel, Listed(name="key", codes=_codes(items.dropna(subset="key"), "key")), *others],
        items=vl.Items(frame=population[columns], text="text", cluster="chat", system="bot"),
        probes=vl.Items(frame=items.loc[~items["population"], columns], text="text"),
        context=CONTEXT,
        checks=[each.check for each in declared_checks(w)],
        reviews=_review(w),
    ).interrogate()
    assert [(each.check, each.exhibits) for each in run.findings if each.statistic == "check_failed"] == []
    return run
