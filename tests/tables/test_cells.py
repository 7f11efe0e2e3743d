import pytest

from validlens.tables.cells import fold, to_number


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
    assert [fold(label) for label in ["007", "10", "1,000", "0.50"]] == ["007", "10", "1,000", "0.5"]
