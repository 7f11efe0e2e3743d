"""Planted reviews and spot checks, and the run that they lead to."""

import validlens as vl
from builders import study
from review.forms import columns


def review(by="Robin", kind="human", **fields):
    return vl.Review(by=by, kind=kind, **{"version": "1"} | fields)


def says(stance, outcome=None, clause="definition", **fields):
    response = outcome and vl.Response(by="The team", outcome=outcome, text="Because.")
    return review(comments=[vl.Comment(clause=clause, stance=stance, text="Hm.", response=response)], **fields)


def spot_checks(rows, wrong=()):
    truth = {row: (row % 3 == 0) != (row in wrong) for row in rows}
    shown = columns()["judge"]
    return [
        vl.SpotCheck(item=f"{row:03}", shown=shown[row], fits=fits, should_count=fits) for row, fits in truth.items()
    ]


def examined(*reviews, **changes):
    return study(columns(), reviews=reviews, **changes).interrogate()
