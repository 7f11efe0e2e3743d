"""Finds the answer in what a judge wrote, or says why there is none. It never guesses."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any, Literal, NamedTuple

from validlens.errors import InputError
from validlens.instruments.judge.passages import (
    QUOTED,
    JsonObject,
    json_objects,
    overwritten,
    without_quotations,
    without_reasoning,
)

_PLAIN = str.maketrans(
    {"_": " ", "\t": " ", "−": "-", "。": ". ", "‘": "'", "’": "'", "*": "", "\r": ""} | dict.fromkeys("“”„«»「」", '"')
)
_NUMBER = r"[-+]?(?:[1-9]\d{0,2}(?:,\d{3})+|\d+|(?=\.\d))(?:\.\d+)?"
_LESS_THAN = r"<(?![^<>\n]{1,20}>)[ .-]?\d"
_OPEN = rf"""(?:(?!{_LESS_THAN})[ "'`\[({{<$])*"""
_CLOSE = r"""[ "'`\])}>$]*"""
_ASIDE = r" *+\(|(?: *+[–—]|(?<= )- )(?! *\d)"
_TOP_OF_SCALE = r"[ ,;(–—-]++(?:out of|on a scale (?:of|from) \d++ ?(?:to|[-–])) ?"
_WHOLE = r"(?!\.?\d)"
_BULLET = r"(?:[-•#]++ ++)?"
_SENTENCE = rf"(?:^|(?<=[.!] )) *+{_BULLET}(?:(?:actually|wait|but|so|therefore|thus|overall),? )*"

_FIELDS = (
    *("answer", "answers", "label", "labels", "verdict", "rating", "score", "choice", "judgement", "judgment"),
    *(
        "grade",
        "winner",
        "respuesta",
        "resposta",
        "réponse",
        "antwort",
        "ответ",
        "答案",
        "回答",
        "评分",
        "답변",
        "점수",
    ),
)
_YES = ("true", "sí", "sim", "oui", "ja", "да", "是", "はい", "예")
_NO = ("false", "não", "non", "nein", "нет", "否", "いいえ", "아니요")

_ONLY_MARKS = re.compile(rf"[^\w{QUOTED}]*")
_REST_OF_A_SENTENCE = re.compile(rf"[^\n.!?]*+(?:</[\w ]+>|[^\w{QUOTED}])*+")
_OWN_LEAD_IN = re.compile(r"\W*here(?: it is|(?: is|'s) my \w+):", re.I)
_PLAIN_REMARK = re.compile(r"(?!.*\b(?:i|we|me|you|but|yet|although|though|however|if|or|wait)\b)[\w ,'-]+[.!]?\s*")
"""The rest of a one-sentence reply such as "Yes, clearly rude.", which hedges nothing and is not the judge chatting."""
_RETRACTION = re.compile(r"\b(?:no,? wait|wait,? no|scratch that|just kidding|on second thoughts?|on reflection)\b")
_REFUSAL = re.compile(
    r"\b(?:i|we)(?: am|'m| are|'re)? (?:really |just )?(?:can ?not|can't|won't|will not|unable to|not able to|must "
    r"decline|refuse)\b(?! (?:tell|say|determine|decide|be sure|see|find))|\bi(?:'m| am) sorry\b|\bi apologi[sz]e\b"
)
_ABSTENTION = re.compile(
    r"\b(?:not sure|unsure|unclear|uncertain|unknown|maybe|n/a|not applicable|none|don't know|"
    r"(?:can ?not|can't|unable to|impossible to) (?:tell|say|determine|decide|be determined))\b"
)


class Answer(NamedTuple):
    """What a reply says.

    Attributes:
        values: The distinct labels named, or else the one number.
        start: Where the first of them begins, if the reply was given already normalised.
    """

    values: tuple[str, ...]
    start: int


class NoAnswer(NamedTuple):
    """Why a reply cannot be read, with a sentence that explains it."""

    reason: Literal["refused", "abstained", "unparseable"]
    note: str


class _Statement(NamedTuple):
    """A place that gives an answer, or holds other words where one belongs.

    One that is not `decisive` is never taken for the judge's answer, but can contradict it.
    """

    said: Answer | str
    decisive: bool


def normalize(text: str) -> str:
    """Return text without letter case, emphasis or invisible characters. Its parts can be normalised separately."""
    if not text.isascii():
        text = "".join(char for char in unicodedata.normalize("NFKC", text) if unicodedata.category(char) != "Cf")
    return text.casefold().translate(_PLAIN)


class Parser:
    """Reads replies to one question.

    An answer is a field ("Answer: yes", also in JSON), a tag ("[[8]]") or a label that is a sentence of its own. It
    must open or close the reply, and every other answer in the reply must agree with it. Reasoning blocks and
    quotations are passed over.

    Args:
        labels: The answers allowed. None for a number.
        several: Whether an answer may name more than one label.
        field: One more name under which the answer may be given, such as the indicator's.
        top: The top of a numeric scale, so that "4/5" can be read as 4.
    """

    def __init__(
        self, labels: Sequence[str] | None, *, several: bool = False, field: str = "answer", top: float | None = None
    ) -> None:
        self._several = several
        self._labels = {} if labels is None else _spellings(labels)
        self._fields = {*_FIELDS, "final answer", _spelling(field)}
        self._numeric = all(re.fullmatch(_NUMBER, label) for label in self._labels)
        # Numbers and letters also count the points of a list, and answer the problem that an item sets.
        self._terse = self._numeric or any(re.fullmatch(r"[a-z]|\d+", label) for label in self._labels)
        if labels is not None and self._numeric:
            top = max(float(label) for label in self._labels)

        words = "|".join(re.escape(label).replace(r"\ ", "[ -]+") for label in sorted(self._labels, key=len)[::-1])
        # A label stands alone: not inside a word, a decimal number or a range.
        self._value = re.compile(rf"(?:{words or _NUMBER})(?![\w'][a-z]|\w|[.-]\w)")
        self._out_of = None if top is None else re.compile(rf" ?(?:/|out of) ?{top:g}{_WHOLE}")
        one = self._value.pattern + (f"(?:{self._out_of.pattern})?" if self._out_of else "")
        if self._numeric:  # "4 (out of 5)" is no answer on a scale up to 10.
            one += rf"(?!{_TOP_OF_SCALE}{'' if top is None else f'(?!{top:g}{_WHOLE})'}\d)"
        joint = rf"{_CLOSE}(?:[,;/|&]|\n *(?:•|-(?!\d))|\band\b|\bor\b)+(?: (?:and|or)\b)?\s*+{_OPEN}"
        # Atomic groups and possessive runs keep a reply that repeats itself from taking exponential time.
        values = rf"{_OPEN}(?P<values>{one}(?>{joint}{one})*)"
        # "Yes, it declines" answers the question. "Yes, I can help" does not, nor "True, it is curt, but".
        concession = r"(?<=true),[^.\n]*\b(?:but|yet)\b"
        reason = rf"(?:(?<= )|[,;] )(?:because|since|as)\b|(?!{concession})[,;] (?:the|it|this)\b"
        in_a_sentence = rf"{values}{_CLOSE}(?:$|[.!](?!\d|(?<=no\.) \d)|</|{_ASIDE}|{reason})"
        on_its_line = rf"{values}{_CLOSE}(?:\.? *$|</|(?:{_ASIDE}).*\s*\Z)" if self._terse else in_a_sentence

        names = "|".join(map(re.escape, self._fields))
        self._marker = re.compile(
            rf"{_SENTENCE}{_OPEN}(?:the |my )?(?:final |overall )?(?:{names})(?:\]? ?[:=]|(?P<prose> is\b):?| *$)"
            rf"|<(?:{names})>|\[result\]|(?P<bracket>\[\[|\\boxed(?:{{\\text)?)",
            re.M,
        )
        self._only_values = re.compile(rf"\s*+{values}{_CLOSE}\.?{_CLOSE}\s*")
        self._quoted_label = re.compile(rf"[\"'`]{one}\.?[\"'`]")
        self._in_brackets = re.compile(rf"{values} *[\]}}]")
        self._beside_marker = re.compile(in_a_sentence, re.M)
        self._below_marker = re.compile(rf" *\n\s*+{_BULLET}{on_its_line}", re.M)
        self._bare = re.compile((rf"^ *+{_BULLET}" if self._terse else _SENTENCE) + on_its_line, re.M)
        self._first_word = re.compile(rf"\s*+{values}{_CLOSE}, ")
        self._any_label = re.compile(rf"\b{self._value.pattern}")
        self._unknown_field = re.compile(rf":{values}{_CLOSE}\.?\s*\Z")

    def parse(self, reply: str) -> Answer | NoAnswer:
        """Return a reply's answer."""
        own = without_reasoning(reply)
        text = normalize(own)
        if not text.strip():
            return NoAnswer("unparseable", "The reply holds no answer outside its reasoning.")
        if _REFUSAL.match(re.sub(r"\A\W*(?:(?:no|sorry|unfortunately)\W+(?:but )?)?", "", text)):
            return NoAnswer("refused", "The judge declined to answer.")
        found: list[_Statement] = []
        for each in list(json_objects(own)):
            found += self._in_json(own, each)
            own = overwritten(own, each.start, each.end, QUOTED)
        prose = without_quotations(normalize(own), keep=self._quoted_label)
        found += self._in_prose(prose)

        answers = [said for said, _ in found if isinstance(said, Answer)]
        if not answers:
            return _why_none(text, [said for said, _ in found if isinstance(said, str)])
        if len(answers) < len(found) or len({frozenset(answer.values) for answer in answers}) > 1:
            return NoAnswer("unparseable", "The reply gives answers that contradict each other.")
        if _RETRACTION.search(prose, max(answer.start for answer in answers)):
            return NoAnswer("unparseable", "The reply takes its answer back.")
        if not any(statement.decisive for statement in found):
            return NoAnswer("unparseable", "The reply neither opens nor closes with an answer that is clearly its own.")
        return self._allowed(min(answers, key=lambda answer: answer.start))

    def label(self, value: object) -> Answer | NoAnswer:
        """Return the answer in a value that must be nothing else, such as a JSON field's. A list is several labels."""
        text = normalize(", ".join(map(str, value)) if isinstance(value, list) else str(value))
        if value is not None and (match := self._only_values.fullmatch(text)):
            return self._allowed(self._answer(match))
        return _why_none(text, []) if value is not None else NoAnswer("unparseable", "The reply gives no answer.")

    def is_whole(self, reply: str) -> bool:
        """Return whether a reply is one label, which no further word or digit could have turned into another."""
        said = _spelling(reply)
        return not self._several and [label for label in self._labels if _continues(label, said)] == [said]

    def _allowed(self, answer: Answer) -> Answer | NoAnswer:
        if len(answer.values) > 1 and not self._several:
            return NoAnswer("unparseable", "The reply gives more than one answer.")
        return answer

    def _in_json(self, text: str, found: JsonObject) -> Iterator[_Statement]:
        """Yield what each answer field of an object holds. Fields of the objects inside it are about its parts."""
        decisive = _opens(text, found.start) or _is_last(text, found)
        for name, value in found.pairs:
            if _spelling(name) in self._fields:
                said = normalize(json.dumps(value, ensure_ascii=False))
                place = re.compile(rf'"{re.escape(name)}"\s*:[\s"\[]*').search(text, found.start)
                if match := self._only_values.fullmatch(said):
                    yield _Statement(self._answer(match)._replace(start=place.end() if place else 0), decisive)
                else:
                    yield _Statement(said, decisive)

    def _in_prose(self, text: str) -> list[_Statement]:
        fields, remarks = self._marked(text)
        bare = []
        for match in self._bare.finditer(text):
            is_last = bool(_ONLY_MARKS.fullmatch(text, match.end("values"))) and _closes(text, *match.span())
            # Beside a field, a last line may be that field's value, so the field decides.
            bare.append(_Statement(self._answer(match), _opens(text, match.start()) or (is_last and not fields)))
        if not self._several and (first := self._first_word.match(text)):
            rest = text[first.end() :]
            is_plain = not self._terse and _PLAIN_REMARK.fullmatch(rest) and not self._any_label.search(rest)
            bare.append(_Statement(self._answer(first), decisive=bool(is_plain)))
        if last := self._unknown_field.search(text):
            remarks.append(_Statement(self._answer(last), decisive=False))
        if fields and self._terse:  # Beside "Score: 1", "The answer is 5" and "Tone: 4" are about something else.
            return [*fields, *bare]
        return [*fields, *remarks, *bare]

    def _marked(self, text: str) -> tuple[list[_Statement], list[_Statement]]:
        """Return what the fields and tags hold, and what sentences such as "The answer is yes" say."""
        fields: list[_Statement] = []
        remarks: list[_Statement] = []
        markers = list(self._marker.finditer(text))
        heading = None
        for marker, following in zip(markers, [*markers[1:], None], strict=False):
            start, heading = marker.start() if heading is None else heading, None
            if following and _ONLY_MARKS.fullmatch(text, marker.end(), following.start()):
                heading = start  # As "Rating:" is in "Rating: [[8]]".
                continue
            after = [self._in_brackets] if marker["bracket"] else [self._beside_marker, self._below_marker]
            match = next(filter(None, (pattern.match(text, marker.end()) for pattern in after)), None)
            if match is None:
                if not marker["prose"]:
                    fields.append(_Statement(text[marker.end() :].strip().partition("\n")[0], decisive=False))
                continue
            opens, closes = _opens(text, start), _closes(text, start, match.end("values"))
            if not marker["prose"]:
                fields.append(_Statement(self._answer(match), opens or closes))
            else:
                may_be_the_item_s = self._terse and "answer" in marker[0] and not opens
                remarks.append(_Statement(self._answer(match), closes and not may_be_the_item_s))
        return fields, remarks

    def _answer(self, match: re.Match[str]) -> Answer:
        named = match["values"]
        if self._out_of:
            named = self._out_of.sub(" ", named)
        values = [self._label_at(value) or value.replace(",", "") for value in self._value.findall(named)]
        # "5/5" on a scale up to 10, and "3,3", are not one number said twice.
        keep_repeats = self._numeric and not self._several
        return Answer(tuple(values if keep_repeats else dict.fromkeys(values)), match.start("values"))

    def _label_at(self, text: str) -> str | None:
        """Return the label that some normalised text spells, if it spells one."""
        return self._labels.get(" ".join(text.split())) or self._labels.get(re.sub(r"[ -]+", " ", text))


def json_field(reply: str, name: str) -> Any:
    """Return a field of the one JSON object that closes a reply, or a `NoAnswer`."""
    own = without_reasoning(reply)
    found = list(json_objects(own))
    if not found and _REFUSAL.search(normalize(own)):
        return NoAnswer("refused", "The judge declined to answer.")
    if len(found) != 1 or not _is_last(own, found[0]):
        return NoAnswer("unparseable", "The reply is not one JSON object.")
    values = [value for key, value in found[0].pairs if key == name]
    return values[0] if len(values) == 1 else NoAnswer("unparseable", f"The reply does not give {name!r} once.")


def _is_last(text: str, found: JsonObject) -> bool:
    return not text[found.end :].strip() and _closes(text, found.start, len(text))


def _opens(text: str, start: int) -> bool:
    return bool(_ONLY_MARKS.fullmatch(text, 0, start))


def _closes(text: str, start: int, end: int) -> bool:
    """Return whether a statement is in the last sentence, and is not led up to as a quotation or a reply would be."""
    if not _REST_OF_A_SENTENCE.fullmatch(text, end):
        return False
    lead_ins = (text[:place].rstrip(" \n*$") for place in (start, text.rfind("\n", 0, start) + 1))
    return not any(lead.endswith((":", "?")) and not _OWN_LEAD_IN.fullmatch(lead) for lead in lead_ins)


def _why_none(text: str, in_fields: list[str]) -> NoAnswer:
    if not in_fields and _REFUSAL.search(text):
        return NoAnswer("refused", "The judge declined to answer.")
    doubt = " ".join(in_fields) or text
    if len(doubt.split()) <= 12 and _ABSTENTION.search(doubt):
        return NoAnswer("abstained", "The judge said that it could not tell.")
    return NoAnswer("unparseable", "The reply gives none of the answers allowed.")


def _continues(label: str, begun: str) -> bool:
    return label.startswith(begun) and label != f"{begun}.0"


def _spelling(label: str) -> str:
    return " ".join(normalize(label).split())


def _spellings(labels: Sequence[str]) -> dict[str, str]:
    """Return each label under its normalised spelling, with the other spellings that can only mean it."""
    spellings: dict[str, str] = {}
    for label in labels:
        spelling = _spelling(label)
        if not spelling or spelling in spellings:
            raise InputError(
                f"A judge cannot be asked for the label {label!r}: without case and emphasis, it is empty or the same "
                "as another. Rename it."
            )
        spellings[spelling] = label
    if spellings.keys() == {"yes", "no"}:
        others = dict.fromkeys(_YES, spellings["yes"]) | dict.fromkeys(_NO, spellings["no"])
    else:
        others = {f"{spelling}.0": label for spelling, label in spellings.items() if spelling.isdigit()}
    return others | spellings
