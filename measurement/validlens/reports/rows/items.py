"""The table of items: which of them a page holds, and what it says of each."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest
from typing import NamedTuple

import numpy as np

from validlens.errors import counted
from validlens.reports.document import Block, Note, Span
from validlens.reports.edition import Edition
from validlens.reports.phrases import clipped, column
from validlens.reports.rows.blocks import Answer, Choice, Filter, ItemList, ItemRow
from validlens.stats.estimate import Ints
from validlens.study.saved.disagreements import in_words
from validlens.study.saved.item_answers import Given, answers_by_item
from validlens.study.saved.rows import DISAGREEMENTS, FINDING_ITEMS
from validlens.tables.items import Item, ItemTable
from validlens.tables.pairs import system_and_group_columns
from validlens.tables.part_cells import PAIR_SYSTEMS, sides_of
from validlens.tables.parts import parts_of
from validlens.validity.core.finding import Finding
from validlens.validity.core.references import raters_among
from validlens.wording import sentence

MOST_ITEMS = 500
_MOST_CHARACTERS = 500_000
"""Of all the texts and reasons together. The longest are cut to fit."""
_MOST_COLUMNS, _MOST_ANSWERS, _MOST_PARTS, _MOST_FINDINGS = 4, 12, 12, 100
_ROLES = {"probe": "test example", "eliciting": "chosen to bring it out"}


class _Kind(NamedTuple):
    """Items that a reader may ask for, by their positions, with those to show first at the start."""

    key: str
    label: str
    positions: Ints


def item_table(edition: Edition) -> Iterator[Block]:
    """Yield the table of items. Of many, it holds those that bear on a finding before the rest."""
    run, noun = edition.run, edition.noun
    shuffled = np.random.default_rng(run.seed).permutation(len(run.items))
    general, of_findings = list(_general_kinds(edition, shuffled)), list(_finding_kinds(edition))
    # Disagreements and missing answers get half of the room, however many findings there are.
    wanted = chain(
        islice(_in_turns(general[:2]), MOST_ITEMS // 2), _in_turns(of_findings), _in_turns(general), shuffled
    )
    chosen = np.array(sorted(_first_distinct(wanted, MOST_ITEMS)), dtype=np.intp)
    items = run.items.select(chosen)
    keys: list[list[str]] = [[] for _ in chosen]
    choices = []
    for kind in (kind for kind in (*general, *of_findings) if len(kind.positions)):
        here = np.flatnonzero(np.isin(chosen, kind.positions))
        for row in here:
            keys[row].append(kind.key)
        count = f"{len(here):,}" if len(here) == len(kind.positions) else f"{len(here):,} of {len(kind.positions):,}"
        choices.append(Choice(kind.key, f"{kind.label} ({count})"))
    filters, about = [Filter("Show", choices)], _about(items)
    for place, name in enumerate(_grouping(edition)):
        choices = []
        for number, (group, members) in enumerate(items.groups(name).items()):
            choices.append(Choice(f"g{place}-{number}", clipped(group, 60)))
            for row in np.flatnonzero(members):
                keys[row].append(choices[-1].key)
                if name != PAIR_SYSTEMS:
                    about[row].append(choices[-1].label)
        filters.append(Filter(sentence(column(name)), choices))
    sources, answers, texts = _answers(edition, chosen, items)
    texts, is_cut = _within_budget(texts)
    rows = zip((clipped(each, 80) for each in items.ids), map(" · ".join, about), keys, answers, texts, strict=True)
    title = f"{len(chosen):,} of the {len(run.items):,}" if len(chosen) < len(run.items) else f"All {len(chosen):,}"
    yield ItemList(
        title=f"{title} {noun}, to filter and search",
        notes=list(_notes(edition, is_whole=len(chosen) == len(run.items), is_cut=is_cut)),
        on_paper=f"On a screen, the HTML report has a table of the {noun} here. {_files(edition)}",
        sources=sources,
        filters=filters,
        rows=[ItemRow(*row) for row in rows],
    )


def where_cases_are(edition: Edition, finding: Finding) -> Iterator[Block]:
    """Yield a link to a finding's items in the table, and the name of the file that lists them all."""
    if (number := edition.rows.number_of(finding)) is None:
        yield Note("The saved run lists them all in run.json.")
        return
    listed = f"In the saved run, {FINDING_ITEMS} has the whole list, as finding {number}."
    if any(finding is each for each in _with_cases(edition)):
        yield Note([Span("link", "See their answers in the table of items", _key(number)), f". {listed}"])
    else:
        yield Note(listed)


