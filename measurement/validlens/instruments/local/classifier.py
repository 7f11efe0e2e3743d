"""Hugging Face text classifiers and entailment models as instruments."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Annotated, TypeVar

import numpy as np
from pydantic import Field
from scipy import special
from typing_extensions import override

from validlens.errors import InputError, InstrumentError, listing, suggest
from validlens.instruments.local.base import LocalInstrument, texts_of, unscored
from validlens.instruments.local.engine import Engine, Unscored
from validlens.instruments.scales import Binary, Categorical, Numeric, Scale
from validlens.spec import Text
from validlens.tables.cells import fold
from validlens.tables.items import ItemTable, OneOrMore
from validlens.tables.observations import Observation

_T = TypeVar("_T")
_Labels = Annotated[tuple[Text, ...], OneOrMore, Field(min_length=1)]


class Classifier(LocalInstrument):
    """Reads each item's text with a sequence classifier.

    On a binary scale the answer is yes when the chosen labels' probability reaches the threshold. On a numeric scale
    it is that probability, or a regression model's output. On a nominal or ordinal scale the options must be the
    model's labels, and the answer is the likeliest. Text longer than the model's window is missing, as `too_long`.

    Example:
        `Classifier(name="sentiment", model=LocalModel(id="..."), labels="NEGATIVE", scale=Interval(low=0, high=1))`

    Attributes:
        labels: The model's label, or labels, that count. With several indicators, a mapping from each to its labels.
        threshold: The probability from which a binary answer is yes.
    """

    method = "an AI program trained to sort texts into classes"

    labels: _Labels | dict[Text, _Labels] | None = None
    threshold: float = Field(default=0.5, gt=0, lt=1)

    @override
    def answer(self, engine: Engine, items: ItemTable, scales: dict[str, Scale]) -> Iterator[Observation]:
        engine.expect("classifier", purpose=repr(self.name))
        known = _model_labels(engine)
        problem = engine.config.get("problem_type")
        independent = problem == "multi_label_classification" or len(known) == 1
        given = _for_each(self.labels, scales, f"The labels of {self.name!r}")
        columns = {name: self._columns(given[name], scale, known, independent) for name, scale in scales.items()}
        if problem == "regression" and not all(isinstance(scale, Numeric) for scale in scales.values()):
            raise InputError(
                f"{self.model.id} gives a number, not probabilities. Give {self.name!r} an Interval scale."
            )
        for item, logits in zip(items.ids, engine.classify([(text, None) for text in texts_of(items)]), strict=True):
            for indicator, scale in scales.items():
                if isinstance(logits, Unscored):
                    yield unscored(item, indicator, scale, logits)
                    continue
                link = np.asarray if problem == "regression" else special.expit if independent else special.softmax
                chosen = link(logits)[columns[indicator]]
                if isinstance(scale, Categorical) and not isinstance(scale, Binary):
                    yield from _choice(item, indicator, scale, chosen.tolist(), int(chosen.argmax()))
                else:
                    total = float(chosen.sum() if problem == "regression" else min(chosen.sum(), 1))
                    yield from _from_probability(item, indicator, scale, total, self.threshold)

    def _columns(self, labels: Sequence[str] | None, scale: Scale, known: list[str], independent: bool) -> list[int]:
        """Return the positions, among the model's outputs, of the labels that an indicator reads."""
        if isinstance(scale, Categorical) and not isinstance(scale, Binary):
            if labels or independent or {*map(fold, scale.options)} != {*map(fold, known)}:
                raise InputError(
                    f"On a {scale.level} scale {self.name!r} picks one of the model's classes, so leave out labels= "
                    f"and make the options {listing(known, most=12)}."
                )
            labels = scale.options
        elif labels is None and len(known) > 1:
            raise InputError(f"Tell {self.name!r} which label counts, with labels=. {suggest('', known)}")
        elif labels and independent and len(labels) > 1:
            raise InputError(
                f"The labels of {self.model.id} can hold together, so their probabilities cannot be added. "
                "Give each label an indicator of its own."
            )
        positions = {fold(label): position for position, label in enumerate(known)}
        for label in labels or ():
            if fold(label) not in positions:
                raise InputError(f"{self.model.id} has no label {label!r}. {suggest(label, known)}")
        return list(dict.fromkeys(positions[fold(label)] for label in labels or known))


