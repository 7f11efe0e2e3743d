import numpy as np
import pytest

import validlens as vl
from builders import finding
from planted.panels import long, probable, rows, wide
from validlens import validity as v


class TestGhostRate:
    check = v.convergent.GhostRate(reference="panel")

    def test_counts_rated_items_and_bounds_the_missing(self):
        result = wide(self.check, (2, "1 0 0 0"), (1, "0 1 . ."), (5, "1 1 0 0"), (2, ". 0 0 0"), (4, "1 . . ."))
        rate = finding(result, "ghost_rate")
        assert (rate.value, rate.n, rate.n_missing) == (3 / 8, 8, 2)
        assert rate.worst_case == pytest.approx((0.3, 0.5))
        assert [case.item for case in rate.cases] == ["i0", "i1", "i2"]
        assert not rate.required

    def test_a_judge_is_set_beside_a_person_at_one_panel_size(self):
        # Of the three pairs of raters one lacks the judge's yes; of the three raters one is unmatched by the others.
        excess = finding(wide(self.check, (60, "1 1 0 0"), (40, "1 0 0 0")), "ghost_excess")
        assert excess.value == pytest.approx(0.6 * (1 / 3 - 1 / 3) + 0.4 * (1 - 0))
        assert excess.verdict == "against"
        assert excess.charts[0].series[1].y == pytest.approx((0.6 * 200 / 3, 20))

    def test_it_supports_only_with_qualified_raters(self):
        patterns = (150, "1 1 1 0"), (150, "0 0 0 0")
        assert finding(wide(self.check, *patterns), "ghost_excess").verdict == "supports"
        assert finding(wide(self.check, *patterns, panel={"qualified": None}), "ghost_excess").verdict == "inconclusive"

    def test_one_rater_gives_a_rate_and_no_comparison(self):
        result = wide(self.check, (1, "1 0"), (3, "0 0"))
        assert finding(result, "ghost_rate").value == 0.25
        assert finding(result, "ghost_excess").verdict == "not_examined"

    def test_confidence_on_ghost_items(self):
        result = long([self.check], probable([0.9, 0.7, 0.4, 0.4, np.nan]), rows((5, [("no", None)] * 2)))
        assert finding(result, "ghost_confidence").value == pytest.approx(0.8 - 0.6)

    def test_a_rater_who_repeats_an_item_has_one_voice(self):
        ratings = {"id": [0, 0], "rater": ["a", "a"], "repeat": [1, 2], "value": ["no", "yes"]}
        assert finding(long([self.check], probable([0.9]), ratings), "ghost_rate").value == 1

    def test_a_scale_without_options_is_refused(self):
        with pytest.raises(vl.InputError, match="binary, nominal or ordinal"):
            wide(self.check, (3, "1.5 2"), scale=vl.Interval())
