import pytest

from validlens.tables.cells import fold, fold_name, to_number


@pytest.mark.parametrize(
    ("cell", "number"),
    [("-1.5e2", -150), (" 0,5 ", 0.5), ("−3", -3), ("1\u00a0234,5", 1234.5), ("1,234,567", 1234567), ("7 %", 0.07)]
    + [(cell, None) for cell in ["nan", "inf", "1e999", "1_000", "1,234", "1,2,3", "1 2", "0x10", "%", "-", "."]],
)
def test_numbers(cell, number):
    assert to_number(cell) == number


def test_labels_fold_to_one_spelling():
    assert {fold(label) for label in ["1", "1.0", " 1,00", "+1.0"]} == {"1"}
    assert {fold(label) for label in ["Très  bien", "TRE\u0300S\u00a0BIEN\u200b"]} == {"très bien"}
    assert (fold("\uff39es"), to_number("\uff12\uff0e\uff15")) == ("yes", 2.5)
    assert [fold(label) for label in ["007", "10", "1,000", "0.50"]] == ["007", "10", "1,000", "0.5"]


def test_names_fold_to_one_spelling_and_not_to_a_number():
    assert {fold_name(name) for name in ["Beta", "beta.", "\uff42\uff45\uff54\uff41"]} == {"beta"}
    assert [fold_name(name) for name in ["3.0", "3.1", "3,10", "03"]] == ["3", "3.1", "3.10", "03"]
