"""A folder's log of returned files, and its reviews and sign-offs worked out again when the log changes."""

from collections.abc import Callable, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Literal

from validlens.review.answer_key import Mark, answer_keys, mark
from validlens.review.merging import Merged, merged_reviews, merged_sign_offs
from validlens.review.rewording import adds_nothing, is_reworded
from validlens.spec import fingerprint
from validlens.study.saved.reviews import SavedReviews
from validlens.study.saved.submissions import Submission
from validlens.validity.reviews import Point, Review, latest_reviews
from validlens.validity.shared.objections import objection_keys

_LONG_AGO = datetime(2000, 1, 1, tzinfo=UTC)


def log_of(sent_in: SavedReviews) -> list[Submission]:
    """Return a folder's log. validlens 0.1 kept none, so there it is made from the reviews and sign-offs."""
    return list(sent_in.submissions or _inherited(sent_in))


def current(log: Sequence[Submission]) -> list[Submission]:
    """Return each file once, with the team's latest word on it."""
    return list({each.id: each for each in log}.values())


def after(log: Sequence[Submission]) -> datetime:
    """Return the present, or just after the log's latest file if someone's clock runs ahead."""
    return max([datetime.now(UTC), *(each.moment + timedelta(microseconds=1) for each in log)])


def next_batch(log: Sequence[Submission]) -> int:
    """Return the number of the next import."""
    return max((each.batch for each in log), default=0) + 1


def marker(folder: Path) -> Callable[[Review], Mark | None]:
    """Return what marks a rater on the answer keys that a folder keeps."""
    return partial(mark, keys=answer_keys(folder))


def save_log(folder: Path, sent_in: SavedReviews, log: Sequence[Submission]) -> None:
    """Save a folder's new log with the reviews that follow from it. Objections keep their numbers and responses."""
    before, now = merged_reviews(current(log_of(sent_in))), merged_reviews(current(log))
    keys, responses = list(sent_in.objection_keys), dict(sent_in.responses)
    for (old_key, old), (new_key, new) in _same_objections(before, now):
        if old_key in keys and new_key not in keys:
            keys[keys.index(old_key)] = new_key
            if old_key in responses and adds_nothing(old, new):
                responses[new_key] = responses[old_key]
    reviews = [review for review in sent_in.reviews if review.copy_id is None]
    marked = marker(folder)
    for each in now:
        reviews += [*each.reviews[:-1], each.marked(marked(each.reviews[-1]))]
    earlier = [*(each.copy_id for each in sent_in.reviews), *map(fingerprint, sent_in.sign_offs)]
    sent_in.replace(
        submissions=log,
        reviews=reviews,
        sign_offs=merged_sign_offs(current(log)),
        responses=responses,
        objection_keys=objection_keys(reviews, keys),
        once_kept=tuple(dict.fromkeys(filter(None, [*sent_in.once_kept, *earlier]))),
    ).save(folder)


def raters_set_aside(folder: Path) -> set[str]:
    """Return the present names, in lower case, of those whose ratings the team has left out."""
    marked = marker(folder)
    merged = merged_reviews(current(log_of(SavedReviews.load(folder))))
    left_out = (each.marked(marked(each.reviews[-1])) for each in merged if each.set_aside)
    return {review.source.casefold() for review in left_out if not review.qualified}


def _same_objections(before: Sequence[Merged], now: Sequence[Merged]) -> list[tuple[tuple[str, Point], ...]]:
    """Return each objection with what it has become, each under its key. Exact matches come first."""
    pairs: list[tuple[tuple[str, Point], ...]] = [
        (old, new)
        for earlier in before
        for later in now
        if earlier.files & later.files and earlier.reviews != later.reviews
        for old in _objections(earlier)
        for new in _objections(later)
        if is_reworded(old[1], new[1])
    ]
    remaining = {key for each in now for key, _ in _objections(each)}
    return sorted((pair for pair in pairs if pair[0][0] not in remaining), key=lambda pair: pair[0][1] != pair[1][1])


def _objections(merged: Merged) -> list[tuple[str, Point]]:
    return [(review.key(point), point) for review in merged.reviews[::-1] for point in review.points if point.objects]


def _inherited(sent_in: SavedReviews) -> Iterator[Submission]:
    latest = latest_reviews(sent_in.reviews)
    for place, review in enumerate(sent_in.reviews):
        if review.copy_id is not None:
            yield Submission(
                id=f"review {place}",
                file="a file imported earlier",
                batch=0,
                form=_form_of(review),
                review=review,
                harm_places=tuple(str(number) for number in range(1, len(review.harms) + 1)),
                consent=None if review.ratings else review.may_quote,
                qualified=review.qualified,
                model=review.by if review.kind == "model" else None,
                name=review.by if review.kind == "human" else None,
                copy_id=review.copy_id,
                received=_LONG_AGO + timedelta(seconds=place),
                made=review.made,
                replaced=all(review is not each for each in latest),
            )
    for place, sign_off in enumerate(sent_in.sign_offs):
        yield Submission(
            id=f"sign-off {place}",
            file="a sign-off imported earlier",
            batch=0,
            form="sign-off",
            sign_off=sign_off,
            name=sign_off.by,
            received=_LONG_AGO + timedelta(seconds=place),
        )


def _form_of(review: Review) -> Literal["concept", "spot-check", "rate"]:
    if review.ratings:
        return "rate"
    return "spot-check" if review.spot_checks else "concept"
