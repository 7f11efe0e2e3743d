"""Cases of the disagreement statistics that were worked out independently of validlens."""

import json
from pathlib import Path

import numpy as np
import pytest

EXPECTED = Path(__file__).parent / "stats" / "expected"


@pytest.fixture(scope="session")
def case():
    """Look up a case that was worked out independently: its inputs, and a function that asserts its results."""

    def find(file, name):
        book = json.loads((EXPECTED / f"{file}.json").read_text(encoding="utf-8"))
        (found,) = (each for each in book["cases"] if each["id"] == name)
        inputs = book["shared_data"] if found["inputs"] == "shared_data" else found["inputs"]

        def same(actual, expected, path):
            if isinstance(expected, dict):
                assert actual.keys() == expected.keys(), path
                for key in expected:
                    same(actual[key], expected[key], f"{path}/{key}")
            elif expected is None or isinstance(expected, str):
                assert actual == expected, path
            elif isinstance(expected, list) and isinstance(expected[0], list):
                for row, expected_row in zip(actual, expected, strict=True):
                    same(row, expected_row, path)
            else:
                assert np.shape(actual) == np.shape(expected), path
                np.testing.assert_allclose(
                    np.array(actual, float), np.array(expected, float), rtol=0, atol=book["tolerance"], err_msg=path
                )

        return inputs, lambda **actual: same(actual, found["expected"], name)

    return find
