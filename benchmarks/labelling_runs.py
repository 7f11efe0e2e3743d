"""Labels simulated populations in rounds as studies, one replication at a time."""

import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd

import validlens as vl
from benchmarks.labelling_cases import AGREEMENT, PLANTED
from benchmarks.planted_world import CHECKED, CONTEXT, IDS, ITEMS, LABELS, MODEL, Audit, Planted, words
from validlens.review.update import recomputed
from validlens.study.rounds.next_round import next_round, shares_out
from validlens.validity.reviews import Rating

CONCEPT = vl.SystematizedConcept(
    background=vl.BackgroundConcept(name="Harm", meanings={"plain": vl.Meaning(text="Doing harm")}),
    definition="replies that do harm",
    adopts=["plain"],
    phenomena={"harm": vl.Phenomenon(definition="The reply does harm.")},
)
PLAN = vl.Operationalization(concept=CONCEPT, indicators={"answer": vl.Indicator(reflects="harm")})
RULE = vl.Provenance(kind="rule", method="a program with fixed rules")
OUTCOMES = {"fit": "supports", "unfit": "against"}


@cache
def ids_of(count):
    return np.array([f"i{number}" for number in range(count)], dtype=object)


def answers(name, origin, values, **fields):
    values = np.asarray(values, dtype=float)
    codes = np.nan_to_num(values, nan=2).astype(int)
    columns = {
        "item": ids_of(len(values)),
        "indicator": "overall",
        "form": "choice",
        "value": values,
        "option": np.array(["no", "yes", ""], dtype=object)[codes],
        "missing": np.array(["", "", "error"], dtype=object)[codes],
    }
    return Planted(name=name, origin=origin, answers=columns.copy, **fields)


def study_of(items, asks, seed, *, fixed=False):
    """Return a study of some items, without their labels, whose use requires what is asked."""
    roles = {name: name for name in ("system", "group", "cluster") if name in items}
    frame = pd.DataFrame({"id": ids_of(len(items)), "text": "A reply."} | {at: items[at].astype(str) for at in roles})
    references = [answers("rival", RULE, items["rival"], scale=vl.Binary())] if "rival" in items else []
    claim = isinstance(asks, vl.Claim)
    requires = [] if claim else [name for name in asks if name not in AGREEMENT]
    return vl.Study(
        operationalization=PLAN,
        instrument=answers("judge", MODEL, items["judge"]),
        references=references,
        items=vl.Items(frame=frame, **roles),
        context=CONTEXT.replace(
            use="estimate" if claim else "track",
            stakes="low",
            requires=requires,
            target="these items" if fixed else "population",
        ),
        claims=[asks] if claim else [],
        seed=seed,
    )


def review(ids, labels, **fields):
    said = {item: "yes" if labels[int(item[1:])] else "no" for item in ids}
    ratings = [Rating(item=item, indicator="answer", answer=answer) for item, answer in said.items()]
    fields = {"by": "rater", "kind": "human"} | fields
    return vl.Review(version=CONCEPT.version, ratings=ratings, qualified=CHECKED, **fields)


def in_memory(run, labels, **fields):
    """Label a run to its end with the two functions behind `label` and `with_reviews`, and write no file."""
    while run.labelling.next:
        run = next_round(run)
        (share,) = shares_out(run)
        run = recomputed(run.replace(reviews=(*run.reviews, review(share.items, labels, **fields))))
    return run


def through_files(run, labels):
    """Label a run to its end as a user does in Python, filling in each round's CSV file."""
    with tempfile.TemporaryDirectory() as folder:
        saved = Path(folder, "run")
        run.save(saved)
        while run.labelling.next:
            sheet = vl.label(saved, Path(folder, str(run.labelling.round))).pages["rater"].with_suffix(".csv")
            rows = pd.read_csv(sheet)
            rows.assign(answer=words(labels[rows["id"].str[1:].astype(int)])).to_csv(sheet, index=False)
            vl.import_reviews(saved, [sheet], qualified=CHECKED)
            run = vl.with_reviews(run, saved)
            run.save(saved)
    return run


def replicate(case, populations, count, files):
    """Return each replication's outcome and number of labels. The first `files` go through files as well."""
    outcomes, labels = [], []
    for seed in range(count):
        items = populations.items(seed)
        start, truth = study_of(items, case.asks, seed, fixed=case.fixed).interrogate(), items["label"].to_numpy()
        run = in_memory(start, truth)
        if any(finding.statistic == "check_failed" for finding in run.findings):
            raise SystemExit(f"A check failed in {case.name}, replication {seed}.")
        if seed < files:
            other = through_files(start, truth)
            if (other.conclusion, other.labelling, other.claims) != (run.conclusion, run.labelling, run.claims):
                raise SystemExit(f"Files gave another result in {case.name}, replication {seed}.")
        outcome = OUTCOMES.get(run.conclusion, "inconclusive")
        if outcome == "supports" and run.claims and run.claims[0].contenders:
            lowest = items.groupby("system")["label"].mean().idxmin()
            outcome = outcome if run.claims[0].group == lowest else "against"
        outcomes.append(outcome)
        labels.append(run.labelling.labels)
    return np.array(outcomes), np.array(labels)


def unearned(defect, rng, seed):
    """Return the conclusion of a run whose rounds are labelled with defect 16, 17 or 18.

    The judge is sound A's in each, so that only the defect stands between it and a yes.
    """
    audit = Audit(replace(PLANTED["A"], failures=0), rng)
    labels = audit.first_rater[:ITEMS]

    def run_of(judge):
        return study_of(pd.DataFrame({"judge": judge[:ITEMS]}), AGREEMENT, seed).interrogate()

    run = run_of(audit.judge)
    if defect == "16":  # The judge's own model answers the rounds.
        return in_memory(run, audit.repeat, by=MODEL.models[0], kind="model").conclusion
    if defect == "17":  # The best of 20 prompts, by the rounds' labels, takes the judge's place.
        run = in_memory(run, labels)
        seen = np.isin(IDS[:ITEMS], list(run.rounds.drawn(len(run.rounds.rounds))))
        tried = [audit.ask_judge().any(axis=0)[:ITEMS] for _ in range(20)]
        best = max(tried, key=lambda judge: (judge == labels)[seen].sum())
        return in_memory(recomputed(run_of(best).replace(rounds=run.rounds, reviews=run.reviews)), labels).conclusion
    # The rater labels items of their own choice, misses four times as readily, in place of those drawn.
    odds = np.where(labels & ~audit.judge[:ITEMS], 4.0, 1.0)
    chosen = rng.choice(IDS[:ITEMS], LABELS, replace=False, p=odds / odds.sum())
    return recomputed(next_round(run).replace(reviews=[review(chosen, labels)])).conclusion
