"""Drafts a study from a table of answers, for `validlens quick`."""

from collections.abc import Iterator, Sequence

from validlens.concepts import Claim
from validlens.drafting.checks import LENGTH, PEOPLE, draft_checks
from validlens.drafting.columns import Columns
from validlens.drafting.concept import draft_plan, draft_rubric
from validlens.drafting.pairs import refuse_zeros
from validlens.drafting.spreadsheet import Spreadsheet
from validlens.drafting.use import draft_claims, draft_context
from validlens.instruments.base import Attestation, Instrument
from validlens.instruments.function import Function, count_words
from validlens.instruments.operationalization import Operationalization
from validlens.instruments.ratings import Ratings
from validlens.instruments.sample import Sample
from validlens.instruments.scales import Ratio
from validlens.reports.claim_words import Kind, question
from validlens.study.study import Study
from validlens.study.uses import standard_of


def draft_study(sheet: Spreadsheet) -> Study:
    """Return a study with a draft concept, and every check that the columns allow."""
    columns = Columns(sheet)
    if sheet.pair:
        refuse_zeros(columns)
    columns.check()
    plan, context, claims = (
        _plan(columns),
        draft_context(columns),
        draft_claims(columns),
    )
    return Study(
        title=_title(columns, claims),
        operationalization=plan,
        instrument=sheet.live_judge or _judge(columns),
        references=tuple(_references(columns)),
        items=columns.items,
        context=context,
        claims=claims,
        checks=tuple(draft_checks(columns, standard_of(context, plan.concept, claims))),
    )


def _plan(columns: Columns) -> Operationalization:
    concept, scale = columns.sheet.concept, columns.scale
    if columns.criteria:
        return draft_rubric(concept, columns.criteria, scale, columns.guidelines.words(scale))
    return draft_plan(concept, scale, columns.guidelines.words(scale))


def _title(columns: Columns, claims: Sequence[Claim]) -> str:
    if not claims:
        return f"What did the judge find in {columns.table.name}?"
    if len(claims) > 1:
        return f"Do the claims about {columns.table.name} hold?"
    is_average = bool(columns.criteria) and not claims[0].indicator
    kind: Kind = "score"
    if columns.sheet.pair:
        kind = "win rate"
    elif columns.sheet.level in ("binary", "nominal") and not is_average:
        kind = "rate"
    return f"In {columns.table.name}, {question(claims[0], kind=kind)}?"


def _judge(columns: Columns) -> Instrument:
    sheet = columns.sheet
    assert sheet.judge is not None
    return Ratings(
        name="judge",
        **columns.source,
        id=columns.id,
        raters=(sheet.judge,),
        indicator=sheet.criterion,
        labels=columns.translation,
        parser=sheet.judge_parser,
        swapped=sheet.judge_swapped,
        kind="model",
        models=sheet.judge_systems,
        blank="missing",
        off_scale="missing",
    )


def _references(columns: Columns) -> Iterator[Instrument]:
    sheet = columns.sheet
    if sheet.humans:
        qualified = None
        if sheet.humans_checked:
            by = "the person who ran this audit"
            qualified = Attestation(by=by, basis=sheet.humans_checked, blind_to_system=sheet.humans_blind)
        yield Ratings(
            name=PEOPLE,
            label="the human raters",
            **columns.source,
            id=columns.id,
            raters=sheet.humans,
            indicator=sheet.criterion,
            labels=columns.translation,
            qualified=qualified,
            sample=Sample() if sheet.random_labels else None,
        )
    if sheet.text:
        yield Function(name=LENGTH, label="the length of the text", function=count_words, scale=Ratio())
