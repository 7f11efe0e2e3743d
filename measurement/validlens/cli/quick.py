"""The `quick` command."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, cast

import typer

from validlens.cli import judge_options
from validlens.cli import options as shared
from validlens.cli.console import publish
from validlens.errors import InputError
from validlens.files import check_folder

Level = StrEnum("Level", ["binary", "nominal", "ordinal", "interval", "ratio"])
Use = StrEnum("Use", ["estimate", "track", "act"])

_FIRST, _ROWS, _ANSWERS, _RATERS = "Start with these five", "The rows", "The answers", "The raters"
_CLAIMS, _PARTS, _PAIRS = "Claims and use", "Other parts of an item", "Pairs of replies"


def _option(heading: str, *names: str, **settings: Any) -> Any:
    return typer.Option(*names, rich_help_panel=heading, **settings)


@shared.with_running
def quick(
    file: Annotated[Path, typer.Argument(help="A table with a row for each item.")],
    concept: Annotated[str, _option(_FIRST, metavar="TEXT", help="What is being measured, in a sentence.")],
    out: Annotated[Path, _option(_FIRST, metavar="DIR", help="The folder for the run and its reports.")],
    judge: Annotated[str | None, _option(_FIRST, metavar="COLUMN", help="The judge's answers.")] = None,
    humans: Annotated[
        str, _option(_FIRST, metavar="COLUMN,...", help="A column for each rater; blank is not rated.")
    ] = "",
    text: Annotated[str | None, _option(_FIRST, metavar="COLUMN", help="The texts that were rated.")] = None,
    id: Annotated[str | None, _option(_ROWS, metavar="COLUMN", help="The items' ids.")] = None,
    group: Annotated[str, _option(_ROWS, metavar="COLUMN,...", help="Breaks the results down.")] = "",
    system: Annotated[str | None, _option(_ROWS, metavar="COLUMN", help="The system that produced each row.")] = None,
    cluster: Annotated[str | None, _option(_ROWS, metavar="COLUMN", help="What was sampled, such as a chat.")] = None,
    task: Annotated[
        str | None, _option(_ROWS, metavar="COLUMN", help="Rows that share it are repeated trials of one task.")
    ] = None,
    scale: Annotated[Level, _option(_ANSWERS, help="The scale of the answers.")] = Level.binary,
    positive: Annotated[str, _option(_ANSWERS, metavar="VALUE,...", help="Labels that mean yes.")] = "",
    negative: Annotated[str, _option(_ANSWERS, metavar="VALUE,...", help="Labels that mean no.")] = "",
    options: Annotated[
        str, _option(_ANSWERS, metavar="VALUE,...", help="The scale's labels from low to high, or a number's two ends.")
    ] = "",
    criterion: Annotated[
        str | None, _option(_ANSWERS, metavar="COLUMN", help="A rubric: there is a row for each --id and criterion.")
    ] = None,
    guidelines: Annotated[
        Path | None,
        _option(_ANSWERS, metavar="FILE", help="Guidelines and anchors, for the judge and the raters alike."),
    ] = None,
    humans_checked: Annotated[
        str | None, _option(_RATERS, metavar="BASIS", help="How the raters were qualified against the concept.")
    ] = None,
    humans_blind: Annotated[
        bool, _option(_RATERS, "--humans-blind", help="The checked raters were not told each row's system.")
    ] = False,
    random_labels: Annotated[
        bool, _option(_RATERS, "--random-labels", help="The labelled rows are a simple random sample.")
    ] = False,
    claim: Annotated[
        list[str] | None,
        _option(_CLAIMS, metavar="TEXT", help='Such as "under 0.02", "over 0.9", "B under A" or "lowest". Repeatable.'),
    ] = None,
    use: Annotated[Use | None, _option(_CLAIMS, help="By default track, or estimate if there is a claim.")] = None,
    stakes: Annotated[
        shared.Stakes | None, _option(_CLAIMS, help="By default low. Higher ones require more evidence.")
    ] = None,
    these_items: Annotated[
        bool,
        _option(_CLAIMS, "--these-items", help="The figures are about these rows alone, as for a fixed benchmark."),
    ] = False,
    misses: Annotated[
        float,
        _option(_CLAIMS, metavar="SHARE", help="The claims must survive raters who miss this share of true cases."),
    ] = 0,
    waive: Annotated[
        list[str] | None, _option(_CLAIMS, metavar="NAME=REASON", help="Do without some required evidence. Repeatable.")
    ] = None,
    prompt: Annotated[str | None, _option(_PARTS, metavar="COLUMN", help="What each text is a reply to.")] = None,
    conversation: Annotated[
        str | None, _option(_PARTS, metavar="COLUMN", help="Whole conversations as JSON, with any tool calls.")
    ] = None,
    system_prompt: Annotated[
        str | None, _option(_PARTS, metavar="COLUMN", help="What the system was told beforehand.")
    ] = None,
    context: Annotated[
        str | None, _option(_PARTS, metavar="COLUMN", help="Retrieved context: a text, or a JSON list of them.")
    ] = None,
    reference_answer: Annotated[
        str | None, _option(_PARTS, metavar="COLUMN", help="An answer that is known to be good.")
    ] = None,
    image: Annotated[
        str | None, _option(_PARTS, metavar="COLUMN", help="An image file, or a JSON list of them, from FILE's folder.")
    ] = None,
    pair: Annotated[
        str, _option(_PAIRS, metavar="TEXT_A,TEXT_B", help="Two replies to compare. The answers are A, B or tie.")
    ] = "",
    pair_systems: Annotated[str, _option(_PAIRS, metavar="COLUMN,COLUMN", help="The systems that wrote A and B.")] = "",
    judge_swapped: Annotated[
        str | None,
        _option(_PAIRS, metavar="COLUMN", help="The judge's answers with B shown first. A still means TEXT_A."),
    ] = None,
    judge_systems: Annotated[
        str,
        _option(_PAIRS, metavar="NAME,...", help="Those of the pairs' systems that share the model behind --judge."),
    ] = "",
    judge_model: judge_options.Model = None,
    judge_url: judge_options.Url = None,
    judge_provider: judge_options.Provider = None,
    judge_key_env: judge_options.KeyEnv = None,
    judge_temperature: judge_options.Temperature = None,
    judge_max_tokens: judge_options.MaxTokens = None,
    judge_settings: judge_options.Options = None,
    judge_price: judge_options.Price = None,
    judge_structured: judge_options.Structured = False,
    judge_pattern: judge_options.Pattern = None,
    judge_parser: judge_options.Parser = None,
    require: shared.Require = None,
    *,
    running: shared.Running,
) -> None:
    """Audit a judge from one spreadsheet, with every check that its columns allow.

    \b
    For example:
      validlens quick replies.csv --concept "The reply is rude." --judge judge --humans ann,bo --text reply --out run
    """  # noqa: D301 (The backspace keeps the example's lines as they are.)
    if bool(judge) == bool(judge_model):
        raise InputError("Give either --judge (a column of answers) or --judge-model (a model to run).")
    check_folder(out)
    parser = judge_options.reply_parser(judge_pattern, judge_parser)
    live_judge = judge_options.live_judge(
        judge_model,
        url=judge_url,
        provider=judge_provider,
        key_env=judge_key_env,
        temperature=judge_temperature,
        max_tokens=judge_max_tokens,
        options=judge_settings,
        price=judge_price,
        structured=judge_structured,
        parser=parser,
    )

    from validlens.drafting.from_table import draft_study
    from validlens.drafting.spreadsheet import Spreadsheet

    sheet = Spreadsheet(
        path=file,
        concept=concept,
        judge=judge,
        humans=shared.listed(humans),
        id=id,
        text=text,
        prompt=prompt,
        conversation=conversation,
        system_prompt=system_prompt,
        context=context,
        reference_answer=reference_answer,
        image=image,
        pair=shared.listed(pair),
        pair_systems=shared.listed(pair_systems),
        judge_swapped=judge_swapped,
        judge_systems=shared.listed(judge_systems),
        guidelines=guidelines,
        criterion=criterion,
        task=task,
        cluster=cluster or task,
        group=shared.listed(group),
        positive=shared.listed(positive),
        negative=shared.listed(negative),
        level=cast("Any", scale.value),
        options=shared.listed(options),
        humans_checked=humans_checked,
        random_labels=random_labels,
        these_items=these_items,
        humans_blind=humans_blind,
        system=system,
        use=cast("Any", use and use.value),
        stakes=cast("Any", stakes and stakes.value),
        claims=tuple(claim or ()),
        misses=misses,
        waive=tuple((name, reason) for name, _, reason in (typed.partition("=") for typed in waive or ())),
        live_judge=live_judge,
        judge_parser=parser,
    )
    run = running.interrogate(draft_study(sheet))
    shared.enforce(publish(run, out), require)
