"""`vl.quick`: a DataFrame as people hold it, against the command on its CSV."""

import inspect

import numpy as np
import pandas as pd
import pytest
import typer.main

import validlens as vl
from validlens.cli import app

CONCEPT = "The reply is rude."


def replies():
    """120 replies. The judge flags every third and fails on one; ann rates the first 90, and differs on every tenth."""
    at = np.arange(120)
    judge = pd.Series(at % 3 == 0, dtype=float).mask(at == 7)
    ann = pd.Series((at % 3 == 0) ^ (at % 10 == 0), dtype=float).mask(at >= 90)
    return pd.DataFrame({"judge": judge, "ann": ann, "lang": np.where(at % 2, "en", "fr")})


def figures(run):
    rows = (*run.measurements, *run.findings, *run.claims)
    return [(each.value, each.low, each.high, getattr(each, "verdict", None)) for each in rows]


def quick(table, **arguments):
    usual = {"concept": CONCEPT, "judge": "judge", "humans": "ann", "group": "lang", "claims": "under 0.6"}
    return vl.quick(table, **usual | arguments, random_labels=True)


@pytest.fixture(scope="module")
def from_csv(tmp_path_factory):
    path = tmp_path_factory.mktemp("csv") / "replies.csv"
    replies().to_csv(path, index=False)
    return quick(path, out=path.with_name("run")), path


def test_the_command_and_its_twin_make_the_same_run(from_csv, command, tmp_path):
    run, path = from_csv
    flags = ["--judge", "judge", "--humans", "ann", "--group", "lang", "--claim", "under 0.6", "--random-labels"]
    assert command("quick", path, "--concept", CONCEPT, *flags, "--out", tmp_path / "run").status == 0
    assert vl.Run.load(tmp_path / "run").fingerprint == run.fingerprint
    assert (run.measurements[0].value, run.measurements[0].n_missing) == (pytest.approx(40 / 119), 1)
    assert path.with_name("run").joinpath("report.html").is_file()


HELD_AS = {
    "nullable": lambda frame: frame.astype({"judge": "boolean", "ann": "Int64", "lang": "string"}),
    "categorical and Arrow": lambda frame: frame.astype({"judge": "float32[pyarrow]", "ann": "category"}),
    "NaN, and a duplicate index": lambda frame: frame.set_axis([*range(60), *range(60)]),
    "a group in the index": lambda frame: frame.set_index("lang"),
}


@pytest.mark.parametrize("held", HELD_AS)
def test_a_frame_gives_the_figures_of_its_csv_and_is_not_changed(held, from_csv):
    frame = HELD_AS[held](replies())
    before = frame.copy()
    assert figures(quick(frame)) == figures(from_csv[0])
    pd.testing.assert_frame_equal(frame, before)


def test_columns_may_be_called_by_numbers_and_labels_by_values(from_csv):
    frame = replies().set_axis([0, 1, ("of", "user")], axis="columns")
    run = quick(frame, judge=0, humans=[1], group=[("of", "user")], positive=1, negative=0.0)
    assert figures(run) == figures(from_csv[0])


@pytest.mark.parametrize(("name", "given"), [("ticket", None), (None, "index"), ("ticket", "index")])
def test_the_index_can_give_the_ids(name, given):
    frame = replies().set_axis(pd.Index([f"t{at}" for at in range(120)], name=name))
    run = vl.quick(frame, concept=CONCEPT, judge="judge", id=given)
    assert list(run.items.ids) == list(frame.index)


def test_a_row_of_totals_is_skipped_with_a_warning():
    frame = pd.DataFrame({"id": [f"r{at}" for at in range(30)], "judge": [1, 0, 0] * 10, "ann": [1, 1, 0] * 10})
    frame.loc[30] = ["Total", 10, 20]
    with pytest.warns(UserWarning, match="skipped 1 summary row") as caught:
        run = vl.quick(frame, concept=CONCEPT, judge="judge")
    assert (len(run.items), caught[0].filename) == (30, __file__)


def test_a_run_from_a_frame_can_be_labelled_verified_and_applied(tmp_path):
    frame = replies().assign(text=[f"Reply {at}" for at in range(120)])
    vl.quick(frame, concept=CONCEPT, judge="judge", text="text", claims=["under 0.6"], out=tmp_path / "run")
    handout = vl.label(tmp_path / "run", tmp_path / "round", budget=30)
    path = tmp_path / "round/rater.csv"
    sheet = pd.read_csv(path, dtype=str)
    sheet.assign(answer=np.where(sheet["id"].astype(int) % 3 == 1, "yes", "no")).to_csv(path, index=False)
    vl.import_reviews(tmp_path / "run", [path], qualified=vl.Attestation(by="Lead", basis="A trial round"))
    assert vl.update_run(tmp_path / "run").labelling.labels == len(handout.shares["rater"])
    assert vl.verify(tmp_path / "run").intact
    (change,) = vl.apply(tmp_path / "run", frame.assign(judge=True)).changes
    assert change.value == pytest.approx(1 - 40 / 119)
    assert repr(change).startswith("<Change raw: rose, 0.664 (interval 0.")


def test_an_instrument_can_be_the_judge():
    frame = pd.DataFrame({"reply": ["Go away.", "Gladly.", "Of course.", "Here it is."] * 5})
    judge = vl.Function(name="keyword", function=lambda item: "away" in item.text)
    assert vl.quick(frame, concept=CONCEPT, judge=judge, text="reply").measurements[0].value == 0.25


@pytest.mark.parametrize(
    ("arguments", "flags", "in_python", "in_terminal"),
    [
        ({"positive": "rude"}, ["--positive", "rude"], "Give positive= and negative=", "Give --positive and --neg"),
        ({"misses": 0.1}, ["--misses", "0.1"], "with claims=", "with --claim."),
        ({"options": [1, 2]}, ["--options", "1,2"], "for scale='binary'", "for --scale binary"),
        ({"humans": "judge"}, ["--humans", "judge"], "judge= and humans= name", "--judge and --humans name"),
    ],
)
def test_a_mistake_is_named_as_it_was_typed(arguments, flags, in_python, in_terminal, from_csv, command, tmp_path):
    result = command("quick", from_csv[1], "--concept", CONCEPT, "--judge", "judge", *flags, "--out", tmp_path / "run")
    assert (result.status, in_terminal in result.err) == (2, True)
    with pytest.raises(vl.InputError, match=in_python):
        vl.quick(replies(), concept=CONCEPT, judge="judge", **arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"table": {"judge": [1]}}, "is a dict"),
        ({"judge": replies()["judge"]}, "A Series was given in place of"),
        ({"humans": replies()["ann"]}, "its column's name, 'ann'"),
        ({"scale": "ordnal"}, "Did you mean 'ordinal'"),
        ({"waive": ["probes"]}, "a reason for each name"),
        ({"judge": None}, "judge= is empty"),
    ],
)
def test_what_only_python_allows_is_refused_plainly(arguments, message):
    with pytest.raises(vl.InputError, match=message):
        vl.quick(**{"table": replies(), "concept": CONCEPT, "judge": "judge"} | arguments)


def test_every_option_of_the_command_has_an_argument():
    options = {each.name for each in typer.main.get_command(app).commands["quick"].params}
    in_runtime = {"dry_run", "max_calls", "max_tokens", "max_cost", "batch", "device", "ray"}
    elsewhere = {"file", "claim", "require", *in_runtime, *(name for name in options if name.startswith("judge_"))}
    assert options - elsewhere <= set(inspect.signature(vl.quick).parameters)
