"""The same judges, definition and bars as in `instruction_following`, on pairs that were built to mislead a judge."""

from instruments.instruction_following import ADVERSARIAL, authors, judge, pairs_of
from validity.instruction_following import study as natural

pairs = pairs_of(ADVERSARIAL)

study = natural.replace(
    title="Can GPT-4 tell which reply follows an instruction when the other looks better?",
    instrument=judge("gpt4", pairs),
    references=[authors(pairs), judge("chatgpt", pairs)],
    items=natural.items.replace(frame=pairs, group="subset"),
    context=natural.context.replace(
        system="models and people who wrote appealing replies that depart from the instruction",
        population="LLMBar's 319 adversarial pairs, in each of which the worse reply is made to look good",
        not_for=["close calls, or matters of taste"],
    ),
)
