"""Makes the entry that a folder's log keeps of a returned form."""

from datetime import UTC, datetime
from typing import Any

from validlens.review.form_file import Returned
from validlens.review.statements import time_key
from validlens.spec import fingerprint
from validlens.study.saved.reviews import identity
from validlens.study.saved.submissions import Submission
from validlens.study.sign_off import SignOff
from validlens.tables.cells import fold
from validlens.validity.reviews import Review


def submission_of(returned: Returned, said: Review | SignOff, batch: int, received: datetime) -> Submission:
    """Return the entry for a form that says `said`. Its id rests on the contents alone."""
    answered = {key: answer for key, (answer, _) in returned.answers.items() if answer}
    harms = {key[1] for key in answered if key[0] == "harm"}
    times: dict[str, datetime] = {}
    for key, time in sorted((returned.times or {}).items(), key=lambda each: each[1]):
        times[time_key(key)] = time
    fields: dict[str, Any] = {
        "form": returned.header.form,
        "sign_off" if isinstance(said, SignOff) else "review": said,
        "skipped": [key[1] for key, answer in answered.items() if key[3:] == ("skip",) and fold(answer) == "yes"],
        "harm_places": list(dict.fromkeys(key[1] for key in returned.answers if key[0] == "harm" and key[1] in harms)),
        "consent": said.may_quote if isinstance(said, Review) and ("you", "may_quote") in returned.answers else None,
        "name": said.by,
        "issued_to": returned.header.rater,
        "copy_id": _copy_id(returned, said),
        "token": None if returned.times is None else returned.token,
        "made": returned.made,
        "times": times,
    }
    new = Submission(id="", file="", batch=0, received=datetime.min.replace(tzinfo=UTC), **fields)
    return new.replace(id=fingerprint(new)[:20], file=returned.name, batch=batch, received=received)


def _copy_id(returned: Returned, said: Review | SignOff) -> str:
    """Return what the versions of one copy of a form have in common. For its own forms, validlens 0.1 saved the same.

    A page has its token. A spreadsheet has only the name in it, or without one its own answers.
    """
    header, name = returned.header, said.by or returned.header.rater
    own = returned.token or (name and name.casefold()) or (identity(said) if isinstance(said, Review) else None)
    if returned.times is not None:  # Such a file lists only the questions that were answered.
        return fingerprint(header.form, header.wording, own)[:20]
    shown = header.model_dump(mode="json", exclude={"audit", "rater", "round", "run_made"})
    return fingerprint([shown, sorted(returned.answers)], own)[:20]
