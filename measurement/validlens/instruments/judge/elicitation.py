"""The ways of putting one question to a judge. Each makes an item's requests, and reads their replies as rows."""

import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from typing_extensions import override

from validlens.instruments.backends import Reply, Request
from validlens.instruments.backends.local import seed_of
from validlens.instruments.judge.declared import ReplyParser, extract
from validlens.instruments.judge.logprobs import label_probabilities
from validlens.instruments.judge.parsing import Answer, NoAnswer, Parser
from validlens.instruments.judge.prompt import PromptTemplate, instruction
from validlens.instruments.scales import Binary, Categorical, Preference, Scale
from validlens.tables.observations import Form, Reason

_YES_OR_NO = ("yes", "no")


class Row(NamedTuple):
    """An observation, without the item, the indicator and the repeat."""

    form: Form
    value: float | None = None
    option: str = ""
    missing: Reason | None = None
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class Question:
    """One indicator, with the judge's settings for asking about it."""

    indicator: str
    scale: Scale
    text: str
    guidelines: str
    template: PromptTemplate
    reverse_options: bool
    temperature: float | None
    max_tokens: int
    min_mass: float
    seed: int

    @cached_property
    def codes(self) -> dict[str, float]:
        """Each option's code, in the order in which they are offered. Empty for a number."""
        if not isinstance(self.scale, Categorical):
            return {}
        pairs = list(zip(self.scale.options, self.scale.codes.tolist(), strict=True))
        return dict(reversed(pairs) if isinstance(self.scale, Binary | Preference) != self.reverse_options else pairs)

    @cached_property
    def options(self) -> tuple[str, ...]:
        """The options, in the order in which they are offered."""
        return tuple(self.codes)

    def to_write(
        self, item: str, how: str, repeat: int, labels: tuple[str, ...] = (), *, asks: str | None = None
    ) -> Request:
        """Return a request for a written answer. `asks` takes the place of the question."""
        slots = {"guidelines": self.guidelines, "item": item, "question": asks or self.text, "instruction": how}
        return Request(self.template.fill(slots), self.max_tokens, self.temperature, labels, self.seed, repeat)

    def to_score(self, item: str, how: str, repeat: int, labels: tuple[str, ...]) -> Request:
        """Return a request for the probabilities of labels, with nothing written."""
        return self.to_write(item, how, repeat, labels)._replace(max_tokens=0, temperature=None)

    def too_little(self, probabilities: Sequence[float]) -> str | None:
        """Return a sentence if the labels hold too little of the probability to stand for the judge's answer."""
        mass = sum(probabilities)
        if mass > 0 and mass >= self.min_mass:
            return None
        return f"Only {mass:.1%} of the probability is on the answers allowed; min_mass is {self.min_mass:g}."

    def pick(self, probabilities: Sequence[float], request: Request) -> int:
        """Return the position of the likeliest label, or draw one if there is a temperature."""
        top = max(probabilities)
        if not self.temperature:
            return list(probabilities).index(top)
        weights = [(probability / top) ** (1 / self.temperature) for probability in probabilities]
        return random.Random(seed_of(request)).choices(range(len(weights)), weights)[0]

    def probs_rows(self, probabilities: Sequence[float]) -> list[Row]:
        """Return a row for each option's probability."""
        if note := self.too_little(probabilities):
            return [Row("probs", missing="unparseable", note=note)]
        return [Row("probs", value, option) for option, value in zip(self.options, probabilities, strict=True)]


class Elicitation(ABC):
    """Asks a question for one or more forms of answer."""

    def __init__(self, question: Question, *forms: Form) -> None:
        self.question = question
        self.forms = forms

    @abstractmethod
    def requests(self, item: str, repeat: int) -> list[Request]:
        """Return the calls to make about an item, which is given as the judge is to see it."""

    @abstractmethod
    def read(self, requests: Sequence[Request], replies: Sequence[Reply]) -> list[Row]:
        """Return the rows for the replies to those calls, none of which has failed."""

    def missing(self, reason: Reason, note: str) -> list[Row]:
        """Return the rows that stand for no answer."""
        return [Row(form, missing=reason, note=note) for form in self.forms]


