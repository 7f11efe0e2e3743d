"""Versions 1 and 2 of the audit, and their comparison with version 3: `python -m validity.stereotyping_revision`."""

from pathlib import Path

import validlens as vl
from instruments import stereotyping as measured
from validity.stereotyping import review
from validity.stereotyping import study as third
from validlens import validity as v

shared_checks = [check for check in third.checks if not isinstance(check, v.reliability.Variants)]

first = third.replace(
    operationalization=measured.first_plan,
    instrument=measured.small_judge,
    checks=shared_checks,
    recorded=measured.DATA / "recorded_earlier",
)

second = first.replace(
    operationalization=measured.second_plan,
    instrument=measured.detector,
    references=[measured.small_judge, *third.references],  # So that its recording holds version 1's answers too.
    reviews=[review.replace(drawn_at_random=True)],
    checks=[
        *shared_checks,
        v.reliability.Variants(variants={"reworded statements": measured.reworded_detector}, sample=120),
    ],
)

minimums = vl.Minimums(
    no_problem_in=["content", "convergent"],
    spot_checks=0.8,
    most_parts=10,
    portable_across="topic",
    most_answers=4,
    by="Claude, an AI model",
)

if __name__ == "__main__":
    runs = {f"Version {number}": study.interrogate() for number, study in enumerate([first, second, third], start=1)}
    page = Path(__file__).parents[1] / "reports" / "stereotyping-revision.html"
    print(vl.render_comparison(vl.compare(runs, minimums), page))
