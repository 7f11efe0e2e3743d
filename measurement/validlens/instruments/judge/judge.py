"""The judge: a language model that is asked each indicator's question about each item."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, Self

from pydantic import Field, model_validator
from typing_extensions import override

from validlens.errors import InputError, counted
from validlens.instruments.backends import AnthropicModel, Reply, Request
from validlens.instruments.backends.asking import ask
from validlens.instruments.backends.local import ChatModel, as_backend
from validlens.instruments.base import Instrument, Provenance
from validlens.instruments.both_orders import A_FIRST, B_FIRST, turned_back
from validlens.instruments.guidelines import guidelines
from validlens.instruments.judge.declared import ReplyParser
from validlens.instruments.judge.elicitation import Elicitation, Question, Row, Scored, ScoredSet, Written
from validlens.instruments.judge.examples import Example, shown_examples
from validlens.instruments.judge.json_answers import InJson
from validlens.instruments.judge.prompt import PromptTemplate, show
from validlens.instruments.local.engine import LocalModel
from validlens.instruments.operationalization import Operationalization
from validlens.instruments.runtime import Runtime
from validlens.spec import Text
from validlens.tables.images import Image
from validlens.tables.items import Item, ItemTable, OneOrMore
from validlens.tables.observations import Form, Observation, Observations
from validlens.tables.pairs import swapped
from validlens.tables.part_cells import REPLY_A
from validlens.tables.parts import hides_its_prompt, parts_of

_LONG_REPLY, _LOCAL_RATIONALE, _LOCAL_ANSWER = 1024, 256, 16
_HALF_PRECISION_ERROR = 0.04  # The most that bfloat16 has been seen to move a probability.


def _default_temperature(fields: dict[str, Any]) -> float | None:
    # Anthropic's newer models take no temperature.
    return None if isinstance(fields.get("model"), AnthropicModel) else 0.0


class Judge(Instrument):
    """A language model that labels items by the operationalization's guidelines.

    It is asked about a pair in both orders.

    Attributes:
        model: A `LocalModel`, an `OpenAIModel`, an `AnthropicModel` or your own `Backend`.
        forms: What to ask for besides the forced choice or number, which is always asked: `probs` for each option's
            probability, `set` for all the reasonable options. A local model without a rationale gives `probs` anyway.
        rationale: The judge gives its reasons before its answer. Probabilities are still asked for without them.
        repeats: How often each question is asked.
        temperature: 0 for the likeliest answer; None for the server's default, which is the default for Anthropic.
        max_tokens: The longest reply, hidden reasoning included. None suits the model and the task.
        min_mass: Probabilities are missing where the options hold less than this share between them.
        template: The wording around the guidelines, the item and the question.
        guidelines: Replaces the operationalization's guidelines, as in a trial of other wording.
        question: What to ask, for a judge with a `scale` of its own.
        reverse_options: The instruction offers the options in the opposite order.
        seed: Seeds a local model's sampling.
        structured: The server is given a JSON schema, which allows only the scale's answers.
        together: One call answers every indicator, in JSON. `reliability.OneCall` checks that this changes nothing.
        parser: Reads replies in your own format: a regular expression whose one group holds the answer, or a function
            from a reply to its answer or None. Changing it reads the cached replies again, with no call.
        examples: Labelled texts to show after the guidelines, each with a `text`, any `prompt`, and an `answer`.

    Example:
        Declaring a judge calls no model and needs no key:

        >>> import validlens as vl
        >>> judge = vl.Judge(name="judge", model=vl.OpenAIModel(id="gpt-4.1-2025-04-14"), rationale=True)
        >>> judge.provenance().models
        ('gpt-4.1-2025-04-14',)
    """

    runs_model: ClassVar[bool] = True

    model: ChatModel
    forms: Annotated[tuple[Literal["choice", "probs", "set"], ...], OneOrMore] = ("choice",)
    rationale: bool = False
    repeats: int = Field(default=1, ge=1)
    temperature: float | None = Field(default_factory=_default_temperature, ge=0)
    max_tokens: int | None = Field(default=None, ge=1)
    min_mass: float = Field(default=0.1, ge=0, le=1)
    template: PromptTemplate = PromptTemplate()
    guidelines: Text | None = None
    question: Text | None = None
    reverse_options: bool = False
    seed: int = 0
    structured: bool = False
    together: bool = False
    parser: ReplyParser | None = None
    examples: tuple[Example, ...] = ()

    @model_validator(mode="after")
    def _has_one_question(self) -> Self:
        if self.scale is not None and self.question is None:
            raise ValueError("A judge with a scale of its own needs a question too. Give it question=.")
        if self.scale is None and self.question is not None:
            raise ValueError("question= is for a judge with a scale of its own. Otherwise, set it on the Indicator.")
        if (self.rationale or "set" in self.forms) and not self.template.shows("instruction"):
            raise ValueError("The template needs {{ instruction }}, which is what asks for a rationale or a set.")
        if self.examples and not self.template.shows("guidelines"):
            raise ValueError("The template needs {{ guidelines }}, which is where examples are shown.")
        return self

    @model_validator(mode="after")
    def _has_one_format(self) -> Self:
        in_json = self.structured or self.together
        if in_json and isinstance(self.model, LocalModel):
            raise ValueError(
                "structured= and together= are for servers. A local model scores the allowed answers, and reads an "
                "item once for all its questions."
            )
        if in_json and self.parser is not None:
            raise ValueError("structured= and together= ask for JSON, which needs no parser=. Leave out one of them.")
        if in_json and not self.template.shows("instruction"):
            raise ValueError("The template needs {{ instruction }}, which is what asks for JSON.")
        return self

    @override
    def provenance(self) -> Provenance:
        return Provenance(kind="model", method="an AI program that read each text", models=(self.model.id,))

    @override
    def observe(self, items: ItemTable, plan: Operationalization, runtime: Runtime) -> Observations:
        ways = list(self._elicitations(plan))
        if isinstance(self.model, LocalModel) and not all(isinstance(way, Written) for way in ways):
            self.model.open(runtime).expect_direct_answers()
        backend = as_backend(self.model)
        shown = {(item.id, order): _Shown.of(each) for item in items for order, each in self._orders(item)}
        if not backend.takes_images and (pictured := [id_ for (id_, _), each in shown.items() if each.images]):
            raise InputError(
                f"Item {pictured[0]!r} has an image, which {self.model.id!r} cannot be shown. Give {self.name!r} an "
                "OpenAIModel or an AnthropicModel that reads images."
            )
        asked = [
            (item, order, way, repeat, each.requests(way, repeat))
            for (item, order), each in shown.items()
            for way in ways
            for repeat in range(self.repeats)
        ]
        replies = ask(backend, [each for *_, calls in asked for each in calls], runtime, task=self.name)
        remaining = iter(replies)
        rows = [
            Observation(
                item, way.question.indicator, row.form, row.value, row.option, row.missing, order, repeat, row.note
            )
            for item, order, way, repeat, calls in asked
            for row in _rows(way, shown[item, order], calls, list(islice(remaining, len(calls))))
        ]
        rows = [turned_back(row) if row.rater == B_FIRST else row for row in rows]
        details = self._details(replies, runtime)
        if hidden := [item.id for item in items if hides_its_prompt(item)]:
            note = (
                f"{self.name!r} was not shown the prompt of {counted(len(hidden), 'item')}, since a conversation in "
                "plain text that is judged as a whole is shown alone. Make the prompt its first turn."
            )
            details["notes"] = [*details.get("notes", ()), note]
        return Observations.of(self.name, rows, details=details)

    @override
    def rehearse(self, items: ItemTable, plan: Operationalization, runtime: Runtime) -> None:
        if runtime.dry_run:  # With it, the requests are counted and none is sent.
            self.observe(items, plan, runtime)

    def _orders(self, item: Item) -> list[tuple[str, Item]]:
        """Return each way in which an item is shown, with the rater that it counts as. A pair has two."""
        if self.scale is None and REPLY_A in item.columns:
            return [(A_FIRST, item), (B_FIRST, swapped(item))]
        return [("", item)]

    def _elicitations(self, plan: Operationalization) -> Iterator[Elicitation]:
        questions = list(self._questions(plan))
        # A local model scores the options, unless there is something to read in what it writes.
        local = isinstance(self.model, LocalModel)
        scores = local and not self.rationale and self.parser is None
        plain = not (self.rationale or self.structured or self.together or self.parser)
        for question in questions:
            asked = questions if self.together else [question]
            if not question.options:
                if set(self.forms) - {"choice"}:
                    raise InputError(
                        f"{question.indicator!r} is a number, so {self.name!r} has no options for 'probs' or 'set'. "
                        "Use repeats with a temperature for its spread, or an Ordinal scale."
                    )
                yield self._written(question, "score", asked)
            elif scores:
                yield Scored(question, "choice", "probs")
            elif plain and "probs" in self.forms:
                yield Written(question, "choice", "probs", rationale=False)
            else:
                yield self._written(question, "choice", asked)
                if "probs" in self.forms:
                    yield Scored(question, "probs") if local else Written(question, "probs", rationale=False)
            if "set" in self.forms:
                yield ScoredSet(question, "set") if scores else self._written(question, "set", asked)

    def _written(self, question: Question, form: Form, asked: Sequence[Question]) -> Written:
        if self.structured or len(asked) > 1:
            return InJson(question, form, asked=asked, rationale=self.rationale, enforced=self.structured)
        return Written(question, form, rationale=self.rationale, declared=self.parser)

    def _questions(self, plan: Operationalization) -> Iterator[Question]:
        scales = self.scales(plan)
        if len(scales) > 1 and not self.template.shows("question"):
            raise InputError(f"The template of {self.name!r} needs {{{{ question }}}}, to tell the indicators apart.")
        longest = _LONG_REPLY
        if isinstance(self.model, LocalModel):
            longest = _LOCAL_RATIONALE if self.rationale or self.parser else _LOCAL_ANSWER
        questions = {indicator: self.question or plan.question(indicator) for indicator in scales}
        examples = shown_examples(self.examples, scales, questions)
        for indicator, scale in scales.items():
            yield Question(
                indicator=indicator,
                scale=scale,
                text=questions[indicator],
                guidelines=(self.guidelines or self.question or guidelines(plan)) + examples,
                template=self.template,
                reverse_options=self.reverse_options,
                temperature=self.temperature,
                max_tokens=self.max_tokens or longest,
                min_mass=self.min_mass,
                seed=self.seed,
            )

    def _details(self, replies: Sequence[Reply], runtime: Runtime) -> dict[str, Any]:
        if not isinstance(self.model, LocalModel):
            return {"model": self.model.id, "versions": sorted({reply.model for reply in replies} - {""})}
        details: dict[str, Any] = {"model": self.model.id, "revision": self.model.open(runtime).model.revision}
        notes = []
        if self.repeats > 1 and not self.temperature:
            notes.append(f"{self.name!r} runs locally without a temperature, so its repeats cannot differ.")
        if self.model.dtype != "float32" and any(map(_is_close_call, replies)):
            notes.append(
                f"{self.name!r} ran in {self.model.dtype}, and gave answers so close that float32 could change them. "
                "If a verdict is narrow, confirm it in float32."
            )
        return {**details, "notes": notes} if notes else details


def _is_close_call(reply: Reply) -> bool:
    ranked = sorted(reply.probabilities, reverse=True)
    return len(ranked) > 1 and ranked[0] - ranked[1] < 2 * _HALF_PRECISION_ERROR


class _Shown(NamedTuple):
    """An item as the judge is to see it, with any kinds of content in it that no judge can be sent."""

    text: str | None
    images: tuple[Image, ...]
    unreadable: list[str]

    @classmethod
    def of(cls, item: Item) -> "_Shown":
        parts = parts_of(item)
        images = tuple(part.image for part in parts if part.image)
        return cls(show(parts), images, [part.text for part in parts if part.kind == "unreadable"])

    def requests(self, way: Elicitation, repeat: int) -> list[Request]:
        if self.text is None or self.unreadable:
            return []
        return [request._replace(images=self.images) for request in way.requests(self.text, repeat)]


def _rows(way: Elicitation, shown: _Shown, requests: Sequence[Request], replies: Sequence[Reply]) -> list[Row]:
    if shown.unreadable:
        return way.missing("error", f"The item has content that the judge cannot be shown: {shown.unreadable[0]}.")
    if not requests:
        return way.missing("empty", "The item has no text.")
    for reply in replies:
        if reply.failure:
            return way.missing(reply.failure, reply.note)
    return way.read(requests, replies)