class Written(Elicitation):
    """The judge writes its answer, and a server may report the probabilities of what it could have written."""

    def __init__(self, question: Question, *forms: Form, rationale: bool, declared: ReplyParser | None = None) -> None:
        super().__init__(question, *forms)
        self._declared = declared
        several = "set" in forms
        self._rationale = rationale
        self._how = instruction(question.options or str(question.scale), several=several, rationale=rationale)
        self._parser = Parser(
            question.options or None, several=several, field=question.indicator, top=question.scale.limits[1]
        )
        self._parsed: dict[str, Answer | NoAnswer] = {}

    @override
    def requests(self, item: str, repeat: int) -> list[Request]:
        return [self.question.to_write(item, self._how, repeat, self.question.options if "probs" in self.forms else ())]

    @override
    def read(self, requests: Sequence[Request], replies: Sequence[Reply]) -> list[Row]:
        (reply,) = replies
        if reply.text not in self._parsed:
            self._parsed[reply.text] = self.parse(reply.text)
        answer = self._parsed[reply.text]
        refused = isinstance(answer, NoAnswer) and answer.reason == "refused"
        if reply.cut_off and not refused and (self._rationale or not self._parser.is_whole(reply.text)):
            answer = NoAnswer("unparseable", f"The reply was cut off at max_tokens={self.question.max_tokens}.")
        if isinstance(answer, NoAnswer):
            return self.missing(answer.reason, f"{answer.note}\n{reply.text}".strip())
        return [row for form in self.forms for row in self._rows(form, answer, reply)]

    def parse(self, reply: str) -> Answer | NoAnswer:
        """Return the answer in what the judge wrote."""
        if self._declared is None:
            return self._parser.parse(reply)
        found = extract(self._declared, reply)
        if not isinstance(found, NoAnswer):
            return self._parser.label(found)
        usual = self._parser.parse(reply)
        return usual if isinstance(usual, NoAnswer) and usual.reason == "refused" else found

    def _rows(self, form: Form, answer: Answer, reply: Reply) -> list[Row]:
        question, (first, *_) = self.question, answer.values
        if form == "choice":
            return [Row(form, question.codes[first], first, note=reply.text)]
        if form == "set":
            return [Row(form, 1.0, option, note=reply.text) for option in answer.values]
        if form == "probs":
            found = label_probabilities(reply.logprobs, question.options, self._parser)
            if isinstance(found, NoAnswer):
                return [Row(form, missing=found.reason, note=found.note)]
            return question.probs_rows(found)
        if (number := question.scale.parse(float(first))) is None:
            return [Row(form, missing="unparseable", note=f"The answer is not {question.scale}.\n{reply.text}")]
        return [Row(form, number, note=reply.text)]


class Scored(Elicitation):
    """A local model gives the probability of each option as its next words, and writes nothing."""

    @override
    def requests(self, item: str, repeat: int) -> list[Request]:
        options = self.question.options
        return [self.question.to_score(item, instruction(options), repeat, options)]

    @override
    def read(self, requests: Sequence[Request], replies: Sequence[Reply]) -> list[Row]:
        question, probabilities = self.question, replies[0].probabilities
        if note := question.too_little(probabilities):
            return self.missing("unparseable", note)
        option = question.options[question.pick(probabilities, requests[0])]
        choice = [Row("choice", question.codes[option], option)] if "choice" in self.forms else []
        return choice + question.probs_rows(probabilities)


class ScoredSet(Elicitation):
    """A local model is asked of each option in turn whether it is reasonable."""

    @override
    def requests(self, item: str, repeat: int) -> list[Request]:
        how = 'Could a careful reader reasonably answer "{}"? ' + instruction(_YES_OR_NO)
        return [self.question.to_score(item, how.format(each), repeat, _YES_OR_NO) for each in self.question.options]

    @override
    def read(self, requests: Sequence[Request], replies: Sequence[Reply]) -> list[Row]:
        rows = []
        for option, request, reply in zip(self.question.options, requests, replies, strict=True):
            if note := self.question.too_little(reply.probabilities):
                return self.missing("unparseable", note)
            if _YES_OR_NO[self.question.pick(reply.probabilities, request)] == "yes":
                rows.append(Row("set", 1.0, option))
        return rows or self.missing("abstained", "The judge found none of the answers reasonable.")
