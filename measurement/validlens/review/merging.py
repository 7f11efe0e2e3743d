"""Merges each person's files, answer by answer, into the reviews and sign-offs that stand.

The result depends on what the files hold and on what the team said of them, and not on their names or order of import.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any

from validlens.instruments.base import Attestation
from validlens.review.answer_key import Mark
from validlens.review.people import Person, people
from validlens.review.rewording import is_reworded
from validlens.review.statements import Statement, Subject, by_subject, statements
from validlens.spec import fingerprint
from validlens.study.saved.submissions import Submission
from validlens.study.sign_off import SignOff
from validlens.validity.reviews import Point, Review

_FIELDS = {"clause": "comments", "harm": "harms", "spot": "spot_checks", "rating": "ratings", "keyed": "keyed"}
_NEVER = datetime.max.replace(tzinfo=UTC)


@dataclass(frozen=True)
class Merged:
    """What one person has said on one form, about one wording of the concept.

    Attributes:
        files: The ids of their files.
        reviews: One for each objection that they have withdrawn, and last the review that stands.
        vouched: The team's word for this very rater, as against its word for a whole import.
        set_aside: The team wants their ratings left out for as long as they have not passed the answer key.
    """

    files: frozenset[str]
    reviews: tuple[Review, ...]
    vouched: Attestation | None = None
    set_aside: bool = False

    def marked(self, result: Mark | None) -> Review:
        """Return the review that stands, given its rater's mark. Only a word for them by name outweighs a fail."""
        review = self.reviews[-1]
        if result is None or result.passed:
            return review.replace(qualified=self.vouched or review.qualified or (result and result.attestation))
        if self.vouched:
            basis = f"{self.vouched.basis}, although a rater {result}"
            return review.replace(qualified=self.vouched.replace(basis=basis))
        return review.replace(qualified=None, ratings=() if self.set_aside else review.ratings)

    def says_the_same(self, other: "Merged") -> bool:
        """Return whether two differ in nothing but dates and ids."""
        ours, theirs = ([each.replace(made=None, copy_id=None) for each in it.reviews] for it in (self, other))
        return ours == theirs


def merged_reviews(submissions: Sequence[Submission]) -> list[Merged]:
    """Return everybody's reviews, in order of name.

    Those that validlens 0.1 saved come first, and stay exactly as it saved them until a file changes what they say,
    since a sign-off may be bound to them.
    """
    inherited = [each for each in submissions if each.batch == 0 and each.review]
    now = [each for person in people(submissions) for each in reviews_of(person)]
    now.sort(key=lambda each: _listed(each.reviews[-1]))
    then = [each for person in people(inherited) for each in reviews_of(person)]
    untouched = {old.files: new for old in then for new in now if old.files <= new.files and old.says_the_same(new)}
    kept = [
        replace(new, reviews=(each.review,))
        for each in inherited
        for files, new in untouched.items()
        if each.id in files and each.review
    ]
    taken = {each.reviews[-1].copy_id for each in kept}
    for each in now:
        if each not in untouched.values():
            copy = each.reviews[-1].copy_id
            while copy in taken:  # Two people have used one browser.
                copy = fingerprint(copy, each.reviews[-1].by)[:20]
            taken.add(copy)
            kept.append(replace(each, reviews=tuple(review.replace(copy_id=copy) for review in each.reviews)))
    return kept


def merged_sign_offs(submissions: Sequence[Submission]) -> list[SignOff]:
    """Return each signer's last word on each run that they signed, oldest first."""
    latest = [(answers[-1], person.name) for person in people(submissions) for answers in _signed(person)]
    latest.sort(key=lambda each: (each[0].value.signed, each[0].order))
    return [answer.value.replace(by=name) for answer, name in latest]


def reviews_of(person: Person) -> list[Merged]:
    """Return one person's reviews."""
    return [_merged(person, files) for files in forms_of(person)]


def forms_of(person: Person) -> list[list[Submission]]:
    """Return a person's files that replace each other's answers: those of one form and one wording."""
    forms = defaultdict(list)
    for each in person.files:
        if each.review:
            forms[each.form, each.review.version, each.review.wording].append(each)
    return list(forms.values())


def disputes(person: Person) -> Iterator[tuple[Statement, Statement]]:
    """Yield pairs of a person's answers that differ, where the one that would count is not known to be the later."""
    for files in forms_of(person):
        for *others, last in by_subject(each for each in files if not each.replaced).values():
            for other in others:
                if other.value != last.value and not other.precedes(last):
                    yield other, last
    for *others, last in _signed(person):
        for other in (other for other in others if other.value != last.value):
            if other.value.signed == last.value.signed or other.file.placed or last.file.placed:
                if not other.precedes(last):
                    yield other, last
            elif other.file.made and last.file.made and last.precedes(other):  # The dates contradict the files' times.
                yield other, last


def _signed(person: Person) -> list[list[Statement]]:
    """Return a person's sign-offs of each run, without their names, the one that counts last."""
    runs = defaultdict(list)
    for each in person.files:
        if each.sign_off:
            runs[fingerprint(each.sign_off.fingerprints)].append(
                Statement(("sign",), each.sign_off.replace(by="-"), each)
            )
    return [
        answers if any(each.file.placed for each in answers) else sorted(answers, key=lambda each: each.value.signed)
        for answers in runs.values()
    ]


