"""Labelled examples that a judge is shown after its guidelines."""

from collections.abc import Mapping, Sequence

from validlens.errors import InputError, suggest
from validlens.instruments.judge.prompt import show
from validlens.instruments.scales import Scale
from validlens.spec import Spec, Text
from validlens.tables.items import Item
from validlens.tables.parts import parts_of


class Example(Spec):
    """A text with its right answer.

    Attributes:
        text: The text that was labelled.
        prompt: What it answers, if anything.
        answer: Its answer, or with several indicators the answer to each.
    """

    text: Text
    prompt: Text | None = None
    answer: Text | dict[Text, Text]


def shown_examples(examples: Sequence[Example], scales: Mapping[str, Scale], questions: Mapping[str, str]) -> str:
    """Return what follows the guidelines: each example as an item is shown, and then its answers."""
    if not examples:
        return ""
    lines = ["", "These examples have been labelled correctly."]
    for example in examples:
        if isinstance(example.answer, str) and len(scales) > 1:
            raise InputError('With several indicators, an example names each answer, as in answer={"NAME": "yes"}.')
        answers = dict.fromkeys(scales, example.answer) if isinstance(example.answer, str) else example.answer
        said = []
        for indicator, answer in answers.items():
            if indicator not in scales:
                raise InputError(
                    f"An example answers {indicator!r}, which is no indicator. {suggest(indicator, scales)}"
                )
            if scales[indicator].parse(answer) is None:
                raise InputError(f"An example has the answer {answer!r}, which is not {scales[indicator]}.")
            said.append(f"{questions[indicator]}\nAnswer: {answer}")
        item = show(parts_of(Item("", example.text, example.prompt, None, {})))
        lines.append("\n".join([item or "", *said]))
    return "\n\n".join(lines)
