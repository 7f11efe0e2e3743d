"""Asks a judge for a JSON object, which answers one question or all of them, and which a schema can enforce."""

import json
from collections.abc import Sequence
from typing import Any

from typing_extensions import override

from validlens.instruments.backends import Request
from validlens.instruments.judge.elicitation import Question, Written
from validlens.instruments.judge.parsing import Answer, NoAnswer, json_field
from validlens.instruments.judge.prompt import allowed_answers
from validlens.tables.observations import Form


class InJson(Written):
    """The judge writes its answer as a field of an object.

    Questions that are asked together make equal requests, so one call answers them all, and each reads its own field.

    Args:
        question: The question whose field is read.
        form: The form of its answer.
        asked: Every question in the call, this one included.
        rationale: Whether the object opens with the judge's reasons.
        enforced: Whether the server is given the object's schema.
    """

    def __init__(
        self, question: Question, form: Form, *, asked: Sequence[Question], rationale: bool, enforced: bool
    ) -> None:
        super().__init__(question, form, rationale=rationale)
        several = form == "set"
        fields = {each.indicator: each for each in asked} if len(asked) > 1 else {"answer": question}
        self._field = question.indicator if len(asked) > 1 else "answer"
        self._asks = "\n".join(f"{name}: {each.text}" for name, each in fields.items()) if len(asked) > 1 else None

        holds = {
            name: allowed_answers(each.options or str(each.scale), several=several) for name, each in fields.items()
        }
        properties = {name: _schema(each, several=several) for name, each in fields.items()}
        if rationale:  # The reasons come first, so that the answers can follow from them.
            reasons = "reasons"
            while reasons in fields:
                reasons += "_"
            holds = {reasons: "your reasons, briefly"} | holds
            properties = {reasons: {"type": "string"}} | properties
        lines = [f"{json.dumps(name, ensure_ascii=False)}: {what}" for name, what in holds.items()]
        self._how = "\n".join(["Answer with only a JSON object that has these keys:", *lines])
        whole = {"type": "object", "properties": properties, "required": [*properties], "additionalProperties": False}
        self._schema = json.dumps(whole) if enforced else None

    @override
    def requests(self, item: str, repeat: int) -> list[Request]:
        return [self.question.to_write(item, self._how, repeat, asks=self._asks)._replace(schema=self._schema)]

    @override
    def parse(self, reply: str) -> Answer | NoAnswer:
        found = json_field(reply, self._field)
        return found if isinstance(found, NoAnswer) else self._parser.label(found)


def _schema(question: Question, *, several: bool) -> dict[str, Any]:
    # A number's limits are checked on reading, because Anthropic's schemas take none.
    one = {"type": "string", "enum": list(question.options)} if question.options else {"type": "number"}
    return {"type": "array", "items": one} if several else one
