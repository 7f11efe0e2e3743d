"""Turns the log-probabilities that a server reports for its tokens into probabilities of labels."""

import math
from collections.abc import Sequence

from validlens.instruments.judge.parsing import NoAnswer, Parser, normalize

_DECORATION = " \n\"'`[](){}.,!:;"
_MOST_UNKNOWN = 0.005

Written = Sequence[tuple[str, Sequence[tuple[str, float]]]]


def label_probabilities(written: Written, labels: Sequence[str], parser: Parser) -> list[float] | NoAnswer:
    """Return each label's probability at the place where the reply gives its answer, not renormalised.

    Only a whole label counts, in any spelling. A token that merely begins one, as "it" begins "it depends" and "1"
    begins "10", is followed if the model wrote it. A server says nothing of what would have come after any other, or of
    a label that is not among its likeliest tokens. If those could move a probability by over 0.005, there is no answer.
    """
    tokens = [normalize(token) for token, _ in written]
    answer = parser.parse("".join(tokens))
    if isinstance(answer, NoAnswer):
        return answer
    position, end = 0, len(tokens[0])
    while end <= answer.start:
        position += 1
        end += len(tokens[position])

    spellings = {" ".join(normalize(label).split()): label for label in labels}
    found = dict.fromkeys(labels, 0.0)
    unknown = dict.fromkeys(labels, 0.0)
    prefix, reach, open_labels = "", 1.0, list(spellings)
    for token, alternatives in written[position:]:
        spelled = [(other, (prefix + normalize(other)).lstrip(_DECORATION), logprob) for other, logprob in alternatives]
        whole = {text.strip(_DECORATION) for _, text, _ in spelled}
        onward, followed, unlisted = 0.0, [], set(open_labels) - {prefix}
        for other, text, logprob in spelled:
            probability = reach * math.exp(logprob)
            begun = [spelling for spelling in open_labels if spelling.startswith(text)] if text != prefix else []
            unlisted -= {*begun, text.rstrip(_DECORATION)}
            if not begun:  # Past the first token, anything that is not more of a label ends the label so far.
                ended = text.rstrip(_DECORATION) if text.rstrip(_DECORATION) in spellings else prefix
                if ended in spellings:
                    found[spellings[ended]] += probability
            elif text in spellings and whole.issuperset(begun):  # Any longer label is a token of its own.
                found[spellings[text]] += probability
            elif other == token:
                onward, followed = probability, begun
            else:
                # Where "Yes" is a token, "Y" begins some other word.
                for spelling in set(begun) - (whole - {text}):
                    unknown[spellings[spelling]] += probability
        for spelling in unlisted:
            unknown[spellings[spelling]] += reach * _most_for_an_unlisted_token(alternatives)
        prefix, reach, open_labels = (prefix + normalize(token)).lstrip(_DECORATION), onward, followed
        if not onward:
            break
    for spelling in open_labels:  # The reply ended, and the server did not say how likely that was.
        unknown[spellings[spelling]] += reach

    doubtful = max(unknown, key=unknown.__getitem__)
    if unknown[doubtful] > _MOST_UNKNOWN:
        return NoAnswer(
            "unparseable",
            f"The server's tokens do not show whether {unknown[doubtful]:.1%} of the probability belongs to "
            f"{doubtful!r}. Use labels of one token each, such as letters, or ask for 'choice' with repeats.",
        )
    return list(found.values())


def _most_for_an_unlisted_token(alternatives: Sequence[tuple[str, float]]) -> float:
    listed = [math.exp(logprob) for _, logprob in alternatives]
    return max(0.0, min([1 - sum(listed), *listed]))
