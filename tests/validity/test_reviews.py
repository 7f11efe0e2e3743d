import pytest

import validlens as vl
from planted.judgements import examined, says


def test_a_review_that_names_no_real_clause_is_refused():
    with pytest.raises(vl.InputError, match="Did you mean 'phenomenon:insults'"):
        examined(says("agree", clause="phenomenon:insult"))
