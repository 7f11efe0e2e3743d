"""Turns the answers on a returned form into a review or a sign-off."""

from collections.abc import Iterator, Mapping
from datetime import date, datetime, timedelta
from typing import Any

from pydantic import ValidationError

from validlens.errors import InputError, listing
from validlens.instruments.ratings.cells import code_of
from validlens.instruments.scales import Categorical, Preference, Scale
from validlens.review.form_file import SEPARATOR, Key, Returned
from validlens.study.sign_off import CONCLUSIONS, SignOff
from validlens.tables.cells import fold, tidy
from validlens.tables.pairs import is_swapped_for_raters
from validlens.validity.reviews import Comment, Harm, Rating, Review, SpotCheck, UseJudgement

# The stored value of each option, and what forms call it. Returned spreadsheets hold the latter, so neither may change.
STANCES = {
    "agree": "Agree",
    "too_broad": "Too broad",
    "too_narrow": "Too narrow",
    "unclear": "Unclear",
    "missing": "Something missing",
}
YES_NO_UNSURE = {"yes": "Yes", "no": "No", "unsure": "Not sure"}
YES_NO = {"yes": "Yes", "no": "No"}
SEVERITIES = {"low": "Minor", "medium": "Moderate", "high": "Serious"}

_SUBJECTS = {"you": 0, "clause": 1, "harm": 1, "use": 0, "spot": 3, "rating": 2, "keyed": 2, "sign": 0}


class BlankFormError(InputError):
    """A form holds no answers."""


class _Card:
    """The answers about one subject. Each is taken once, so that none can go unread."""

    def __init__(self, answers: Mapping[Key, tuple[str | None, str]]) -> None:
        self.left = dict(answers)
        self.is_blank = not any(answer for answer, _ in answers.values())

    def take(self, *question: str) -> tuple[str | None, str]:
        """Remove and return an answer, or None, with where it stands in the file."""
        return self.left.pop(question, (None, ""))

    def text(self, question: str) -> str | None:
        """Take a typed answer."""
        return self.take(question)[0]

    def choice(self, options: Mapping[Any, str], *question: str) -> Any:
        """Take an answer that is an option's value or its label, and return the value."""
        answer, where = self.take(*question)
        spellings = {fold(spelling): value for value, label in options.items() for spelling in (value, label)}
        if answer is not None and fold(answer) not in spellings:
            raise InputError(f"{where}: {answer[:60]!r} is not one of {listing(options.values())}. Mend the answer.")
        return answer and spellings[fold(answer)]

    def day(self, question: str) -> date | None:
        """Take an answer that is a date."""
        answer, where = self.take(question)
        try:
            return datetime.fromisoformat(answer).date() if answer else None
        except ValueError:
            raise InputError(f"{where}: {answer!r} is not a date written as year-month-day.") from None


def interpret(returned: Returned) -> Review | SignOff:
    """Return what a form says.

    Raises:
        InputError: If it is blank, or an answer is not one that the form offered. The message says where.
    """
    grouped: dict[Key, dict[Key, tuple[str | None, str]]] = {}
    for key, answer in returned.answers.items():
        size = 1 + _SUBJECTS.get(key[0], 0)
        if len(key) <= size or (key[0] == "clause" and key[1] not in returned.header.clause_keys):
            raise InputError(f"{answer[1]}: the key of this question is damaged. Ask the reviewer to send it again.")
        grouped.setdefault(key[:size], {})[key[size:]] = answer
    cards = {subject: _Card(answers) for subject, answers in grouped.items()}
    if all(card.is_blank for subject, card in cards.items() if subject != ("you",)):
        raise BlankFormError(f"{returned.name} holds no answers. Ask whether it was saved after it was filled in.")
    try:
        said = _sign_off(returned, cards) if returned.header.form == "sign-off" else _review(returned, cards)
    except ValidationError as error:
        reason = str(error.errors()[0]["msg"]).removeprefix("Value error, ").rstrip(".")
        raise InputError(f"{returned.name} cannot be used. {reason}.") from error
    for card in cards.values():
        for stray, where in card.left.values():
            if stray:
                raise InputError(f"{where}: {stray[:60]!r} answers no question of this form. Ask for the file again.")
    return said


