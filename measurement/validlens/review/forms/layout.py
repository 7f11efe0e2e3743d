"""A form as plain text and questions, which the page and the spreadsheet each set in their own way."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import Literal

from validlens.reports.document import Document
from validlens.review.form_file import FormHeader, Key
from validlens.tables.images import Image


@dataclass(frozen=True)
class Question:
    """One thing to answer.

    Attributes:
        key: Identifies the answer in the returned file.
        label: The question.
        kind: `one` and `several` choose among the options; `tick` is yes or blank; the rest are typed.
        options: What each stored value is called.
        hint: Help under the question.
        folded: It is seldom needed, so a page keeps it closed until it is asked for.
        required: The form cannot be returned without it.
        required_if: The same, but only while the card's first choice is one of these.
        today: A page starts with today's date in it.
        earliest: The first date allowed.
        filled: What a workbook starts with.
    """

    key: Key
    label: str
    kind: Literal["one", "several", "tick", "line", "text", "number", "date"]
    options: Mapping[str, str] = field(default_factory=dict)
    hint: str = ""
    folded: bool = False
    required: bool = False
    required_if: Sequence[str] = ()
    today: bool = False
    earliest: date | None = None
    filled: str | None = None


@dataclass(frozen=True)
class Passage:
    """Something to read, with any caption and list.

    Attributes:
        quoted: It is a part of an item, or an example.
        judged: It is the part that the questions are about. The other parts are its context.
        code: It is a tool call or its result, and is set in a fixed width.
        image: The image to show. The text is then its name.
        paired: It is one reply of a pair, and stands beside the other where there is room.
    """

    text: str
    caption: str = ""
    quoted: bool = False
    points: Sequence[str] = ()
    judged: bool = False
    code: bool = False
    image: Image | None = None
    paired: bool = False


@dataclass(frozen=True)
class Card:
    """One subject and the questions about it.

    Attributes:
        fold: What opens the folded questions.
        counts: It is one of the tasks that progress is counted in.
    """

    title: str
    passages: Sequence[Passage] = ()
    questions: Sequence[Question] = ()
    fold: str = "Add a comment"
    counts: bool = False


@dataclass(frozen=True)
class Reminder:
    """What a page says beside its Download button, unless one question has been answered."""

    text: str
    unless: Key


@dataclass(frozen=True)
class Part:
    """A heading, what to do under it, and its cards.

    Attributes:
        link: Names a way back to it from anywhere on a page.
        reminder: Keeps it from being passed over on the way to the end.
        report: A part of a report, shown before the cards.
    """

    title: str
    advice: Sequence[str]
    cards: Sequence[Card]
    link: str = ""
    reminder: Reminder | None = None
    report: Document | None = None


@dataclass(frozen=True)
class Form:
    """A whole form."""

    header: FormHeader
    kicker: str
    title: str
    introduction: Sequence[str]
    parts: Sequence[Part]
    warning: str = ""
