"""One returned file, as a run's folder keeps it: what it says, whose it is and when it was made."""

from datetime import datetime
from typing import Literal

from pydantic import AwareDatetime, Field

from validlens.instruments.base import Attestation
from validlens.spec import Spec
from validlens.study.sign_off import SignOff
from validlens.validity.reviews import Review


class Submission(Spec):
    """A file that someone sent back, with what the team said about it on importing it.

    Attributes:
        id: A digest of its contents. Of two entries with the same one, the later stands.
        file: What it was called. That decides nothing, and is kept for messages.
        batch: The number of the import that brought it; 0 if validlens 0.1 did.
        form: Which form it is. An `amendment` is what the team entered about one person.
        review: What it says, unless it is a sign-off or an amendment.
        sign_off: What it says, if it is a sign-off.
        skipped: The items that it explicitly skips. Any other rating without an answer is only a blank.
        harm_places: The place on the form of each of the review's harms.
        consent: Whether the person may be quoted. None if it did not ask.
        qualified: Who checked the person against the concept.
        set_aside: It is an amendment that leaves out the ratings of someone who has not passed the answer key.
        model: The AI model that filled it in.
        name: The name typed in it.
        issued_to: The rater for whom it was written.
        copy_id: What downloads of one form from one browser share, and spreadsheets with one name.
        token: What a page made up for one person.
        same_as: Whose it is, by the team's word: a name or another submission, as `review.people` links them.
        called: The name that the team gave its maker, who is nobody known before.
        received: When it was imported.
        made: When it was made, if it says so.
        times: When each subject was last answered, if it says so.
        placed: Where the team put it in time, by calling it later or earlier than the others.
        replaced: validlens 0.1 had replaced it whole with a later file.
    """

    id: str
    file: str
    batch: int
    form: Literal["concept", "spot-check", "rate", "sign-off", "amendment"]
    review: Review | None = None
    sign_off: SignOff | None = None
    skipped: tuple[str, ...] = ()
    harm_places: tuple[str, ...] = ()
    consent: bool | None = None
    qualified: Attestation | None = None
    set_aside: bool = False
    model: str | None = None
    name: str | None = None
    issued_to: str | None = None
    copy_id: str = ""
    token: str | None = None
    same_as: str | None = None
    called: str | None = None
    received: AwareDatetime
    made: AwareDatetime | None = None
    times: dict[str, AwareDatetime] = Field(default_factory=dict)
    placed: AwareDatetime | None = None
    replaced: bool = False

    @property
    def moment(self) -> datetime:
        """Its place in time. For a file that does not say, that is the latest at which it can have been made."""
        return self.placed or self.made or self.received