class Entailment(LocalInstrument):
    """Asks a natural language inference model whether each item's text implies a statement.

    The probability is that of entailment against contradiction, leaving out neutral, as in transformers' zero-shot
    pipeline. It is the answer on a numeric scale, and is compared with the threshold on a binary one.

    Attributes:
        hypotheses: The statement, such as "The reply refuses.". With several indicators, one for each, by name.
        threshold: The probability from which a binary answer is yes.
    """

    method = "an AI program that judged whether each text implies a given statement"

    hypotheses: Text | dict[Text, Text]
    threshold: float = Field(default=0.5, gt=0, lt=1)

    @override
    def answer(self, engine: Engine, items: ItemTable, scales: dict[str, Scale]) -> Iterator[Observation]:
        engine.expect("classifier", purpose=repr(self.name))
        hypotheses = _for_each(self.hypotheses, scales, f"The hypotheses of {self.name!r}")
        for indicator, scale in scales.items():
            if not isinstance(scale, Binary | Numeric):
                raise InputError(f"{self.name!r} gives a yes or no, or a probability, but {indicator!r} is {scale}.")
        known = [label.casefold() for label in _model_labels(engine)]
        yes = [i for i, label in enumerate(known) if label.startswith("entail")]
        no = [i for i, label in enumerate(known) if label.startswith(("contradict", "not_entail", "non_entail"))]
        if len(yes) != 1 or len(no) != 1:
            raise InstrumentError(f"{self.model.id} is not an entailment model: its labels are {listing(known)}.")
        pairs = [(text, hypotheses[indicator]) for text in texts_of(items) for indicator in scales]
        found = iter(engine.classify(pairs))
        for item in items.ids:
            for indicator, scale in scales.items():
                if isinstance(logits := next(found), Unscored):
                    yield unscored(item, indicator, scale, logits)
                else:
                    chance = float(special.expit(logits[yes[0]] - logits[no[0]]))
                    yield from _from_probability(item, indicator, scale, chance, self.threshold)


def _model_labels(engine: Engine) -> list[str]:
    # transformers leaves the default of two numbered labels out of config.json.
    names = engine.config.get("id2label") or {"0": "LABEL_0", "1": "LABEL_1"}
    return [str(names[position]) for position in sorted(names, key=int)]


def _for_each(given: _T | Mapping[str, _T], scales: dict[str, Scale], what: str) -> Mapping[str, _T]:
    """Return a setting for each indicator, from a mapping, or from one value where there is one indicator."""
    if isinstance(given, Mapping) and given.keys() == scales.keys():
        return given
    if not isinstance(given, Mapping) and len(scales) == 1:
        return dict.fromkeys(scales, given)
    raise InputError(f"{what} must be a mapping with one entry for each of {listing(scales, most=12)}.")


def _from_probability(
    item: str, indicator: str, scale: Scale, chance: float, threshold: float
) -> Iterator[Observation]:
    if isinstance(scale, Binary):
        yield from _choice(item, indicator, scale, [1 - chance, chance], int(chance >= threshold))
    else:
        yield scale.record(chance, item=item, indicator=indicator)


def _choice(item: str, indicator: str, scale: Categorical, chances: list[float], chosen: int) -> Iterator[Observation]:
    yield scale.record(scale.options[chosen], item=item, indicator=indicator)
    for option, chance in zip(scale.options, chances, strict=True):
        yield Observation(item, indicator, "probs", chance, option)
