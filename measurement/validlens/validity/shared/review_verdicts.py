"""How reviewers' judgements become a verdict. The checks that rest on reviews share these rules."""

from collections.abc import Callable, Sequence
from typing import Any

from validlens.concepts.clauses import clauses
from validlens.errors import InputError, counted, suggest
from validlens.validity.core.bars import Verdict
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Exhibit, Finding, Judgement
from validlens.validity.reviews import Comment, Point, Review, latest_reviews
from validlens.validity.shared.objections import summary_of, words_of
from validlens.wording import sentence, series

Said = tuple[Review, Point]

ASK = "Send the pages from `validlens review export` to people who know the subject or would be affected."


def people(reviews: Sequence[Review]) -> int:
    """Return how many different named people made some reviews."""
    return len({review.source.casefold() for review in reviews if review.is_named_person})


def who(reviews: Sequence[Review]) -> str:
    """Return the makers of some reviews as a phrase that names nobody, such as "2 named people and 1 AI model"."""
    named = people(reviews)
    unnamed = len({id(review) for review in reviews if review.kind == "human" and review.by is None})
    models = len({review.source for review in reviews if review.kind == "model"})
    phrases = []
    if named:
        phrases.append(f"{named} named {'person' if named == 1 else 'people'}")
    if unnamed:
        phrases.append(counted(unnamed, "unnamed reviewer"))
    if models:
        phrases.append(counted(models, "AI model"))
    return series(phrases)


def review_caveats(evidence: Evidence, reviews: Sequence[Review]) -> list[str]:
    """Return what a reader must be told about the reviews behind a finding."""
    caveats = []
    if any(review.kind == "model" for review in reviews):
        caveats.append("Model-made reviews are included. They can raise problems and cannot count as support.")
    if any(review.kind == "human" and review.by is None for review in reviews):
        caveats.append("Reviews without a name can raise problems and cannot count as support.")
    if older := sorted({review.version for review in reviews if not review.is_of(evidence.plan.concept)}):
        caveats.append(
            f"Reviews of an earlier wording of the definition (version {series(older)}) are included. "
            "Their agreement does not carry over to this one."
        )
    return caveats


def judgement(review: Review, summary: str, point: Point | None = None) -> Judgement:
    """Return an attributed statement, with the reviewer's own words only if they may be quoted."""
    words = words_of(point) if point and review.may_quote else None
    return Judgement(by=review.source, kind=review.kind, text=f"{summary} {words}" if words else summary)


def fate(said: Sequence[Said], noun: str) -> str:
    """Return a sentence on how many objections were raised, and what became of them."""
    outcomes = ["open" if point.is_open or not point.response else point.response.outcome for _, point in said]
    if not outcomes:
        return f"No {noun} was raised."
    words = {"open": "still open", "resolved": "resolved", "declined": "declined by the team"}
    ends = series(f"{outcomes.count(outcome)} {phrase}" for outcome, phrase in words.items() if outcome in outcomes)
    return f"{counted(len(said), noun)} {'was' if len(said) == 1 else 'were'} raised: {ends}."


def decide(problem: bool, raised: Sequence[Said], backed: bool, needed: int) -> tuple[Verdict, str | None]:
    """Return the verdict on something that reviewers judged, and the next step."""
    if problem:
        return "against", "Answer each open objection: mend what it points to, or say why not."
    if any(point.is_open for _, point in raised):
        return "inconclusive", "Answer each open objection with `validlens review respond`."
    if not backed:
        return "inconclusive", f"Support needs {needed} named {'person' if needed == 1 else 'people'} to agree. {ASK}"
    return "supports", None


def judge_clauses(
    evidence: Evidence,
    covers: Callable[[str], bool],
    needed: int,
    what: str,
    *,
    also: Sequence[Said] = (),
    **fields: Any,
) -> Finding:
    """Return the finding on some of the concept's clauses.

    Args:
        evidence: The study's evidence.
        covers: Says which clauses are in question, by key.
        needed: How many named people must agree with each.
        what: What a sentence calls those clauses.
        also: Objections to the concept that name no clause.
        **fields: The finding's `statistic`, `question` and `sufficient`.
    """
    concept = evidence.plan.concept
    every = {clause.key: clause.heading for clause in clauses(concept)}
    headings = {key: heading for key, heading in every.items() if covers(key)}
    comments = [
        (review, each) for review in latest_reviews(evidence.reviews) for each in review.comments if covers(each.clause)
    ]
    said: list[Said] = [*comments, *also]
    if not said:
        summary = f"Nobody has reviewed {what} yet."
        return Finding(summary=summary, verdict="not_examined", subject="concept", next_step=ASK, **fields)
    reviews = list({id(review): review for review, _ in said}.values())
    current = {id(review) for review in reviews if review.is_of(concept)}
    if unknown := [each.clause for review, each in comments if id(review) in current and each.clause not in every]:
        key = unknown[0]
        raise InputError(f"A review of version {concept.version} names no clause by {key!r}. {suggest(key, every)}")
    on = {key: [pair for pair in comments if pair[1].clause == key and id(pair[0]) in current] for key in headings}
    agreeing = {key: [review for review, comment in pairs if comment.stance == "agree"] for key, pairs in on.items()}
    raised = [pair for pair in said if pair[1].objects]
    conceded = any(id(review) in current and point.is_open and point.response for review, point in raised)
    outvoted = any(_faulted(pairs) > len(agreeing[key]) for key, pairs in on.items())
    backed = sum(people(backers) >= needed for backers in agreeing.values())
    verdict, next_step = decide(conceded or outvoted, raised, backed == len(headings), needed)

    agreement = [
        judgement(review, f"Agreed with {counted(count, 'clause')} of {len(headings)}.")
        for review in reviews
        if (count := sum(any(backer is review for backer in backers) for backers in agreeing.values()))
    ]
    dissent = [
        judgement(review, summary_of(point, _called(point, headings)), point)
        for review, point in raised
        if point.response is None or point.response.outcome != "resolved"
    ]
    return Finding(
        summary=f"{sentence(who(reviews))} reviewed {what}. {fate(raised, 'objection')}",
        verdict=verdict,
        subject="concept",
        next_step=next_step,
        n=len(reviews),
        caveats=tuple(review_caveats(evidence, reviews)),
        exhibits=(_votes(headings, on),) if current else (),
        judgements=(*agreement, *dissent),
        **fields,
    )


def _faulted(pairs: Sequence[tuple[Review, Comment]]) -> int:
    """Count the reviews with an open objection that names a fault. A bare counterexample is no vote."""
    return len({id(review) for review, comment in pairs if comment.is_open and comment.stance})


def _called(point: Point, headings: dict[str, str]) -> str:
    key = point.clause if isinstance(point, Comment) else ""
    return f"The clause headed ‘{headings[key]}’" if key in headings else "A clause that has since been removed"


def _votes(headings: dict[str, str], on: dict[str, list[tuple[Review, Comment]]]) -> Exhibit:
    stances = ("agree", "too_broad", "too_narrow", "unclear", "missing")
    rows = []
    for key, heading in headings.items():
        kind, _, name = key.partition(":")
        counts = (str(sum(comment.stance == stance for _, comment in on[key])) for stance in stances)
        rows.append((f"{heading}: “{name}”" if kind == "meaning" else heading, *counts))
    return Exhibit(
        title="What reviewers made of the present wording",
        columns=("Clause", "Agree", "Too broad", "Too narrow", "Unclear", "Something missing"),
        rows=tuple(rows),
    )
