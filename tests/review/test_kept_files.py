"""What `verify` says when a folder's reviews and its run have come apart."""

import json

import pytest

import validlens as vl
from review.forms import TRUTHFUL, answers, returned, taken_in


@pytest.fixture
def record(saved):
    taken_in(saved, returned(saved, "rate", answers(*TRUTHFUL), ratings=4, spot_checks=0))
    return saved / "reviews.json"


def edit(record, change):
    kept = json.loads(record.read_text())
    change(kept["reviews"][0])
    record.write_text(json.dumps(kept))


def test_a_deleted_record_is_pointed_out(saved, record):
    assert vl.verify(saved).notes == ()
    record.unlink()
    (note,) = vl.verify(saved).notes
    assert "the folder has no reviews.json" in note


def test_an_edited_rating_is_an_alteration_even_after_the_run_has_taken_it_up(saved, record):
    edit(record, lambda review: review["ratings"][0].update(answer=None))
    found = ("reviews.json has 1 answer by Robin that no imported file gave.",)
    assert vl.verify(saved).alterations == found
    vl.with_reviews(vl.Run.load(saved), saved).save(saved)
    assert vl.verify(saved).alterations == found


def test_any_other_difference_is_named(saved, record):
    edit(record, lambda review: review.update(may_quote=True))
    (note,) = vl.verify(saved).notes
    assert "differ in: `may_quote` in the review by Robin" in note
