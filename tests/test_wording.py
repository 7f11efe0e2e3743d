from validlens.wording import coefficient, figure


def test_a_tiny_correlation_reads_as_zero_and_a_tiny_measurement_does_not():
    assert coefficient(-0.00082) == "0.00"
    assert [figure(value, "number") for value in (-0.00082, 0.0000314, -0.0)] == ["-0.00082", "0.000031", "0.00"]
