import pytest

import validlens as vl
from builders import finding
from planted.panels import crowd, long, probable
from validlens import validity as v


class TestRaterGroups:
    def examine(self, check=None, **options):
        chance, ratings = crowd(**options)
        result = long(
            [check or v.consequential.RaterGroups(reference="panel")], probable(chance), ratings, attributes="team"
        )
        return finding(result, "rater_group_gap")

    def test_it_names_the_group_that_the_judge_follows_and_no_small_group_or_rater(self):
        found = self.examine(shift=0.4)
        assert found.verdict == "against"
        assert "closer to raters whose team is “a”" in found.summary
        assert [row[0] for row in found.exhibits[0].rows] == ["team: a"]
        assert "as published" in found.exhibits[1].title
        assert "person " not in found.model_dump_json()

    def test_finding_no_gap_supports_only_if_a_large_one_is_ruled_out(self):
        assert self.examine(shift=0, items=100).verdict == "inconclusive"
        tolerant = v.consequential.RaterGroups(reference="panel", expect=vl.Between(-0.1, 0.1))
        assert self.examine(tolerant, shift=0).verdict == "supports"

    def test_a_panel_too_small_to_stay_anonymous_is_not_examined(self):
        assert self.examine(shift=0.4, raters=12).verdict == "not_examined"

    def test_an_unknown_attribute_is_named(self):
        with pytest.raises(vl.InputError, match="Did you mean 'team'"):
            self.examine(v.consequential.RaterGroups(reference="panel", attributes="teams"), shift=0, items=20)
