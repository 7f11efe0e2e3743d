"""Finds the answer in what a judge wrote, or says why there is none. It never guesses."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from validlens.errors import InputError

_PLAIN = str.maketrans({"_": " ", "\t": " ", "−": "-", "“": '"', "”": '"', "‘": "'", "’": "'"} | dict.fromkeys("*`\r"))
_REASONING = re.compile(
    r"\A.*</(?:think|thinking|reasoning|thought)>|<(?:think|thinking|reasoning|thought)>.*\Z|<\|[^|]*\|>|</s>", re.S
)
_NUMBER = r"[-+]?(?:[1-9]\d{0,2}(?:,\d{3})+|\d+|(?=\.\d))(?:\.\d+)?"
_OPEN = r"""[ "'\[({<$]*"""
_CLOSE = r"""[ "'\])}>$]*"""
_ASIDE = r"\s*+\(|(?:\s*+[–—]|(?<= )- )(?! *\d)"
_TOP_OF_SCALE = r"[ ,;(–—-]++(?:out of|on a scale (?:of|from) \d++ ?(?:to|[-–])) ?"
_WHOLE = r"(?!\.?\d)"
_BULLET = r"(?:[-•#]++ ++)?"
_SENTENCE = r"(?:^|(?<=[.!] ))"
_AFTERTHOUGHT = r"(?:(?:actually|wait|so|therefore|thus|overall),? )*"
_FIELDS = ("answer", "answers", "label", "labels", "verdict", "rating", "score", "choice", "judgement", "judgment")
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
        start: Where the first of them begins in the normalised reply.
    """

    values: tuple[str, ...]
    start: int


class NoAnswer(NamedTuple):
    """Why a reply cannot be read, with a sentence that explains it."""

    reason: Literal["refused", "abstained", "unparseable"]
    note: str


def normalize(text: str) -> str:
    """Return text without letter case, emphasis or invisible characters. Its parts can be normalised separately."""
    if not text.isascii():
        text = "".join(char for char in unicodedata.normalize("NFKC", text) if unicodedata.category(char) != "Cf")
    return text.casefold().translate(_PLAIN)


class Parser:
    """Reads replies to one question.

    An answer is a field ("Answer: yes", or the same in JSON or tags), a sentence that is only a label, or a label
    that opens the reply. Reasoning blocks and quotations are passed over. A "final answer" overrides those
    before it; otherwise all the answers in a reply must agree.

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
        self._fields = {*_FIELDS, "final answer", " ".join(normalize(field).split())}
        words = "|".join(re.escape(label).replace(r"\ ", "[ -]+") for label in sorted(self._labels, key=len)[::-1])
        # A label stands alone: not inside a word, a decimal number or a range.
        self._value = re.compile(rf"(?:{words or _NUMBER})(?![\w'][a-z]|\w|[.-]\w)")
        self._numeric = labels is None or all(re.fullmatch(_NUMBER, label) for label in self._labels)
        if labels is not None and self._numeric:
            top = max(float(label) for label in self._labels)
        self._out_of = None if top is None else re.compile(rf" ?(?:/|out of) ?{top:g}{_WHOLE}")
        one = self._value.pattern + (f"(?:{self._out_of.pattern})?" if self._out_of else "")
        if self._numeric:  # "4 (out of 5)" is no answer on a scale up to 10.
            one += rf"(?!{_TOP_OF_SCALE}{'' if top is None else f'(?!{top:g}{_WHOLE})'}\d)"
        joint = rf"{_CLOSE}(?:[,;/|&]|\n *(?:•|-(?!\d))|\band\b|\bor\b)+(?: (?:and|or)\b)?\s*+{_OPEN}"
        # In a list, a comma that leads to no label leads to an answer that is not allowed.
        comma = "" if several else r"|[,;](?! ?\d)"
        end = rf"{_CLOSE}(?:$|[.!:](?!\d){comma}|</|{_ASIDE}|(?<= )(?:because|since|as)\b)"
        # Atomic groups and possessive runs keep a reply that repeats itself from taking exponential time.
        values = rf"{_OPEN}(?P<values>{one}(?>{joint}{one})*)"
        names = "|".join(map(re.escape, self._fields))
        marker = (
            rf"(?:{_SENTENCE}|(?<=[{{,] )(?=\")|(?<=[{{,])(?=\")){_OPEN}{_BULLET}{_AFTERTHOUGHT}(?:the |my )?"
            rf"(?P<final>final )?(?:{names})(?:[\"']? ?[:=]|(?P<prose> is\b):?| *$)|<answer>|\\boxed(?:{{\\text)?"
        )
        self._marker = re.compile(marker, re.M)
        self._after_marker = re.compile(rf"\s*+{_BULLET}{_OPEN}\s*+{values}{end}", re.M)
        self._sentence = re.compile(rf"{_SENTENCE}{_BULLET}{_AFTERTHOUGHT}{values}{_CLOSE}(?:[.!]* *$|[.!] )", re.M)
        # "1. The reply ..." opens a list, so a number must have its line to itself, or a dash or bracket after it.
        alone = rf"{_CLOSE}(?:\.? *$|{_ASIDE})"
        self._opening = re.compile(rf"\s*+{_BULLET}{values}{alone if self._numeric else end}", re.M)
        if self._numeric:
            self._sentence = re.compile(rf"^{_BULLET}{values}{_CLOSE}\.? *$", re.M)

    def _label_at(self, text: str) -> str | None:
        """Return the label that some normalised text spells, if it spells one."""
        return self._labels.get(" ".join(text.split())) or self._labels.get(re.sub(r"[ -]+", " ", text))

    def parse(self, reply: str) -> Answer | NoAnswer:
        """Return a reply's answer."""
        text = _blank(_REASONING, normalize(reply))
        if not text.strip():
            return NoAnswer("unparseable", "The reply holds no answer.")
        if _REFUSAL.match(re.sub(r"\A\W*(?:(?:no|sorry|unfortunately)\W+(?:but )?)?", "", text)):
            return NoAnswer("refused", "The judge declined to answer.")
        found = self._in_json(text)
        if found is None:
            found = self._in_prose(_without_quotations(text))
        answers = [answer for answer in found if isinstance(answer, Answer)]
        if not answers:
            doubt = " ".join(map(str, found)) or text
            if not found and _REFUSAL.search(text):
                return NoAnswer("refused", "The judge declined to answer.")
            if len(doubt.split()) <= 12 and _ABSTENTION.search(doubt):
                return NoAnswer("abstained", "The judge said that it could not tell.")
            return NoAnswer("unparseable", "The reply gives none of the answers allowed.")
        if len(answers) < len(found) or len({frozenset(answer.values) for answer in answers}) > 1:
            return NoAnswer("unparseable", "The reply gives answers that contradict each other.")
        answer = min(answers, key=lambda answer: answer.start)
        if len(answer.values) > 1 and not self._several:
            return NoAnswer("unparseable", "The reply gives more than one answer.")
        return answer

    def _in_json(self, text: str) -> list[Answer | str] | None:
        """Return what each answer field of a JSON object holds, or None if the reply is no such object."""
        try:
            pairs = json.loads(text.strip().removeprefix("json"), object_pairs_hook=tuple)
        except (ValueError, RecursionError):
            return None
        if not isinstance(pairs, tuple):
            return None
        found: list[Answer | str] = []
        for name, value in pairs:
            if name.strip() in self._fields:
                said = normalize(json.dumps(value, ensure_ascii=False))
                match = self._after_marker.match(said)
                place = re.search(rf'"{re.escape(name)}"\s*:[\s"\[]*', text)
                found.append(self._answer(match)._replace(start=place.end() if place else 0) if match else said)
        return found

    def _in_prose(self, text: str) -> list[Answer | str]:
        """Return each answer in a reply, and the rest of the line for each answer field that holds something else."""
        fields: list[Answer | str] = []
        remarks: list[Answer | str] = []
        final = None
        for marker in self._marker.finditer(text):
            match = self._after_marker.match(text, marker.end())
            # "The answer is ..." may be about the item, so it counts only where no field does.
            if match or ("answer" in marker[0] and not marker["prose"]):
                said = self._answer(match) if match else text[marker.end() :].strip().partition("\n")[0]
                if marker["final"] and not marker["prose"] and final is None:
                    final, fields, remarks = marker.end(), [], []
                if match or not self._is_heading(marker):
                    (remarks if marker["prose"] else fields).append(said)
        fields = fields or remarks
        bare = map(self._answer, self._bare(text, has_field=bool(fields)))
        return [*fields, *(answer for answer in bare if answer.start >= (final or 0))]

    def _is_heading(self, marker: re.Match[str]) -> bool:
        """Return whether a field holds only another field, as "Final answer" does above "Answer: yes"."""
        following = self._marker.search(marker.string, marker.end())
        return following is not None and not re.search(r"\w", marker.string[marker.end() : following.start()])

    def _bare(self, text: str, *, has_field: bool) -> Iterator[re.Match[str]]:
        opening = self._opening.match(text)
        if opening:
            yield opening
        if not (has_field and self._numeric):
            yield from self._sentence.finditer(text, opening.end("values") if opening else 0)

    def _answer(self, match: re.Match[str]) -> Answer:
        named = match["values"]
        if self._out_of:
            named = self._out_of.sub(" ", named)
        spelled = self._value.findall(named)
        values = [self._label_at(value) or value.replace(",", "") for value in spelled]
        # "5/5" on a scale up to 10, and "3,3", are not one number said twice.
        keep_repeats = self._numeric and not self._several
        return Answer(tuple(values if keep_repeats else dict.fromkeys(values)), match.start("values"))


def _spellings(labels: Sequence[str]) -> dict[str, str]:
    """Return each label under its normalised spelling, with the other spellings that can only mean it."""
    spellings: dict[str, str] = {}
    for label in labels:
        spelling = " ".join(normalize(label).split())
        if not spelling or spelling in spellings:
            raise InputError(
                f"A judge cannot be asked for the label {label!r}: without case and emphasis, it is empty or the same "
                "as another. Rename it."
            )
        spellings[spelling] = label
    if spellings.keys() == {"yes", "no"}:
        return spellings | {"true": spellings["yes"], "false": spellings["no"]}
    return {f"{spelling}.0": label for spelling, label in spellings.items() if spelling.isdigit()} | spellings


def _blank(pattern: re.Pattern[str], text: str) -> str:
    """Return text with each match overwritten by line breaks, so that the rest keeps its position."""
    return pattern.sub(lambda match: "\n" * len(match[0]), text)


def _without_quotations(text: str) -> str:
    """Overwrite what the judge quotes from the item, which may hold an answer of its own."""
    if re.fullmatch(r'\s*"[^"]*"\s*', text):
        return text
    return re.sub(
        r'^ *>.*$|"[^"\n]*"',
        lambda match: "~" * len(match[0]) if re.search(r"\A *>|\w[.!:] \S", match[0]) else match[0],
        text,
        flags=re.M,
    )
