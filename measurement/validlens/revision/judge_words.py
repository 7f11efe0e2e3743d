"""A comparison of judges in sentences, and as the sections of a page."""

from collections.abc import Iterator, Sequence

from validlens.errors import counted
from validlens.reports.document import Block, Fold, Note, Paragraph, Plot, Quote, Section, Table
from validlens.reports.phrases import clipped
from validlens.revision.better_judge import Contest, Example, JudgeComparison
from validlens.revision.ranges import range_row, with_range
from validlens.wording import quoted, sentence, series

_TOO_MANY = 20
"""Beyond this many times the present labels, more of them are not worth advising."""
_LONGEST_TEXT = 1500
_MOST_GROUPS = 30


def answer(judges: JudgeComparison) -> str:
    """Return which judge is better, or that this is not shown."""
    raters = _raters(judges)
    if judges.best:
        others = series(quoted(each.name) for each in judges.judges if each.name != judges.best)
        told = f"{quoted(judges.best)} agrees with {raters} better than {others}."
        if not judges.qualified:
            told += f" Nobody checked {judges.reference} against the definition, so that does not show it to be right."
        return told
    if barred := dict.fromkeys(each.ahead for each in _undecided(judges) if each.ahead):
        names = series(map(quoted, barred))
        why = " ".join(reason for each in judges.judges if each.name in barred for reason in each.advantages)
        return f"These labels cannot say which is better. They put {names} ahead, but are not a fair test. {why}"
    contenders = _contenders(judges)
    told = f"It is too close to tell whether {series(map(quoted, contenders), 'or')} agrees better with {raters}."
    if beaten := [quoted(each.name) for each in judges.judges if each.name not in contenders]:
        told += f" {series(beaten)} did worse."
    return told


def to_settle(judges: JudgeComparison) -> str | None:
    """Return what would settle the question, or None if it is settled."""
    if judges.best:
        return None
    undecided, noun = _undecided(judges), judges.noun
    if any(each.ahead for each in undecided):
        return f"Have people label {noun} that played no part in making any of the judges."
    needed = max((each.labels_needed or 0 for each in undecided), default=0)
    if 0 < needed <= _TOO_MANY * judges.labelled:
        return (
            f"If the difference is as large as it looks, about {needed:,} labelled {noun} would show it. There are "
            f"{judges.labelled:,}. Have people label more, and compare again."
        )
    ranges = [(each.difference.low, each.difference.high) for each in undecided]
    if limits := [abs(end) for both in ranges for end in both if end is not None]:
        return (
            f"The labels show next to no difference, and rule out one of more than {max(limits):.2f}. If that is small "
            "enough, choose on cost or simplicity. If not, label more."
        )
    return f"Have people label more {noun}, of more than one kind."


def agreements(judges: JudgeComparison) -> Iterator[str]:
    """Yield a sentence on each judge's agreement."""
    for each in judges.judges:
        told = f"{quoted(each.name)} has a {judges.statistic} of {with_range(each.agreement)}."
        if each.failures:
            told += f" It failed on {each.failures:,} of the labelled {judges.noun}, which count as wrong."
        yield told


def difference(contest: Contest, judges: JudgeComparison) -> str:
    """Return sentences on how two judges differ."""
    told = (
        f"From {quoted(contest.first)} to {quoted(contest.second)}, agreement changed by "
        f"{with_range(contest.difference)}. Of {judges.labelled:,} labelled {judges.noun}, {contest.put_right:,} "
        f"were put right and {contest.gone_wrong:,} went wrong."
    )
    if contest.where_both_answered:
        told += f" On those that both answered, the change was {with_range(contest.where_both_answered)}."
    return told


def cautions(judges: JudgeComparison) -> list[str]:
    """Return all that limits the comparison."""
    favoured = [
        f"{' '.join(each.advantages)} So {quoted(each.name)} cannot be declared better on these labels."
        for each in judges.judges
        if each.advantages and not any(contest.ahead == each.name for contest in _undecided(judges))
    ]
    unchecked = (
        [] if judges.qualified or judges.best else [f"Nobody checked {judges.reference} against the definition."]
    )
    return [*favoured, *unchecked, *judges.limits]


def in_lines(judges: JudgeComparison) -> list[str]:
    """Return the answer and then its grounds, for a terminal."""
    differences = [difference(each, judges) for each in _told_in_full(judges)]
    lines = [answer(judges), *agreements(judges), *differences, *cautions(judges)]
    if settle := to_settle(judges):
        lines.append(f"{settle} `validlens label` hands out {judges.noun} to label.")
    return lines


