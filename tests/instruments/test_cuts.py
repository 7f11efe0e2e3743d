"""`cut_at`: what is cut, and what stays missing."""

import pytest

import builders
import validlens as vl

STARS = vl.Ordinal(options=[1, 2, 3])


class Unsure(vl.Instrument):
    """Answers 1 to everything, with the probabilities in each item's text."""

    def observe(self, items, plan, runtime):
        rows = []
        for item in items:
            rows.append(STARS.record(1, item=item.id, indicator="insults"))
            if item.text is None:
                rows.append(vl.Observation(item.id, "insults", "probs", missing="unparseable"))
                continue
            chances = zip(map(float, item.text.split()), STARS.options, strict=True)
            rows += [vl.Observation(item.id, "insults", "probs", *each) for each in chances]
        return vl.Observations.of(self.name, rows)


def answers(study):
    return [None if each != each else each for each in study.gather().scores().values]


def test_the_expected_rating_is_cut_and_an_answer_without_probabilities_is_missing():
    # The expected ratings are 1.1, 1.5 (of the half that is on the options) and 1.9.
    columns = {"judge": 1, "text": ["0.9 0.1 0", "0.25 0.25 0", "0.5 0.1 0.4", None]}
    study = builders.study(columns, scale=STARS, instrument=Unsure(name="judge", cut_at=[1.5, 1.8]))
    assert answers(study) == [1, 2, 3, None]


def test_a_score_on_its_own_scale_becomes_yes_or_no():
    study = builders.study({"judge": [61.9, 62, None]})
    cut = study.replace(instrument=study.instrument.replace(scale=vl.Interval(), cut_at=62))
    assert answers(vl.Study.model_validate_json(cut.model_dump_json())) == [0, 1, None]


@pytest.mark.parametrize(
    ("cut_at", "message"),
    [(0.5, "nothing to cut"), ([0.2, 0.5], "has 2 cut points"), ([2, 1], "low to high"), ({"insult": 1}, "'insults'")],
)
def test_points_that_do_not_fit_are_refused(cut_at, message):
    study = builders.study({"judge": ["yes", "no"]})
    with pytest.raises(ValueError, match=message):
        study.replace(instrument=study.instrument.replace(cut_at=cut_at)).gather()
