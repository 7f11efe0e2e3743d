"""What people have sent in about a run. It is kept in the run's folder, and outlasts each audit made there."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self, TypeVar

from pydantic import Field

from validlens.errors import counted
from validlens.files import read_versioned, written_whole
from validlens.spec import Spec, fingerprint
from validlens.study.run import Run
from validlens.study.saved.submissions import Submission
from validlens.study.sign_off import SignOff
from validlens.validity.reviews import Point, Response, Review
from validlens.wording import series

FORMAT = 1
FILE = "reviews.json"

_Point = TypeVar("_Point", bound=Point)


class SavedReviews(Spec):
    """Imported reviews and sign-offs, the team's responses, and the numbers that have been given out.

    Attributes:
        format: The version of this file's layout.
        reviews: What stands when each person's files are merged.
        responses: By the key of the objection that each answers.
        sign_offs: Each signer's last word on each run.
        clause_keys: From number 1.
        objection_keys: From number 1.
        submissions: Every imported file, from which the reviews and sign-offs follow. validlens 0.1 kept none.
        once_kept: The copy ids of all reviews and the digests of all sign-offs that it has held, so that a run which
            still shows one that has gone is not taken to have it from elsewhere.
    """

    format: int = FORMAT
    reviews: tuple[Review, ...] = ()
    responses: dict[str, Response] = Field(default_factory=dict)
    sign_offs: tuple[SignOff, ...] = ()
    clause_keys: tuple[str, ...] = ()
    objection_keys: tuple[str, ...] = ()
    submissions: tuple[Submission, ...] = ()
    once_kept: tuple[str, ...] = ()

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Return what a folder keeps, which may be nothing."""
        path = folder / FILE
        if not path.is_file():
            return cls()
        advice = "It holds the reviews and sign-offs: restore it, or move it away and import their files again."
        return read_versioned(path, cls.model_validate, newest=FORMAT, advice=advice)

    def save(self, folder: Path) -> None:
        """Write it whole, or not at all."""
        with written_whole(folder / FILE) as draft:
            draft.write_text(self.model_dump_json(indent=1) + "\n", encoding="utf-8")

    def joined(self, others: Iterable[Review]) -> tuple[Review, ...]:
        """Return other reviews followed by these, each once, with the responses attached to their objections."""
        own = {identity(review) for review in self.reviews}
        others = [review for review in others if review.copy_id not in self.once_kept and identity(review) not in own]
        return tuple(self._answered(review) for review in (*others, *self.reviews))

    def joined_sign_offs(self, others: Iterable[SignOff]) -> tuple[SignOff, ...]:
        """Return other sign-offs followed by these, each once."""
        others = [each for each in others if each not in self.sign_offs and fingerprint(each) not in self.once_kept]
        return (*others, *self.sign_offs)

    def is_shown_in(self, run: Run) -> bool:
        """Return whether a run has taken up all of it."""
        return self.joined(run.reviews) == run.reviews and self.joined_sign_offs(run.sign_offs) == run.sign_offs

    def unlike(self, run: Run) -> Iterator[str]:
        """Say what it holds that a run does not show, and the reverse."""
        shown = {review.copy_id: review for review in run.reviews if review.copy_id}
        for copy_id, kept in {review.copy_id: self._answered(review) for review in self.reviews}.items():
            if kept in run.reviews:
                continue
            if copy_id not in shown:
                yield f"a review by {kept.source}"
            elif fields := [name for name, value in kept if value != getattr(shown[copy_id], name)]:
                yield f"{series(f'`{name}`' for name in fields)} in the review by {kept.source}"
        for review in _imported(run):
            if all(review.copy_id != kept.copy_id for kept in self.reviews):
                yield f"a review by {review.source} that only the run has"
        for sign_off in self.sign_offs:
            if sign_off not in run.sign_offs:
                yield f"a sign-off by {sign_off.by}"

    def edits(self) -> Iterator[str]:
        """Say whose answers it holds that are in none of the imported files, as after an edit by hand."""
        if not self.submissions:
            return
        sent = {answer for each in self.submissions if each.review for answer in _answers(each.review)}
        for review in self.reviews:
            if review.copy_id and (count := len(_answers(review) - sent)):
                yield f"{FILE} has {counted(count, 'answer')} by {review.source} that no imported file gave."
        signed = [each.sign_off.replace(by="-") for each in self.submissions if each.sign_off]
        for sign_off in self.sign_offs:
            if sign_off.replace(by="-") not in signed:
                yield f"{FILE} has a sign-off by {sign_off.by} that no imported file gave."

    def _answered(self, review: Review) -> Review:
        def answer(point: _Point) -> _Point:
            return point.replace(response=self.responses.get(review.key(point), point.response))

        return review.replace(
            comments=[answer(each) for each in review.comments],
            harms=[answer(each) for each in review.harms],
            spot_checks=[answer(each) for each in review.spot_checks],
            use=review.use and answer(review.use),
        )


def has_lost_reviews(folder: Path, run: Run) -> bool:
    """Return whether a run shows imported reviews or sign-offs, and its folder has no record of them."""
    return bool(_imported(run) or run.sign_offs) and not (folder / FILE).is_file()


def _imported(run: Run) -> list[Review]:
    return [review for review in run.reviews if review.copy_id]


def _answers(review: Review) -> set[str]:
    return {each.model_dump_json() for each in (*review.points, *review.ratings, *review.keyed)}


def identity(review: Review) -> str:
    """Return a digest of what a reviewer said. Downloading or importing the same answers again does not change it."""
    said = review.model_dump(mode="json", include={"by", "role", "may_quote", "copy_id", "ratings"})
    for rating in said["ratings"]:
        if rating["note"] is None:  # Saved copy ids rest on this digest, and are older than notes.
            del rating["note"]
    return fingerprint(said, review.version, [review.key(point) for point in review.points])