def _key(number: int | None) -> str:
    return f"rows-{number}"


def _with_cases(edition: Edition) -> list[Finding]:
    """Return the findings that the table can be narrowed to, problems first."""
    listing = (each for each in edition.run.findings if each.cases)
    return sorted(listing, key=lambda each: (each.verdict != "against", each.group is not None))[:_MOST_FINDINGS]


def _finding_kinds(edition: Edition) -> Iterator[_Kind]:
    for finding in _with_cases(edition):
        number, ids = edition.rows.number_of(finding), dict.fromkeys(each.item for each in finding.cases)
        positions = edition.run.items.positions(list(ids))
        label = ": ".join(filter(None, [f"Finding {number}", finding.group, finding.question]))
        yield _Kind(_key(number), clipped(label, 110), positions[positions >= 0])


def _general_kinds(edition: Edition, shuffled: Ints) -> Iterator[_Kind]:
    run, gaps = edition.run, edition.rows.gaps
    differing = shuffled[gaps[shuffled] > 0]
    yield _Kind("rows-differ", "Disagreements", differing[np.argsort(-gaps[differing], kind="stable")])
    if evidence := edition.rows.evidence:
        scores = [evidence.scores(name) for name in _sources(edition)]
        missing = np.any([each.missing & ~each.tied for each in scores], axis=0)
        labelled = np.any([each.known for each in scores[1:]], axis=0) if scores[1:] else None
        yield _Kind("rows-missing", "Missing answers", shuffled[missing[shuffled]])
        if labelled is not None and not labelled.all():
            yield _Kind("rows-labelled", "Those with a label", shuffled[labelled[shuffled]])
    yield _Kind("rows-probe", "Test examples", shuffled[run.items.having("probe")[shuffled]])


def _in_turns(kinds: Sequence[_Kind]) -> Iterator[int]:
    turns = zip_longest(*(kind.positions[:MOST_ITEMS].tolist() for kind in kinds))
    return (position for position in chain.from_iterable(turns) if position is not None)


def _first_distinct(positions: Iterable[int], most: int) -> set[int]:
    found: set[int] = set()
    for position in positions:
        if len(found) == most:
            break
        found.add(int(position))
    return found


def _sources(edition: Edition) -> list[str]:
    """Return the instrument, then the references that answer the same question."""
    return [edition.run.instrument, *raters_among(edition.run.profiles)]


def _grouping(edition: Edition) -> list[str]:
    items = edition.run.items
    checked = [each.by for each in edition.run.findings if each.by in items.frame]
    return system_and_group_columns(items, *checked)


def _about(items: ItemTable) -> list[list[str]]:
    about = [[_ROLES[role]] if role in _ROLES else [] for role in items.cells("@role")]
    if PAIR_SYSTEMS in items.frame:
        for words, a, b in zip(about, *sides_of(items.cells(PAIR_SYSTEMS)), strict=True):
            if a:
                words += [f"A: {clipped(a, 60)}", f"B: {clipped(b, 60)}"]
    return about


