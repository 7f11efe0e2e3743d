"""`vl.improve`: what it chooses, what it may read, and what the revised study rests on."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import cohen_kappa_score

import builders
import validlens as vl
from revision.improve.worlds import Reader, replies, study
from validlens import validity as v

FRAME = replies()


def runtime(**fields):
    return vl.Runtime(cache=vl.Cache(None), **fields)


def ids_of(folder, part):
    return list(vl.Sample.load(folder, part).probabilities)


@pytest.fixture(scope="module")
def improved(tmp_path_factory):
    return vl.improve(study(FRAME), ["score"], sample=tmp_path_factory.mktemp("split"))


def test_a_threshold_is_fitted_on_development_items_and_confirmed_on_the_others(improved):
    development = FRAME[FRAME.id.isin(ids_of(improved.sample, "development"))]
    sealed = FRAME.drop(development.index)
    (cut,) = improved.cut_at
    assert development.score[~development.people].max() < cut <= development.score[development.people].min()
    assert improved.outcome == "confirmed"
    assert set(development.prompt).isdisjoint(sealed.prompt)
    assert len(development) == len(sealed) == improved.confirmation.labelled
    assert improved.tried[0].agreement == pytest.approx(cohen_kappa_score(development.judge, development.people))
    assert improved.confirmation.put_right == (sealed.score.between(0.2, 0.7) & (sealed.score >= cut)).sum()


def test_the_mistakes_are_those_of_the_development_items(improved):
    development = FRAME[FRAME.id.isin(ids_of(improved.sample, "development"))]
    wrong = development[development.judge != development.people]
    assert {each.item for each in improved.mistakes} == set(wrong.id)
    assert {each.group: (each.too_low, each.too_high) for each in improved.counts} == {
        None: (len(wrong), 0),
        **{topic: (count, 0) for topic, count in wrong.topic.value_counts().items()},
    }


def test_siding_with_half_of_a_split_panel_is_no_mistake(tmp_path):
    frame = pd.DataFrame({"ann": [1, 2, 4, 3], "bo": [2, 2, 5, 3], "judge": [2, 3, 3, 3]}).loc[np.arange(80) % 4]
    graded = builders.study(frame.reset_index(), humans=["ann", "bo"], scale=vl.Ordinal(options=[1, 2, 3, 4, 5]))
    found = vl.improve(graded, sample=tmp_path, confirm=False)
    kinds = np.bincount(graded.items.load().positions(ids_of(tmp_path, "development")) % 4)
    count = found.counts[0]
    assert (count.took_a_side, count.too_high, count.too_low) == tuple(kinds[:3])
    assert len(found.mistakes) == kinds[1] + kinds[2]


def test_compare_and_diff_give_the_confirmation_in_either_order(improved):
    before, gain = study(FRAME).interrogate(), improved.confirmation.gain
    changes = vl.diff(before, improved.run)
    assert dict(changes.judges.contests[0].difference) == pytest.approx(dict(gain))
    assert (len(changes.labels), "Those of 120 development" in changes.labels[0]) == (1, True)
    backwards = vl.compare({"v2": improved.run, "v1": before})
    assert backwards.judges.contests[0].difference.value == pytest.approx(-gain.value)
    assert (backwards.judges.labels_from, backwards.warnings) == ("v2", ())
    assert all("agrees with" in each._repr_html_() for each in (changes, backwards))


def test_development_labels_are_not_counted_as_the_revised_runs(tmp_path):
    assert vl.improve(study(FRAME), ["good"], sample=tmp_path, development=0.75).run.labelling.labels == 60


def test_the_revised_study_runs_alone_and_reads_no_development_label(improved):
    assert improved.run.procedure.version == "2"
    assert improved.run.procedure.revises.parent == "1"
    assert improved.run.lenses["convergent"] == "supports"
    flipped = FRAME.assign(people=FRAME.people ^ FRAME.id.isin(ids_of(improved.sample, "development")))
    again = improved.study.replace(references=[each.replace(frame=flipped) for each in improved.study.references])
    assert again.interrogate().findings == improved.run.findings


def test_sealed_labels_take_no_part_in_the_choice(improved, tmp_path):
    flipped = FRAME.assign(people=FRAME.people ^ FRAME.id.isin(ids_of(improved.sample, "sealed")))
    other = vl.improve(study(flipped), ["score"], sample=tmp_path)
    for name in ("tried", "winner", "cut_at", "counts", "mistakes", "revision"):
        assert getattr(other, name) == getattr(improved, name)
    assert other.outcome == "unconfirmed"


def test_a_second_look_is_recorded_and_confirms_nothing(tmp_path):
    def looks():
        return len((tmp_path / "looks.jsonl").read_text().splitlines())

    assert (vl.improve(study(FRAME), ["score"], sample=tmp_path, confirm=False).outcome, looks()) == ("chosen", 0)
    for _ in range(2):
        assert (vl.improve(study(FRAME), ["good"], sample=tmp_path).outcome, looks()) == ("confirmed", 1)
    second = vl.improve(study(FRAME), ["score"], sample=tmp_path)
    assert (second.outcome, second.confirmation.looks, looks()) == ("looked before", 2, 2)
    assert second.run.lenses["convergent"] == "inconclusive"
    assert "2 versions have been tried" in " ".join(vl.diff(study(FRAME).interrogate(), second.run).agreement)


def test_a_candidate_cannot_win_by_failing_on_the_hard_items(tmp_path):
    hard = FRAME.judge != FRAME.people
    frame = FRAME.assign(shy=FRAME.judge.astype(object).where(~hard & (FRAME.index % 10 > 0), None))
    found = vl.improve(study(frame), ["shy"], sample=tmp_path)
    assert (found.outcome, found.study, (tmp_path / "looks.jsonl").read_text()) == ("unchanged", None, "")
    assert found.tried[1].failed == frame.shy[frame.id.isin(ids_of(tmp_path, "development"))].isna().sum()


def test_a_threshold_that_only_fits_noise_is_seen_through(tmp_path):
    frame = replies(60).assign(score=np.random.default_rng(3).random(60))
    found = vl.improve(study(frame), ["score"], sample=tmp_path, confirm=False)
    development = frame[frame.id.isin(ids_of(tmp_path, "development"))]
    in_sample = max(cohen_kappa_score(development.score >= cut, development.people) for cut in development.score)
    assert found.tried[1].agreement < in_sample - 0.05


def test_a_recorded_judge_gets_a_threshold_without_a_call(tmp_path):
    judge = vl.Judge(name="judge", model=Reader(id="reader"), forms="probs")
    recorded = study(FRAME, instrument=judge, recorded=tmp_path / "answers")
    recorded.record(runtime())
    no_calls = runtime(meter=vl.Meter(max_calls=0))
    found = vl.improve(recorded, sample=tmp_path / "split", runtime=no_calls)
    assert (found.outcome, found.revision.strategy) == ("confirmed", "refining")
    assert found.cut_at[0] == pytest.approx(0.2, abs=0.03)
    by_hand = recorded.replace(
        instrument=judge.replace(cut_at=found.cut_at[0]),
        references=[recorded.references[0].replace(sample=vl.Sample.load(tmp_path / "split"))],
    )
    assert by_hand.interrogate(no_calls).findings == found.run.findings


def test_no_item_is_scored_with_an_example_from_its_own_cluster(tmp_path):
    frame, judge = replies(80), vl.Judge(name="judge", model=Reader(id="reader"))
    Reader.prompts.clear()
    found = vl.improve(study(frame, instrument=judge), examples=3, sample=tmp_path, confirm=False, runtime=runtime())
    assert (found.winner, len(found.study.instrument.examples)) == ("the judge with examples", 3)
    taught = [[int(part.split()[0]) for part in each.split("Reply ")[1:]] for each in Reader.prompts[len(frame) :]]
    development = set(frame.index[frame.id.isin(ids_of(tmp_path, "development"))])
    assert sorted(rows[-1] for rows in taught) == sorted(development)
    for *examples, item in taught:
        assert examples
        assert all(row in development and row // 2 != item // 2 and 0.2 < frame.score[row] <= 0.5 for row in examples)


def test_a_dry_run_counts_the_calls_and_makes_none(tmp_path):
    judge, told = vl.Judge(name="judge", model=Reader(id="reader")), []
    found = vl.improve(
        study(replies(80), instrument=judge),
        {"reworded": judge.replace(guidelines="Be strict.")},
        sample=tmp_path / "split",
        runtime=runtime(dry_run=told.append, meter=vl.Meter(max_calls=0)),
    )
    assert found.outcome == "waiting"
    assert {work.task: work.calls for work in told} == {"judge": 80, "reworded": 40, "the winner, at most": 40}
    assert not (tmp_path / "split").exists()


def test_cut_points_put_a_harsh_rating_on_a_panels_scale(tmp_path):
    truth = np.arange(200) % 5 + 1
    frame = pd.DataFrame({"ann": truth, "bo": truth, "judge": 1, "score": 1 + truth / 10})
    found = vl.improve(
        builders.study(frame, humans=["ann", "bo"], scale=vl.Ordinal(options=[1, 2, 3, 4, 5])), "score", sample=tmp_path
    )
    assert found.cut_at == (1.15, 1.25, 1.35, 1.45)
    assert (found.outcome, found.confirmation.after.value) == ("confirmed", pytest.approx(1))


def test_a_drawn_sample_keeps_its_parts_its_weights_and_its_ledger(tmp_path):
    frame = replies(1200)
    unlabelled = study(frame, humans=(), checks=())
    vl.draw_sample(unlabelled, tmp_path, labels=200, development=0.5)
    parts = {}
    for part in ("development", "sealed"):
        labels = frame[frame.id.isin(ids_of(tmp_path, part))]
        parts[part] = vl.Ratings(name=part, frame=labels, raters="people", sample=vl.Sample.load(tmp_path, part))
    found = vl.improve(unlabelled.replace(references=list(parts.values())), ["score"])
    development = parts["development"]
    weights = 1 / development.frame.id.map(development.sample.probabilities)
    expected = cohen_kappa_score(development.frame.judge, development.frame.people, sample_weight=weights)
    assert found.tried[0].agreement == pytest.approx(expected)
    assert (found.outcome, len((tmp_path / "looks.jsonl").read_text().splitlines())) == ("confirmed", 1)


def test_a_saved_run_gives_what_its_study_gives(improved, tmp_path):
    study(FRAME).interrogate().save(tmp_path)
    found = vl.improve(tmp_path, ["score"])
    assert (found.tried, found.confirmation) == (improved.tried, improved.confirmation)
    assert found.sample == tmp_path / "split"


def test_labels_that_were_not_drawn_at_random_do_not_become_a_random_sample(tmp_path):
    frame = FRAME.assign(people=FRAME.people.astype(object).where(FRAME.index < 160, None))
    found = vl.improve(study(frame), ["score"], sample=tmp_path)
    assert found.run.lenses["convergent"] == "inconclusive"
    assert all(each.kind != "corrected" for each in found.run.measurements)


def test_more_labels_leave_each_cluster_in_its_part(tmp_path):
    fewer = FRAME.assign(people=FRAME.people.astype(object).where(FRAME.index < 120, None))
    vl.improve(study(fewer), sample=tmp_path)
    before = json.loads((tmp_path / "sample.json").read_text())["parts"]
    vl.improve(study(FRAME, seed=5), sample=tmp_path)
    for part, ids in before.items():
        assert set(ids) < set(ids_of(tmp_path, part))


def test_other_checked_labels_of_the_development_items_are_left_out_too(tmp_path):
    first = study(FRAME)
    second = first.references[0].replace(name="second", raters="good")
    both = first.replace(references=[*first.references, second], checks=[v.convergent.Agreement(reference=second)])
    found = vl.improve(both, ["score"], reference="panel", sample=tmp_path)
    rows = found.run.to_frame("observations")
    assert set(rows.item[rows.instrument == "second"]) == set(ids_of(tmp_path, "sealed"))


@pytest.mark.parametrize(
    ("changes", "arguments", "message"),
    [
        ({}, {"candidates": ["people"]}, "holds people's labels"),
        ({}, {"candidates": ["scor"]}, "Did you mean 'score'"),
        ({}, {"examples": 2}, "not a judge that validlens asks"),
        ({}, {"sample": None}, "Give sample=FOLDER"),
        ({}, {"development": 0.02}, "development part has only 2 labelled clusters"),
        ({"humans": (), "checks": ()}, {}, "no labels to improve"),
    ],
)
def test_what_cannot_be_done_is_refused_with_its_cause(changes, arguments, message, tmp_path):
    with pytest.raises(vl.InputError, match=message):
        vl.improve(study(FRAME, **changes), **{"sample": tmp_path} | arguments)


def test_later_rounds_hand_out_no_development_item(tmp_path):
    frame = replies(300).assign(people=lambda at: at.people.astype(object).where(at.index % 5 == 0, None))
    sampled = study(frame, panel={"sample": vl.Sample()}, claims=[vl.Claim(under=0.81)])
    vl.improve(sampled, ["good"], sample=tmp_path / "split").run.save(tmp_path / "run")
    handed = vl.label(tmp_path / "run", tmp_path / "round").shares["rater"]
    assert handed
    assert set(handed).isdisjoint(frame.id[frame.people.notna()])


def test_each_indicator_gets_its_own_threshold_and_its_own_count_of_mistakes(tmp_path):
    class Twice(vl.Instrument):
        def observe(self, items, plan, runtime):
            rows = []
            for name, chances in {"insults": items.numbers("score"), "mocks": 1 - items.numbers("score")}.items():
                for item, chance in zip(items.ids, chances, strict=True):
                    rows.append(vl.Binary().record(chance > 0.5, item=item, indicator=name))
                    rows += [vl.Observation(item, name, "probs", *at) for at in [(1 - chance, "no"), (chance, "yes")]]
            return vl.Observations.of(self.name, rows)

    labels = FRAME[["id"]].assign(insults=FRAME.score > 0.9, mocks=FRAME.score < 0.3)
    changes = {
        "operationalization": builders.plan(["insults", "mocks"]),
        "references": [vl.Ratings(name="panel", frame=labels)],
    }
    found = vl.improve(
        study(FRAME, humans=(), instrument=Twice(name="judge"), **changes), sample=tmp_path, confirm=False
    )
    assert {name: round(point, 1) for name, (point,) in found.cut_at.items()} == {"insults": 0.9, "mocks": 0.7}
    development = FRAME.score[FRAME.id.isin(ids_of(tmp_path, "development"))]
    assert {each.phenomenon: each.too_high for each in found.counts if each.phenomenon} == {
        "insults": development.between(0.5, 0.9).sum(),
        "mocks": development.between(0.3, 0.5).sum(),
    }
