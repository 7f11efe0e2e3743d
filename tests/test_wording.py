from validlens.wording import beside_limit, coefficient, figure, plausibly, region, with_range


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


def test_a_figure_is_printed_within_its_range():
    assert with_range(0.0004126, 0.000411, 0.000414, "number") == "0.000413 (plausibly 0.000411 to 0.000414)"
    assert with_range(0.412, 0.411, 0.414, "share") == "41.2 in 100 (plausibly 41.1 to 41.4)"
    assert beside_limit([-0.4564, -0.457, -0.4558], -0.455, "number") == ["−0.456", "−0.457", "−0.456"]
