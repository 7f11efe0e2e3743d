"""Takes a judge's examples from the development items that it got wrong."""

from collections.abc import Iterator
from itertools import chain, zip_longest

import numpy as np

from validlens.errors import InputError, option
from validlens.instruments.base import Instrument
from validlens.instruments.judge import Judge
from validlens.instruments.judge.examples import Example
from validlens.revision.improve.development import Development
from validlens.stats.estimate import Bools
from validlens.tables.items import Item
from validlens.tables.parts import parts_of

LONGEST = 2000
"""The most characters in an example, which every call has to carry."""


def check_takes_examples(instrument: Instrument, development: Development) -> None:
    """Refuse examples for an instrument or for items that cannot have them."""
    if not isinstance(instrument, Judge) or instrument.scale is not None:
        raise InputError(
            f"Examples go into a judge's prompt, and {instrument.name!r} is not a judge that validlens asks for the "
            f"concept's own answers. Leave out {option('examples')}, or have validlens run the judge."
        )
    if not any(map(_can_be_shown, development.items)):
        raise InputError(
            f"An example is a text and its prompt, of up to {LONGEST:,} characters. None of the development items is "
            f"so short and plain. Leave out {option('examples')}."
        )


def pick_examples(development: Development, count: int, among: Bools) -> dict[int, Example]:
    """Return up to so many of the present instrument's mistakes among some items, by position.

    Each is from a cluster of its own, and each label takes its turn, so that the examples do not all push one way.
    """
    ours, labels = development.evidence.scores(), development.labels()
    wrong = among & labels.known & (ours.values != labels.values)
    order = np.random.default_rng(development.evidence.seed).permutation(len(wrong))
    by_label = [order[(wrong & (labels.values == label))[order]].tolist() for label in np.unique(labels.values[wrong])]
    items = list(development.items)
    picked: dict[int, Example] = {}
    for position in chain.from_iterable(zip_longest(*by_label)):
        if len(picked) == count:
            break
        if position is None or development.clusters[position] in development.clusters[list(picked)]:
            continue
        item, answers = items[position], dict(_answers(development, position))
        if _can_be_shown(item) and len(answers) == len(development.evidence.plan.indicators):
            answer = answers if len(answers) > 1 else next(iter(answers.values()))
            picked[position] = Example(text=item.text or "", prompt=item.prompt, answer=answer)
    return picked


def _answers(development: Development, position: int) -> Iterator[tuple[str, str]]:
    """Yield the label of each indicator on which the raters were not split."""
    for name, indicator in development.evidence.plan.indicators.items():
        labels = development.labels(name)
        if labels.known[position] and not labels.tied[position]:
            label = labels.scale.label(labels.values[position])
            if indicator.scale.parse(label) is not None:
                yield name, label


def _can_be_shown(item: Item) -> bool:
    is_plain = parts_of(item) == parts_of(Item(item.id, item.text, item.prompt, None, {}))
    return is_plain and bool(item.text) and len(item.text or "") + len(item.prompt or "") <= LONGEST
