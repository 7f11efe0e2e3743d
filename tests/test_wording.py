from validlens.wording import coefficient, figure, plausibly, region


def test_a_tiny_correlation_reads_as_zero_and_a_tiny_measurement_does_not():
    assert coefficient(-0.00082) == "0.00"
    assert [figure(value, "number") for value in (-0.00082, 0.0000314, -0.0)] == ["-0.00082", "0.000031", "0.00"]


def test_a_bar_reads_as_it_was_written_or_in_its_unit():
    assert [region(0.6, None), region(None, 1500), region(-0.1, 0)] == [
        "at least 0.6",
        "at most 1500",
        "between -0.1 and 0",
    ]
    assert region(None, 1500, "number") == "at most 1,500"
    assert region(-0.1, 0.025, "gap") == "between −10 and 2.5 points in 100"


def test_a_range_follows_a_figure_only_if_it_has_both_ends():
    assert plausibly(-0.02, 0.01, "gap") == " (plausibly −2 to 1)"
    assert plausibly(0.2, None, "share") == ""
