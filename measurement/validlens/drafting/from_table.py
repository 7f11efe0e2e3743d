"""Drafts a study from a table of answers, for `validlens quick`."""

from collections.abc import Iterator

from validlens.concepts import BackgroundConcept, Context, Meaning, Phenomenon, SystematizedConcept
from validlens.concepts.systematized import DRAFT
from validlens.drafting.checks import LENGTH, PEOPLE, draft_checks
from validlens.drafting.columns import Columns
from validlens.drafting.spreadsheet import Spreadsheet
from validlens.instruments.base import Attestation, Instrument
from validlens.instruments.function import Function, count_words
from validlens.instruments.operationalization import Indicator, Operationalization
from validlens.instruments.ratings import Ratings
from validlens.instruments.sample import Sample
from validlens.instruments.scales import Ratio
from validlens.study.study import Study


def draft_study(sheet: Spreadsheet) -> Study:
    """Return a study with a draft concept, and every check that the columns allow."""
    columns = Columns(sheet)
    columns.check()
    return Study(
        title=f"What did the judge find in {columns.table.name}?",
        operationalization=_plan(columns),
        instrument=sheet.live_judge or _judge(columns),
        references=tuple(_references(columns)),
        items=columns.items,
        context=_context(columns),
        checks=tuple(draft_checks(columns)),
    )


def _plan(columns: Columns) -> Operationalization:
    text = columns.sheet.concept.strip()
    concept = SystematizedConcept(
        background=BackgroundConcept(
            name=text if len(text.split()) <= 4 else "The concept", meanings={"as given": Meaning(text=text)}
        ),
        version=DRAFT,
        definition=text,
        adopts=("as given",),
        phenomena={"answer": Phenomenon(definition=text)},
    )
    return Operationalization(concept=concept, indicators={"answer": Indicator(reflects="answer", scale=columns.scale)})


def _context(columns: Columns) -> Context:
    return Context(
        system="the system that produced these rows",
        population=f"the rows of {columns.table.name}",
        purpose="a first look at whether the judge can be trusted",
        not_for=("decisions, until the definition and the intended use are written down and reviewed",),
    )


def _judge(columns: Columns) -> Instrument:
    sheet = columns.sheet
    assert sheet.judge is not None
    return Ratings(
        name="judge",
        path=sheet.path,
        id=columns.id,
        raters=(sheet.judge,),
        labels=columns.translation,
        kind="model",
        blank="missing",
        off_scale="missing",
    )


def _references(columns: Columns) -> Iterator[Instrument]:
    sheet = columns.sheet
    if sheet.humans:
        checked = sheet.humans_checked
        yield Ratings(
            name=PEOPLE,
            label="the human raters",
            path=sheet.path,
            id=columns.id,
            raters=sheet.humans,
            labels=columns.translation,
            qualified=Attestation(by="the person who ran this audit", basis=checked) if checked else None,
            sample=Sample() if sheet.random_labels else None,
        )
    if sheet.text:
        yield Function(name=LENGTH, label="the length of the text", function=count_words, scale=Ratio())
