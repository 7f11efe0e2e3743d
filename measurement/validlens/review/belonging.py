"""Refuses a form that belongs to another audit, and a sign-off that cannot be meant for this run."""

import re
from collections.abc import Collection
from datetime import timedelta

from validlens.concepts.clauses import concept_digest
from validlens.errors import InputError
from validlens.review.form_file import FormHeader, Returned
from validlens.spec import fingerprint
from validlens.study.fingerprints import audit_id, audit_id_in_0_1, population_of
from validlens.study.run import Run
from validlens.study.sign_off import SignOff
from validlens.validity.reviews import context_digest
from validlens.validity.shared.spot_checks import digests


def check_audit(returned: Returned, run: Run) -> None:
    """Refuse a form unless it was made from this run, from one that it replaced, or from an earlier version."""
    header = returned.header
    if _is_known(header, run) and (header.audit or _shows_its_items(returned, run)):
        return
    if header.concept != run.concept.name:
        why = f"is about {header.concept!r}, and this run is about {run.concept.name!r}"
    elif header.population is None and header.audit is None:
        return  # It is a review of the concept alone, which may have been revised since.
    elif header.wording == concept_digest(run.concept):
        why = "was made from a run of other items"
    elif header.version != run.concept.version and header.population == population_of(run):
        return
    else:
        why = "was made from a run with another definition"
    raise InputError(
        f"{returned.name} {why}. Is it from another audit? Then import it into that one's folder. If it is from an "
        "earlier stage of this one, import it again with --same-audit."
    )


def check_keyed(returned: Returned, keyed: Collection[str]) -> None:
    """Refuse a plain table that answers keyed items other than those of the folder's answer keys."""
    if any(key[0] == "keyed" and key[1] not in keyed for key in returned.answers):
        raise InputError(
            f"{returned.name} answers items of an answer key that this folder does not have. Is it from another audit? "
            "Then import it into that one's folder. If it is from this one, import it again with --same-audit."
        )


def check_sign_off(sign_off: SignOff, returned: Returned, run: Run) -> None:
    """Refuse a sign-off that is dated before the run that it signs, or permits a use that the study rules out."""
    made = returned.header.run_made
    if made and sign_off.signed < made - timedelta(days=1):  # The signer's day may have begun after ours.
        raise InputError(
            f"{returned.name} is dated {sign_off.signed}, before the run that it signs was made on {made}. "
            "Ask the signer to mend the date."
        )
    if sign_off.conclusion == "not_fit" or returned.header.context != context_digest(run.context):
        return
    for use in sign_off.permitted_uses:
        for excluded in run.context.not_for:
            # What follows a comma is a reason or a condition, as in "decisions, until it is reviewed".
            if (words := _words(excluded.partition(",")[0])) and words <= _words(use):
                raise InputError(
                    f"{returned.name} permits {use!r}, and the study says that it is not for {excluded!r}. Ask the "
                    "signer to take that use off the list, or change the study's `not_for` and have it signed again."
                )


def _is_known(header: FormHeader, run: Run) -> bool:
    if header.audit:
        return header.audit in (*run.audit_ids, audit_id(run))
    reviewed = [fingerprint(review.wording, review.population) for review in run.reviews if review.population]
    return fingerprint(header.wording, header.population) in (*run.audit_ids, audit_id_in_0_1(run), *reviewed)


def _shows_its_items(returned: Returned, run: Run) -> bool:
    """Return whether a form shows any of a run's texts, if it shows texts. Ids alone may be mere row numbers."""
    shown = {key[1]: key[2] for key in returned.answers if key[0] in ("rating", "spot") and len(key) > 2}
    return not shown or any(shown[item] == digest for item, (_, digest) in digests(run.items, list(shown)).items())


def _words(text: str) -> set[str]:
    """Return a text's words without their commonest English endings."""
    return {re.sub(r"(?<=...)(ies|ing|es|s|e|y)$", "", word) for word in re.findall(r"\w+", text.casefold())}