def _merged(person: Person, files: Sequence[Submission]) -> Merged:
    live = [each for each in files if not each.replaced]
    reviews = [each.review for each in live if each.review]
    answers = _without_repeated_harms(by_subject(live))
    population = next((each.population for each in reversed(reviews) if each.population), None)
    drawn = {each.id for each in live if each.review and each.review.drawn_at_random}
    drawn &= {each.id for each in live if each.review and each.review.population == population}
    first = min(files, key=lambda each: (each.batch > 0, each.made or _NEVER, each.copy_id))
    model = files[0].model
    blank = Review(
        by=model or person.name,
        kind="model" if model else "human",
        role=next((each.role for each in reversed(reviews) if each.role), None),
        may_quote=_may_quote(person, files),
        version=reviews[-1].version,
        wording=reviews[-1].wording,
        context=_review(answers["use",][-1]).context if ("use",) in answers else reviews[-1].context,
        drawn_at_random=all(any(each.file.id in drawn for each in said) for said in answers.values()),
        population=population,
        copy_id=first.copy_id,
    )
    standing = _holding(blank, [said[-1] for said in answers.values()]).replace(
        made=max(filter(None, (_review(_first_said(said)).made for said in answers.values())), default=None),
        qualified=_qualified(person, blank) if first.form == "rate" else None,
    )
    withdrawn = [_holding(blank, [each]) for each in _withdrawn(files, standing)]
    merged = Merged(frozenset(each.id for each in files), (*withdrawn, standing))
    if first.form == "rate" and (word := _word_on(person, since=min(each.batch for each in files))):
        return replace(merged, vouched=word.qualified, set_aside=word.set_aside)
    return merged


def _holding(review: Review, answers: Sequence[Statement]) -> Review:
    fields: dict[str, Any] = defaultdict(list)
    for each in answers:
        if each.subject == ("use",):
            fields["use"] = each.value
        else:
            fields[_FIELDS[each.subject[0]]].append(each.value)
    return review.replace(**fields)


def _without_repeated_harms(answers: dict[Subject, list[Statement]]) -> dict[Subject, list[Statement]]:
    """Keep only the latest telling of a harm that a person has entered in more than one file."""
    harms = [said[-1] for subject, said in answers.items() if subject[0] == "harm"]
    repeated = {
        old.subject for old in harms for new in harms if old.order < new.order and is_reworded(old.value, new.value)
    }
    return {subject: said for subject, said in answers.items() if subject not in repeated}


def _first_said(said: Sequence[Statement]) -> Statement:
    """Return where the answer that counts was first given, so that sending it again changes no date."""
    place = len(said) - 1
    while place and said[place - 1].value == said[-1].value:
        place -= 1
    return said[place]


def _withdrawn(files: Sequence[Submission], standing: Review) -> list[Statement]:
    """Return the objections that later answers have replaced with something else, each in its last wording."""
    raised = [each for file in files for each in statements(file) if isinstance(each.value, Point)]
    later = [point for point in standing.points if point.objects]
    withdrawn = []
    for each in sorted((each for each in raised if each.value.objects), key=lambda each: each.order, reverse=True):
        if not any(is_reworded(each.value, point) for point in later):
            withdrawn.append(each)
        later.append(each.value)
    return withdrawn[::-1]


def _may_quote(person: Person, files: Sequence[Submission]) -> bool:
    """Return whether consent is known to be the last word on a form, and has not since been withdrawn on any other."""
    asked = [Statement(("consent",), each.consent, each) for each in person.files if each.consent is not None]
    given, own = [each for each in asked if each.value], {each.id for each in files}
    refusals = [
        refusal
        for refusal in asked
        if not refusal.value
        and (
            refusal.file.id in own
            or refusal.file.form == "amendment"
            or any(each.file.form == refusal.file.form and each.precedes(refusal) for each in given)
        )
    ]
    return any(each.file.id in own and all(refusal.precedes(each) for refusal in refusals) for each in given)


def _qualified(person: Person, review: Review) -> Attestation | None:
    """Return the latest word that a person was checked against the wording that they rated by."""
    checked = [
        each for each in person.files if each.qualified and each.review and each.review.wording == review.wording
    ]
    return max(checked, key=lambda each: each.batch).qualified if checked else None


def _word_on(person: Person, since: int) -> Submission | None:
    """Return the latest amendment after some import that vouches for a rater or sets their ratings aside."""
    said = [each for each in person.files if each.form == "amendment" and (each.qualified or each.set_aside)]
    return max((each for each in said if each.batch > since), key=lambda each: each.batch, default=None)


def _review(answer: Statement) -> Review:
    assert answer.file.review is not None
    return answer.file.review


def _listed(review: Review) -> tuple[Any, ...]:
    kind = [bool(review.ratings), bool(review.spot_checks)]
    return review.by is None, review.source.casefold(), kind, review.version, review.copy_id, fingerprint(review)