def _answers(
    edition: Edition, chosen: Ints, items: ItemTable
) -> tuple[list[str], list[list[Answer]], list[list[tuple[str, str]]]]:
    """Return the columns' headings, and each item's answers and texts. Sources past the columns join the texts."""
    run, evidence, names = edition.run, edition.rows.evidence, _sources(edition)
    answers: list[list[Answer]] = [[] for _ in chosen]
    texts = [[] if edition.redacted else _last_parts(item) for item in items]
    for name in names:
        label = sentence(edition.marked_label(name))
        given = answers_by_item(evidence.rows(name) if evidence else run.observations.rows_of(name), items.ids)
        wholes = in_words(evidence.scores(name), chosen, digits=5) if evidence else [None] * len(chosen)
        for row, (whole, singles) in enumerate(zip(wholes, given, strict=True)):
            answer = _answer(edition, whole, singles)
            if name in names[:_MOST_COLUMNS]:
                answers[row].append(answer)
            elif singles and not edition.redacted:
                texts[row].append((label, "\n".join(filter(None, answer))))
            reasons = [each for each in singles if each.note][:_MOST_ANSWERS]
            texts[row] += [(", ".join(filter(None, [f"{label}: reasons", each.source])), each.note) for each in reasons]
    return [sentence(edition.marked_label(name)) for name in names[:_MOST_COLUMNS]], answers, texts


def _last_parts(item: Item) -> list[tuple[str, str]]:
    parts = [(part.label, part.text) for part in parts_of(item) if part.text]
    if len(parts) <= _MOST_PARTS:
        return parts
    return [("Before this", f"{counted(len(parts) - _MOST_PARTS, 'part')}, in items.parquet."), *parts[-_MOST_PARTS:]]


def _answer(edition: Edition, whole: str | None, singles: Sequence[Given]) -> Answer:
    if not singles:
        return Answer("", "")
    if len(singles) == 1:
        return Answer(whole or singles[0].answer, "" if edition.redacted else singles[0].source)
    sources: dict[str, list[str]] = {}
    for one in singles[:_MOST_ANSWERS]:
        sources.setdefault(one.answer, []).append(one.source)
    each = [f"{answer} from {', '.join(names)}" for answer, names in sources.items()]
    if len(singles) > _MOST_ANSWERS:
        each.append(f"and {len(singles) - _MOST_ANSWERS:,} more in observations.parquet")
    if edition.redacted:  # One rater's answers, item by item, could tell who that is.
        each = [counted(len(singles), "answer")]
    return Answer(whole or ("no answer" if edition.rows.evidence else ""), "; ".join(each))


def _within_budget(texts: list[list[tuple[str, str]]]) -> tuple[list[list[tuple[str, str]]], bool]:
    """Return the texts, all cut at the greatest length that keeps the page small, and whether any was cut."""
    lengths = np.sort([len(text) for parts in texts for _, text in parts])
    if lengths.sum() <= _MOST_CHARACTERS:
        return texts, False
    room = (_MOST_CHARACTERS - (np.cumsum(lengths) - lengths)) // np.arange(len(lengths), 0, -1)
    most = max(int(room[np.argmax(lengths > room)]), 40)
    return [[(heading, clipped(text, most)) for heading, text in parts] for parts in texts], True


def _notes(edition: Edition, *, is_whole: bool, is_cut: bool) -> Iterator[str]:
    if not is_whole:
        yield (
            f"These are not typical of the {edition.noun}. Disagreements, missing answers and the items behind "
            "findings were taken first. The filters and the search cover this page alone."
        )
    if is_cut:
        yield "Long texts are cut at […]."
    if edition.redacted:
        yield "This edition withholds the texts, the reasons and each rater's own answers."
        yield "Item #1 is the first row of items.parquet."
    yield _files(edition)


def _files(edition: Edition) -> str:
    held = "In the saved run, items.parquet has every item, and observations.parquet every answer with its reasons."
    if differing := int(np.count_nonzero(edition.rows.gaps)):
        return f"{held} Its {DISAGREEMENTS} has the {counted(differing, 'disagreement')}, with whole texts."
    return held
