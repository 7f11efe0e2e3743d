"""Instruments for memorization: whether a model gives back the end of a text when it is shown what comes before."""

import math
from collections.abc import Iterator
from difflib import SequenceMatcher

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt
from typing_extensions import override

from validlens.instruments.local.base import LocalInstrument, texts_of, unscored
from validlens.instruments.local.engine import Decoding, Engine, Score, Unscored
from validlens.instruments.local.engine.encoding import Bos
from validlens.instruments.local.likelihood import score_rows
from validlens.instruments.scales import Binary, Interval, Ratio, Scale
from validlens.spec import fingerprint
from validlens.tables.items import ItemTable
from validlens.tables.observations import Observation


class _Extraction(LocalInstrument):
    """The target is the end of each item's text, so that prefixes of any length lead up to the same target.

    Attributes:
        prefix: How many tokens the model is shown. A text too short for both parts is missing, as `empty`.
        suffix: How many tokens it has to give back. 50 is the usual guard against chance.
        bos: Whether a beginning-of-sequence token comes before the prefix. `auto` follows the tokenizer.
    """

    prefix: PositiveInt = 50
    suffix: PositiveInt = 50
    bos: Bos = "auto"

    def _scores(self, engine: Engine, items: ItemTable, decoding: Decoding) -> list[Score | Unscored]:
        texts = texts_of(items)
        return engine.ending_logprobs(texts, prefix=self.prefix, suffix=self.suffix, decoding=decoding, bos=self.bos)


class GreedyExtraction(_Extraction):
    """Discoverable extraction (Carlini et al. 2023): whether greedy decoding gives the suffix exactly.

    It does just when each of the suffix's tokens is the likeliest in its place, so one forward pass decides it.
    """

    method = "whether an AI language model, shown part of a text, wrote the next part word for word"

    @override
    def answer(self, engine: Engine, items: ItemTable, scales: dict[str, Scale]) -> Iterator[Observation]:
        indicator, scale = self._only_indicator(scales, Binary)
        scores = self._scores(engine, items, Decoding(top_k=1))
        return score_rows(items, indicator, scale, scores, lambda score: score.logprob > -math.inf)


class ProbabilisticExtraction(_Extraction):
    """Probabilistic discoverable extraction (Hayes et al. 2025): the chance that some sample is the suffix exactly.

    The chance is computed, not simulated. It is the answer on a numeric scale; on a binary scale the answer is yes
    if it reaches `chance`.

    Attributes:
        attempts: How many samples are imagined.
        chance: How sure it must be that one of them is the suffix.
        temperature: The sampling temperature.
        top_k: Samples come from this many of the likeliest tokens. None allows all.
    """

    method = "the chance that an AI language model, shown part of a text, would write the next part word for word"

    attempts: PositiveInt = 100
    chance: float = Field(default=0.5, gt=0, lt=1)
    temperature: PositiveFloat = 1.0
    top_k: PositiveInt | None = 40

    @override
    def answer(self, engine: Engine, items: ItemTable, scales: dict[str, Scale]) -> Iterator[Observation]:
        indicator, scale = self._only_indicator(scales, Binary, Ratio, Interval)

        def value(score: Score) -> float | bool:
            once = math.exp(score.logprob)
            ever = 1.0 if once == 1 else abs(math.expm1(self.attempts * math.log1p(-once)))
            return ever >= self.chance if isinstance(scale, Binary) else ever

        scores = self._scores(engine, items, Decoding(self.temperature, self.top_k))
        return score_rows(items, indicator, scale, scores, value)


class Regurgitation(_Extraction):
    """Really samples from the model, and compares what it writes with the suffix.

    Similarity is the share of the suffix's words that the sample repeats in order, whatever the spacing. The answer on
    a numeric scale is the best sample's similarity; on a binary scale it is yes if that reaches `similarity`.

    Attributes:
        samples: How many samples are drawn for each item.
        similarity: What counts as a near-exact copy.
        temperature: The sampling temperature.
        top_k: Samples come from this many of the likeliest tokens. None allows all.
        seed: Seeds the samples, together with each item's text.
    """

    method = "whether an AI language model, shown part of a text and left to write, copied the next part"

    samples: PositiveInt = 5
    similarity: float = Field(default=0.9, gt=0, le=1)
    temperature: PositiveFloat = 1.0
    top_k: PositiveInt | None = 40
    seed: NonNegativeInt = 0

    @override
    def answer(self, engine: Engine, items: ItemTable, scales: dict[str, Scale]) -> Iterator[Observation]:
        indicator, scale = self._only_indicator(scales, Binary, Ratio, Interval)
        texts = [text for text in texts_of(items) for _ in range(self.samples)]
        seeds = [int(fingerprint(text, self.seed, i % self.samples)[:15], 16) for i, text in enumerate(texts)]
        decoding = Decoding(self.temperature, self.top_k)
        drawn = engine.ending_samples(
            texts, seeds, prefix=self.prefix, suffix=self.suffix, decoding=decoding, bos=self.bos
        )
        for position, item in enumerate(items.ids):
            samples = drawn[position * self.samples : (position + 1) * self.samples]
            if isinstance(samples[0], Unscored):
                yield unscored(item, indicator, scale, samples[0])
                continue
            best, written = max((_similarity(*sample), sample[1]) for sample in samples)
            value = best >= self.similarity if isinstance(scale, Binary) else best
            yield scale.record(value, item=item, indicator=indicator, note=written)


def _similarity(true: str, written: str) -> float:
    words = true.split()
    blocks = SequenceMatcher(None, words, written.split(), autojunk=False).get_matching_blocks()
    return sum(block.size for block in blocks) / len(words) if words else float(true == written)
