"""A scale that `quick` took from a clean file meets failure codes later: in a new period, or from a rater."""

import pandas as pd
import pytest

import validlens as vl

GRADES = [1, 2, 3, 4, 5] * 20

pytestmark = pytest.mark.filterwarnings("ignore:.*failure code", "ignore:.*rule out", "ignore:These are the very rows")


def first(values=GRADES, **options):
    return vl.quick(pd.DataFrame({"judge": values}), concept="rude", judge="judge", **{"scale": "interval"} | options)


def figure(run):
    found = run.measurements[0]
    return pytest.approx(found.value), found.n, found.n_missing


@pytest.mark.parametrize(("scale", "code"), [("interval", 99), ("interval", -1), ("interval", 55), ("ratio", 999)])
@pytest.mark.parametrize("copies", [1, 20])
def test_a_new_periods_codes_are_missing(scale, code, copies):
    with pytest.warns(UserWarning, match=f"{code} looks like a failure code"):
        april = vl.apply(first(scale=scale), pd.DataFrame({"judge": [code] * 2 + GRADES[: 5 * copies]}))
    assert figure(april) == (3, 5 * copies, 2)
    assert figure(vl.apply(april, pd.DataFrame({"judge": [9999, -9, *GRADES]}))) == (3, 100, 2)


def test_a_first_file_with_one_code_and_a_later_one_with_another():
    assert figure(vl.apply(first([99, *GRADES]), pd.DataFrame({"judge": [-1, 99, *GRADES]}))) == (3, 100, 2)


@pytest.mark.parametrize(
    ("run", "value"),
    [({"values": list(range(100))}, 99), ({"values": list(range(-5, 6)) * 5}, -1), ({"options": ["-1", "99"]}, 99)],
)
def test_what_the_first_file_or_the_user_put_on_the_scale_stays_there(run, value):
    april = vl.apply(first(**run), pd.DataFrame({"judge": [value, *GRADES]}))
    assert figure(april) == ((300 + value) / 101, 101, 0)


@pytest.mark.parametrize(("earlier", "grade"), [([3, 4, 5], 1), ([1, 2, 3, 4], 5)])
def test_a_grade_that_the_first_file_happened_to_lack_is_not_dropped(earlier, grade):
    with pytest.raises(vl.InputError, match=f"row 2, column 'judge': {grade} is not on the validated run's scale"):
        vl.apply(first(earlier * 20, scale="ordinal"), pd.DataFrame({"judge": [3, grade] * 20}))


def test_a_claim_about_percentages_needs_its_percent_sign():
    with pytest.raises(vl.InputError, match="could be 20% or 2000%"):
        first(["60%", "99%"] * 10, claims="under 20")
    assert first(["60%", "120%"] * 10, claims="under 20%").claims[0].limit == 0.2


def test_a_code_in_a_new_periods_labels_is_refused():
    march = vl.quick(
        pd.DataFrame({"judge": GRADES, "ann": GRADES}), concept="rude", judge="judge", humans=["ann"], scale="interval"
    )
    with pytest.raises(vl.InputError, match="row 1, column 'ann': 99 looks like a failure code"):
        vl.apply(march, pd.DataFrame({"judge": GRADES, "ann": [99, *GRADES[1:]]}))


def test_a_code_among_the_old_items_is_no_changed_answer():
    again = pd.DataFrame({"judge": [99] * 10 + GRADES[10:]})
    april = vl.apply(first(), pd.DataFrame({"judge": GRADES[::-1]}), recheck=[again])
    assert (april.series.fixed_set.again[0].count(None), 99 in april.series.fixed_set.again[0]) == (10, False)


@pytest.mark.parametrize("code", [99, -1])
def test_a_raters_code_is_refused_until_the_scale_is_declared(tmp_path, code):
    frame = pd.DataFrame({"judge": GRADES, "text": [f"reply {i}" for i in range(100)]})
    options = {"concept": "rude", "judge": "judge", "text": "text", "scale": "interval"}
    vl.quick(frame, **options).save(tmp_path / "run")
    pd.DataFrame({"id": range(1, 11), "answer": [*GRADES[:9], code]}).to_csv(tmp_path / "ann.csv", index=False)
    (receipt,) = vl.import_reviews(tmp_path / "run", [tmp_path / "ann.csv"])
    assert receipt.outcome == "refused"
    assert f"ann.csv, row 11, column 'answer': {code} looks like a failure code" in receipt.message
    vl.quick(frame, **options, options=["-1", "100"]).save(tmp_path / "run")
    assert vl.import_reviews(tmp_path / "run", [tmp_path / "ann.csv"])[0].outcome != "refused"


def test_percentages_among_larger_numbers_need_a_declared_scale(tmp_path):
    mixed, ambiguous = [70, "65%", "75%"] * 10, "65% could be 0.65 or 65"
    with pytest.raises(vl.InputError, match=f"row 2, column 'judge': {ambiguous}"):
        first(mixed)
    assert figure(first(mixed, options=["0", "100"])) == (70, 30, 0)
    assert figure(first([0.7, "65%", "75%"] * 10)) == (0.7, 30, 0)
    march = first([70, 65, 75] * 10)
    with pytest.raises(vl.InputError, match=ambiguous):
        vl.apply(march, pd.DataFrame({"judge": ["65%"] * 30}))
    march.save(tmp_path / "run")
    (tmp_path / "ann.csv").write_text("id,answer\n1,65%\n")
    assert ambiguous in vl.import_reviews(tmp_path / "run", [tmp_path / "ann.csv"])[0].message
