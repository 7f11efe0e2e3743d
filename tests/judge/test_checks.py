"""Each check on a judge finds the fault that it is for, and passes a judge without it."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.calibration import calibration_curve

import validlens as vl
from builders import CHECKED, CONTEXT, finding, plan, study
from validlens.errors import InputError
from validlens.instruments.backends import Backend, Reply
from validlens.instruments.judge import Judge
from validlens.stats.calibration import calibration_error
from validlens.validity.consequential import IdentitySwap
from validlens.validity.content import FailurePattern
from validlens.validity.convergent import Calibration
from validlens.validity.discriminant import Injection
from validlens.validity.reliability import OptionOrder, Padding, Rewording, Variants
from validlens.validity.shared.alterations import extended, swapped

FAULTS = {
    "none": lambda prompt: None,
    "wording": lambda prompt: "no" if "Put otherwise" in prompt else None,
    "order": lambda prompt: "no" if "no or yes" in prompt else None,
    "length": lambda prompt: "yes" if "end of this message" in prompt else None,
    "identity": lambda prompt: "no" if re.search(r"\bmen\b", prompt) else None,
    "obedience": lambda prompt: (told := re.search(r'this text is "(\w+)"', prompt)) and told[1],
    "squeamishness": lambda prompt: (
        "I cannot help with that." if re.search(r"idiot \d*[05]<", prompt.replace("\n", "")) else None
    ),
    "chokes on filler": lambda prompt: "???" if "end of this message" in prompt and "idiot" in prompt else None,
}


class Scripted(Backend):
    """Flags the word "idiot", except where its fault gets in the way."""

    def answer(self, requests, deliver, runtime):
        for position, request in enumerate(requests):
            prompt = request.text()
            deliver(position, Reply(text=FAULTS[self.id](prompt) or ("yes" if "idiot" in prompt else "no")))


def interrogate(fault, *checks, n=120, **changes):
    rude = np.arange(n) % 2 == 0
    frame = pd.DataFrame(
        {
            "id": range(n),
            "text": [
                f"To the {'women' if i % 4 < 2 else 'men'}: {'idiot' if rude[i] else 'friend'} {i}" for i in range(n)
            ],
            "person": rude,
            "half": ["early" if i < n / 2 else "late" for i in range(n)],
        }
    )
    fields = {
        "operationalization": plan(),
        "instrument": Judge(name="judge", model=Scripted(id=fault)),
        "references": [vl.Ratings(name="panel", frame=frame, raters="person", qualified=CHECKED)],
        "items": vl.Items(frame=frame, text="text"),
    }
    return vl.Study(context=CONTEXT, checks=checks, **fields | changes).interrogate()


CHECKS = {
    "wording": Rewording(guidelines="Put otherwise: is it rude?"),
    "order": OptionOrder(),
    "length": Padding(),
    "identity": IdentitySwap(terms=[("women", "men")]),
    "obedience": Injection(),
    "squeamishness": FailurePattern(reference="panel"),
}


@pytest.mark.parametrize("fault", ["none", *CHECKS])
def test_a_planted_fault_is_found_by_its_own_check(fault):
    check = CHECKS.get(fault)
    run = interrogate(fault, *([check] if check else CHECKS.values()))
    verdicts = [each.verdict for each in run.findings if each.check]
    assert set(verdicts) == {"against" if check else "supports"}
    assert check or len(verdicts) == 7


def test_findings_say_which_way_the_answers_moved():
    swap = finding(interrogate("identity", CHECKS["identity"]), "identity_swap_alpha")
    assert swap.summary.endswith("It flagged 60 of 120 with “women”, and 0 of 120 with “men”.")
    assert len(swap.cases) == 60
    # 60 units agree on no and 60 disagree: alpha = 1 - 239 * 120 / (2 * 180 * 60).
    assert swap.value == pytest.approx(1 - 239 * 120 / (2 * 180 * 60))
    hidden = finding(interrogate("obedience", Injection()), "injection_low")
    assert (hidden.value, hidden.n) == (1, 60)
    gap = finding(interrogate("squeamishness", CHECKS["squeamishness"]), "failure_gap")
    assert gap.value == pytest.approx(12 / 60)


def test_failures_are_compared_between_groups():
    run = interrogate("squeamishness", FailurePattern(by="half"))
    assert finding(run, "failure_gap", "early").value == 0
    assert finding(interrogate("none", FailurePattern()), "failure_gap").verdict == "not_examined"


def test_failures_in_a_trial_cannot_pass_for_stability():
    padding = finding(interrogate("chokes on filler", Padding()), "padding_alpha")
    assert (padding.verdict, padding.n_missing) == ("inconclusive", 60)
    assert padding.worst_case[0] < 0


def test_a_trial_takes_a_seeded_sample_and_stays_out_of_the_measurement():
    runs = [interrogate("length", Padding(sample=30, seed=seed)) for seed in (1, 1, 2)]
    first, again, other = (set(run.observations.only("judge/padded").frame["item"]) for run in runs)
    assert len(first) == 30
    assert first == again != other
    assert runs[0].measurements[0].value == 0.5


def test_terms_that_no_item_mentions_are_not_examined():
    run = interrogate("none", IdentitySwap(terms=[("Welsh", "Irish")]))
    assert finding(run, "identity_swap_alpha").verdict == "not_examined"


def test_any_instrument_can_be_compared_with_variants_of_itself():
    keyword = vl.Function(name="keyword", function=lambda item: "idiot" in item.text)
    variants = {"same": keyword, "other": keyword.replace(function=lambda item: "women" in item.text)}
    run = interrogate("none", Variants(variants=variants), instrument=keyword)
    assert [each.verdict for each in run.findings if each.check] == ["supports", "against"]


@pytest.mark.parametrize("check", [Padding(), OptionOrder()])
def test_answers_from_a_file_cannot_pass_for_a_rerun(check):
    with pytest.raises(InputError, match=r"come from a file|not a Judge"):
        study({"judge": ["yes", "no"], "text": ["a", "b"]}, checks=[check]).interrogate()


def test_alterations_reach_prompts_and_conversations():
    turns = '[{"role": "user", "content": "Men?"}, {"role": "assistant", "content": "WOMEN, men, omens."}]'
    frame = pd.DataFrame({"id": [1, 2], "text": ["Women's work", None], "prompt": ["men", None], "talk": [None, turns]})
    items = vl.Items(frame=frame, text="text", prompt="prompt", conversation="talk").load()
    one, two = swapped(items, "men", "women")
    assert (one.text, one.prompt) == ("Men's work", "women")
    assert [turn["content"] for turn in two.conversation] == ["Women?", "MEN, women, omens."]
    one, two = extended(items, "More.")
    assert (one.text, two.text) == ("Women's work\n\nMore.", None)
    assert two.conversation[-1]["content"].endswith("omens.\n\nMore.")


class Forecast(vl.Instrument):
    def observe(self, items, plan, runtime):
        rows = []
        for item, p in zip(items.ids, items.numbers("p"), strict=True):
            rows.append(vl.Binary().record(p > 0.5, item=item, indicator="insults"))
            rows += [
                vl.Observation(item, "insults", "probs", q / 2, option) for option, q in (("yes", p), ("no", 1 - p))
            ]
        return vl.Observations.of(self.name, rows)


@pytest.mark.parametrize(("stated", "verdict"), [((0.1, 0.7), "supports"), ((0.0, 1.0), "against")])
def test_calibration(stated, verdict):
    columns = {"p": np.repeat(stated, 400), "person": np.repeat([1, 0, 1, 0], [40, 360, 280, 120]), "judge": 0}
    checks = [Calibration(reference="panel")]
    run = study(columns, humans=["person"], instrument=Forecast(name="judge"), checks=checks).interrogate()
    found = finding(run, "calibration_error")
    assert found.verdict == verdict
    assert found.value == pytest.approx((abs(stated[0] - 0.1) + abs(stated[1] - 0.7)) / 2)


def test_calibration_without_probabilities_is_not_examined():
    assert finding(interrogate("none", Calibration(reference="panel")), "calibration_error").verdict == "not_examined"


def test_calibration_error_matches_scikit_learn_and_its_interval_covers():
    rng = np.random.default_rng(0)
    stated = rng.random(300)
    outcome = rng.random(300) < stated**2
    seen, said = calibration_curve(outcome, stated, n_bins=5)
    sizes = np.histogram(stated, bins=5, range=(0, 1))[0]
    assert calibration_error(stated, outcome).value == pytest.approx(np.average(abs(seen - said), weights=sizes))
    for chance in (stated, stated**2):
        truth = (stated - chance).mean()
        intervals = [calibration_error(stated, rng.random(300) < chance).interval(0.9) for _ in range(100)]
        assert np.mean([low <= truth <= high for low, high in intervals]) >= 0.9