def _review(returned: Returned, cards: Mapping[Key, _Card]) -> Review:
    def about(topic: str) -> list[tuple[Key, _Card]]:
        return [(subject[1:], card) for subject, card in cards.items() if subject[0] == topic and not card.is_blank]

    header, you = returned.header, cards.get(("you",), _Card({}))
    uses = [
        UseJudgement(acceptable=card.choice(YES_NO_UNSURE, "acceptable"), text=card.text("text"))
        for _, card in about("use")
    ]
    return Review(
        by=tidy(you.text("by") or "") or None,
        kind="human",
        role=you.text("role"),
        made=returned.made if returned.token else None,
        may_quote=you.choice(YES_NO, "may_quote") == "yes",
        version=header.version,
        wording=header.wording,
        context=header.context,
        comments=tuple(
            Comment(
                clause=clause,
                stance=card.choice(STANCES, "stance"),
                text=card.text("text"),
                counterexample=card.text("counterexample"),
            )
            for (clause,), card in about("clause")
        ),
        harms=tuple(
            Harm(
                text=card.text("text") or "Not described.",
                affects=card.text("affects"),
                severity=card.choice(SEVERITIES, "severity"),
            )
            for _, card in about("harm")
        ),
        use=uses[0] if uses else None,
        spot_checks=tuple(
            SpotCheck(
                item=item,
                digest=digest,
                shown=shown,
                fits=card.choice(YES_NO_UNSURE, "fits"),
                should_count=card.choice(YES_NO_UNSURE, "should_count"),
                text=card.text("text"),
            )
            for (item, digest, shown), card in about("spot")
        ),
        ratings=tuple(_ratings(returned, cards, "rating")),
        keyed=tuple(_ratings(returned, cards, "keyed")),
        drawn_at_random=header.population is not None and header.round is None,
        population=header.population,
    )


def _ratings(returned: Returned, cards: Mapping[Key, _Card], topic: str) -> Iterator[Rating]:
    rated = [(subject[1:], card) for subject, card in cards.items() if subject[0] == topic]
    reached = [place for place, (_, card) in enumerate(rated) if not card.is_blank]
    # The order is random, so starting late or stopping early leaves a smaller random sample. A gap is a chosen skip.
    if reached and returned.times is None and returned.header.rater is None and returned.header.round is None:
        reached = list(range(reached[0], reached[-1] + 1))
    for (item, digest), card in (rated[place] for place in reached):
        skipped, note = card.choice(YES_NO, "skip") == "yes", card.text("note")
        for place, (indicator, scale) in enumerate(returned.header.scales.items()):
            answer, where = card.take(indicator, "answer")
            chosen = _on(scale, answer, where) if answer else None
            others = _also_reasonable(card, indicator, scale)
            if isinstance(scale, Preference) and is_swapped_for_raters(item):
                chosen, others = chosen and scale.mirrored(chosen), list(map(scale.mirrored, others))
            yield Rating(
                item=item,
                digest=digest,
                indicator=indicator,
                answer=None if skipped else chosen,
                also_reasonable=() if skipped or not chosen else tuple(each for each in others if each != chosen),
                note=None if place else note,
            )


def _also_reasonable(card: _Card, indicator: str, scale: Scale) -> list[str]:
    if not isinstance(scale, Categorical):
        return []
    if card.choice(YES_NO, indicator, "both") == "yes":
        return list(scale.options)
    listed, where = card.take(indicator, "also")
    if listed is None:
        return []
    whole = scale.parse(listed) is not None
    parts = [listed] if whole else listed.split(SEPARATOR if SEPARATOR in listed else ",")
    return list(dict.fromkeys(_on(scale, part, where) for part in parts if part.strip()))


def _on(scale: Scale, answer: str, where: str) -> str:
    """Return an answer as its scale spells it, without rounding a number."""
    if (code := code_of(answer, scale)) is None:
        raise InputError(f"{where}: {answer[:60]!r} is not {scale}. Mend the answer.")
    return scale.label(code) if isinstance(scale, Categorical) else repr(code)


def _sign_off(returned: Returned, cards: Mapping[Key, _Card]) -> SignOff:
    card = cards.get(("sign",), _Card({}))
    signed = card.day("signed")
    needed: dict[str, Any] = {
        "by": card.text("by"),
        "conclusion": card.choice(CONCLUSIONS, "conclusion"),
        "signed": signed,
        "expires": card.day("expires"),
    }
    names = {"by": "name", "conclusion": "conclusion", "signed": "date of signing", "expires": "date of expiry"}
    for field, answer in needed.items():
        if answer is None:
            raise InputError(f"{returned.name} gives no {names[field]}, and a sign-off needs one.")
    if signed and signed > date.today() + timedelta(days=1):  # The signer's day may have begun before ours.
        raise InputError(f"{returned.name} is signed on {signed}, which has not yet come. Mend the date.")
    return SignOff(
        role=card.text("role"),
        statement=card.text("statement"),
        permitted_uses=tuple(line for line in (card.text("permitted_uses") or "").splitlines() if line.strip()),
        dissent=card.text("dissent"),
        fingerprints=returned.header.fingerprints,
        **needed,
    )