def overview(judges: JudgeComparison) -> Iterator[Block]:
    """Yield the blocks that open a page: the answer, the figures behind it, and its limits."""
    yield Paragraph(answer(judges), lead="Answer:", tone="answer" if judges.best and judges.qualified else "caution")
    if settle := to_settle(judges):
        yield Paragraph(settle, lead="What would settle it:")
    rows = [
        range_row(each.name, each.agreement, f"; {counted(each.failures, 'failure')}" if each.failures else "")
        for each in judges.judges
    ]
    scale = "1 is perfect, and 0 is what chance would give. A failure to answer counts as a wrong answer."
    title = f"Agreement with {_raters(judges)}, on {judges.labelled:,} labelled {judges.noun}"
    yield Plot(title, "Judge", "number", rows, caption=scale)
    rows = [range_row(f"{each.first} to {each.second}", each.difference) for each in judges.contests]
    reading = "Above 0 the later judge agrees better. A range that includes 0 leaves it open."
    if len(rows) > 1:
        reading += f" The ranges are widened so that all {len(rows)} hold together."
    yield Plot(f"The change in agreement, on the same {judges.noun}", "From", "number", rows, caption=reading)
    if limits := cautions(judges):
        yield Paragraph("", lead="Limits:", points=limits)
    method = {"kappa": "Cohen's kappa (weighted, if the answers are graded)", "concordance": "Lin's concordance"}
    yield Note(f"Agreement is {method[judges.statistic]}. Ranges are 95% intervals, and allow for the sampling.")


def details(judges: JudgeComparison) -> Section:
    """Return the section on what was put right and what went wrong."""
    parts = [
        Section(f"From {quoted(each.first)} to {quoted(each.second)}", f"from-{place}", list(_moves(each, judges)))
        for place, each in enumerate(_told_in_full(judges), start=1)
    ]
    meaning = Note(f"“Put right” means nearer to the answer from {judges.reference}, and “went wrong” further from it.")
    return Section("What was put right, and what went wrong", "moves", [meaning, *parts])


def _moves(contest: Contest, judges: JudgeComparison) -> Iterator[Block]:
    yield Paragraph(difference(contest, judges))
    for by in dict.fromkeys(each.by for each in contest.groups):
        groups = [each for each in contest.groups if each.by == by]
        groups.sort(key=lambda each: (each.put_right - each.gone_wrong) / each.labelled)
        rows = [
            [each.group, *(f"{count:,}" for count in (each.labelled, each.put_right, each.gone_wrong))]
            for each in groups[:_MOST_GROUPS]
        ]
        title = f"By {quoted(by)}, from the group that gained least"
        yield Table(title, [sentence(by), "Labelled", "Put right", "Went wrong"], rows, "figures")
        if len(groups) > len(rows):
            yield Note(f"{counted(len(groups) - len(rows), 'other group')} gained as much or more.")
    for outcome, title, count in (
        ("gone wrong", "Went wrong", contest.gone_wrong),
        ("put right", "Put right", contest.put_right),
    ):
        if examples := [each for each in contest.examples if each.outcome == outcome]:
            which = f"all {count}" if len(examples) == count else f"{len(examples)} of {count:,}, drawn at random"
            blocks = [block for each in examples for block in _example(each, contest, judges)]
            yield Fold(f"{title}: {which}", blocks, sensitive=True)


def _example(example: Example, contest: Contest, judges: JudgeComparison) -> Iterator[Block]:
    names = contest.first, contest.second
    given = [f"{quoted(name)}: {said}." for name, said in zip(names, example.answers, strict=True)]
    yield Paragraph(" ".join([f"{sentence(judges.reference)}: {example.label}.", *given]), lead=f"Item {example.item}.")
    yield from (Quote(heading, clipped(text, _LONGEST_TEXT)) for heading, text in example.texts)
    for name, said, reason in zip(names, example.answers, example.reasons, strict=True):
        if reason.strip(" .\n").casefold() not in ("", said.casefold()):
            yield Quote(f"From {quoted(name)}", clipped(reason, _LONGEST_TEXT))


def _contenders(judges: JudgeComparison) -> list[str]:
    """Return the judges that no other is better than."""
    beaten = {each.first if each.better == each.second else each.second for each in judges.contests if each.better}
    return [each.name for each in judges.judges if each.name not in beaten]


def _undecided(judges: JudgeComparison) -> list[Contest]:
    """Return the contests that keep the contenders from being the best."""
    contenders = set(_contenders(judges))
    among = [each for each in judges.contests if {each.first, each.second} <= contenders]
    return among or [each for each in judges.contests if not each.better and {each.first, each.second} & contenders]


def _told_in_full(judges: JudgeComparison) -> Sequence[Contest]:
    """Return the contests of each judge with the first, and with the one before it."""
    order = [each.name for each in judges.judges]
    return [each for each in judges.contests if each.first in (order[0], order[order.index(each.second) - 1])]


def _raters(judges: JudgeComparison) -> str:
    return f"{judges.reference} (model-labelled)" if judges.model_labelled else judges.reference
