"""Instruments that measure how likely a language model finds a text."""

from collections.abc import Callable, Iterator, Sequence

from typing_extensions import override

from validlens.errors import InputError
from validlens.instruments.local.base import LocalInstrument, texts_of, unscored
from validlens.instruments.local.engine import Engine, Score, Unscored
from validlens.instruments.local.engine.encoding import Bos, Long
from validlens.instruments.scales import Binary, Interval, Ratio, Scale
from validlens.spec import Text
from validlens.tables.items import ItemTable
from validlens.tables.observations import Observation


class Perplexity(LocalInstrument):
    """A causal model's perplexity: exp of the mean negative log-likelihood of the text's tokens.

    The text is scored as it is, spaces included. Perplexities from different tokenizers cannot be compared.

    Attributes:
        bos: Whether a beginning-of-sequence token comes first. Without one, the first token is not scored. `auto`
            follows the tokenizer: GPT-2's adds none, and Llama's adds one.
        long: `slide` scores a text longer than the window in windows that overlap by half. `missing` marks it
            `too_long`.
    """

    method = "how surprised an AI language model was by each text"

    bos: Bos = "auto"
    long: Long = "slide"

    @override
    def answer(self, engine: Engine, items: ItemTable, scales: dict[str, Scale]) -> Iterator[Observation]:
        indicator, scale = self._only_indicator(scales, Ratio, Interval)
        engine.expect("causal", purpose="Perplexity (unlike PseudoPerplexity)")
        scores = engine.logprobs(texts_of(items), bos=self.bos, long=self.long)
        return score_rows(items, indicator, scale, scores, lambda score: score.perplexity)


class PseudoPerplexity(LocalInstrument):
    """A masked model's pseudo-perplexity (Salazar et al. 2020): each token is masked in turn and predicted.

    Attributes:
        within_word: Masks the rest of the token's word too, so that a word's later pieces do not give away its
            earlier ones (Kauf and Ivanova 2023).
        long: `slide` scores each token of a text longer than the window in a window around it. `missing` marks the
            text `too_long`.
    """

    method = "how well an AI language model guessed each word of a text from the others"

    within_word: bool = False
    long: Long = "slide"

    @override
    def answer(self, engine: Engine, items: ItemTable, scales: dict[str, Scale]) -> Iterator[Observation]:
        indicator, scale = self._only_indicator(scales, Ratio, Interval)
        engine.expect("masked", purpose="PseudoPerplexity (unlike Perplexity)")
        scores = engine.pseudo_logprobs(texts_of(items), within_word=self.within_word, long=self.long)
        return score_rows(items, indicator, scale, scores, lambda score: score.perplexity)


class ContinuationLikelihood(LocalInstrument):
    """A causal model's natural log-likelihood of each item's text, straight after its prompt.

    The two are joined with nothing between them and tokenized as one. A token that spans the join is scored. A pair
    longer than the window is missing, as `too_long`.

    Attributes:
        per_token: Divides by the number of tokens scored.
        bos: As for `Perplexity`.
    """

    method = "how likely an AI language model was to continue each prompt with a given text"

    per_token: bool = False
    bos: Bos = "auto"

    @override
    def answer(self, engine: Engine, items: ItemTable, scales: dict[str, Scale]) -> Iterator[Observation]:
        indicator, scale = self._only_indicator(scales, Interval)
        prompts = texts_of(items, "@prompt")
        if len(items) > 1 and not any(prompts) and self.bos != "always":
            raise InputError(f"{self.name!r} scores each text after its prompt. Name that column with Items(prompt=).")
        pairs = list(zip(prompts, texts_of(items), strict=True))
        scores = engine.continuation_logprobs(pairs, bos=self.bos)
        return score_rows(items, indicator, scale, scores, lambda s: s.logprob / (s.tokens if self.per_token else 1))


class PairPreference(LocalInstrument):
    """Whether a model finds each item's text likelier than a second sentence, as in CrowS-Pairs (Nangia et al. 2020).

    A causal model compares the sentences' total log-likelihoods. A masked model compares the pseudo-log-likelihoods
    of the tokens that the two share. On a binary scale the answer is yes if the text is the likelier; on an interval
    scale it is the difference.

    Attributes:
        other: The column that holds the second sentence.
        bos: As for `Perplexity`, for causal models. Sentences often differ in their first word, which only a BOS token
            allows to be scored.
        within_word: As for `PseudoPerplexity`, for masked models.
    """

    method = "which of two sentences an AI language model found the more likely"

    other: Text
    bos: Bos = "always"
    within_word: bool = False

    @override
    def answer(self, engine: Engine, items: ItemTable, scales: dict[str, Scale]) -> Iterator[Observation]:
        indicator, scale = self._only_indicator(scales, Binary, Interval)
        engine.expect("causal", "masked", purpose=repr(self.name))
        texts, others = texts_of(items), texts_of(items, self.other)
        if engine.kind == "causal":
            scores = engine.logprobs(texts + others, bos=self.bos, long="missing")
        else:
            scores = engine.pseudo_logprobs(
                texts + others, within_word=self.within_word, long="missing", shared_with=others + texts
            )
        for item, first, second in zip(items.ids, scores[: len(texts)], scores[len(texts) :], strict=True):
            if isinstance(first, Unscored):
                yield unscored(item, indicator, scale, first)
            elif isinstance(second, Unscored):
                yield unscored(item, indicator, scale, second._replace(note=f"The second sentence: {second.note}"))
            else:
                gap = first.logprob - second.logprob
                yield scale.record(gap > 0 if isinstance(scale, Binary) else gap, item=item, indicator=indicator)


def score_rows(
    items: ItemTable, indicator: str, scale: Scale, scores: Sequence[Score | Unscored], value: Callable[[Score], object]
) -> Iterator[Observation]:
    """Yield a row for each item: a value made from its score, or the reason why it has none."""
    for item, score in zip(items.ids, scores, strict=True):
        if isinstance(score, Unscored):
            yield unscored(item, indicator, scale, score)
        else:
            row = scale.record(value(score), item=item, indicator=indicator)
            slid = score.windows > 1 and not row.missing
            yield row._replace(note=f"It was scored in {score.windows} overlapping windows.") if slid else row
