"""A study holds every check, a user's too, to the limits of the reference that a finding names."""

import pandas as pd
import pytest

import validlens as vl
from builders import finding, study
from validlens import stats
from validlens import validity as v

ANSWERS = {"judge": [1, 0] * 50, "a": [1, 0] * 50, "text": ["Go away.", "Hello there, friend."] * 50}
WORDS = {"statistic": "matches", "question": "Did they match?", "summary": "They did."}
MODEL_LABELLED = "The answers from the panel are model-labelled: no person gave them."
UNQUALIFIED = "Nobody checked the panel against the definition, so this cannot count as support."


class Forgetful(vl.Check):
    lens = "convergent"
    reference: str = "panel"
    exact: bool = False

    def examine(self, evidence):
        if self.exact:
            yield vl.Finding.exact(True, reference=self.reference, **WORDS)
        else:
            yield vl.Finding.measured(stats.proportion([1] * 100), vl.AtLeast(0.8), reference=self.reference, **WORDS)


class Careful(Forgetful):
    def examine(self, evidence):
        yield vl.Finding.measured(stats.proportion([1] * 100), vl.AtLeast(0.8), **evidence.limits("panel"), **WORDS)


class OfARival(Forgetful):
    reference_is_standard = False


class Discriminant(Forgetful):
    lens = "discriminant"


class OfTheRaters(Forgetful):
    lens = "reliability"


def found(*checks, panel=None, **changes):
    return finding(study(ANSWERS, humans=["a"], checks=checks, panel=panel, **changes).interrogate(), "matches")


def words(item):
    return len(item.text.split())


@pytest.mark.parametrize("exact", [False, True])
class TestACheckThatPassesNoLimits:
    def test_supports_on_a_sound_reference(self, exact):
        result = found(Forgetful(exact=exact))
        assert (result.verdict, result.caveats) == ("supports", ())

    @pytest.mark.parametrize(
        ("panel", "reason"),
        [
            ({"qualified": None}, "Nobody checked"),
            ({"used_for_tuning": True}, "used to choose or adjust"),
            ({"saw_answers": True}, "were visible to"),
        ],
    )
    def test_cannot_support_on_a_flawed_one(self, exact, panel, reason):
        # A second test in the lens makes the study decide each finding again.
        result = found(Forgetful(exact=exact), v.convergent.Agreement(reference="panel"), panel=panel)
        assert result.verdict == "inconclusive"
        assert [reason in caveat for caveat in result.caveats] == [True]
        assert "Remove the limits" in result.next_step

    def test_cannot_support_on_the_instruments_own_model(self, exact):
        judge = vl.Function(name="judge", function=lambda item: "away" in item.text, models=["acme/big"])
        result = found(Forgetful(exact=exact), panel={"kind": "model", "models": "big"}, instrument=judge)
        assert result.verdict == "inconclusive"
        assert "The same AI model" in result.caveats[0]

    def test_says_that_a_model_gave_the_labels(self, exact):
        result = found(Forgetful(exact=exact), panel={"kind": "model"})
        assert (result.verdict, result.caveats) == ("supports", (MODEL_LABELLED,))


def test_limits_that_a_check_passed_are_told_once():
    assert found(Careful(), panel={"kind": "model", "qualified": None}).caveats == (UNQUALIFIED, MODEL_LABELLED)


@pytest.mark.parametrize("check", [OfARival(), OfTheRaters()])
def test_a_reference_that_is_no_standard_need_not_be_qualified_but_its_source_is_told(check):
    result = found(check, panel={"kind": "model", "qualified": None})
    assert (result.verdict, result.caveats) == ("supports", (MODEL_LABELLED,))


def test_a_discriminant_check_takes_a_measure_of_something_else_for_a_rival():
    length = vl.Function(name="length", function=words, scale=vl.Ratio())
    run = study(ANSWERS, checks=[Discriminant(reference="length")], references=[length]).interrogate()
    assert (finding(run, "matches").verdict, finding(run, "matches").caveats) == ("supports", ())


def test_a_reference_that_is_not_an_instrument_is_only_a_name():
    assert found(Forgetful(reference="the published table")).verdict == "supports"


@pytest.mark.parametrize(("labelled", "verdict"), [(range(200), "inconclusive"), (range(0, 400, 3), "supports")])
def test_a_random_sample_that_misses_a_whole_group_cannot_make_a_claim_hold(labelled, verdict):
    rows = pd.DataFrame({"judge": [1] + [0] * 9}).iloc[list(range(10)) * 40].reset_index(drop=True)
    rows = rows.assign(ann=rows["judge"].where(rows.index.isin(labelled)), language=["en"] * 200 + ["hi"] * 200)
    labels = {"humans": "ann", "humans_checked": "a key", "random_labels": True}
    run = vl.quick(rows, concept="rude", judge="judge", group="language", claims="under 0.2", **labels)
    assert run.claims[0].verdict == verdict


def test_checked_raters_are_not_asked_for_again_when_only_a_random_sample_is_lacking():
    rows = pd.DataFrame({"judge": [1, 0] * 50, "ann": [1, 0] * 40 + [None] * 20})
    run = vl.quick(rows, concept="rude", judge="judge", humans="ann", humans_checked="a key", claims="under 0.7")
    assert [each.name for each in run.requirements if each.is_open] == ["sample"]
