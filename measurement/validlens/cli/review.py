"""The `review` commands."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from validlens.cli.console import fail, publish, say, say_next, warn
from validlens.cli.next_command import Next, after_run, study_flag
from validlens.cli.options import AnswerKeyFile, Folder, PassMark, Require, StudyFile, enforce
from validlens.cli.study_file import own_code
from validlens.commands.study_file import open_file
from validlens.errors import InputError

if TYPE_CHECKING:
    from validlens.concepts import Context, SystematizedConcept
    from validlens.instruments.base import Attestation
    from validlens.validity.shared.objections import Objection
    from validlens.validity.shared.remarks import Remark

app = typer.Typer(
    help="Ask people to review and sign a run, and take in what they send back.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

_PURPOSES = {
    "concept": "Challenge the definition, and name harms",
    "spot-check": "Judge the instrument's answers",
    "rate": "Rate items blind",
    "sign-off": "Sign this exact run (export again after any change)",
}


class Outcome(StrEnum):
    """What the team did about an objection."""

    RESOLVED = "resolved"
    DECLINED = "declined"
    ACCEPTED = "accepted"


@app.command()
def export(
    run: Annotated[
        Path, typer.Argument(metavar="RUN", help="A saved run, or a Python file that declares `concept` alone.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the pages and their spreadsheets.")],
    ratings: Annotated[int, typer.Option(min=0, help="How many items to draw for blind rating.")] = 50,
    spot_checks: Annotated[int, typer.Option(min=0, help="How many to show with the instrument's answers.")] = 24,
    key: AnswerKeyFile = None,
    pass_mark: PassMark = 0.8,
    study: StudyFile = None,
) -> None:
    """Write pages that work offline, each with a spreadsheet, for people who do not write code."""
    from validlens.review.export import export_review
    from validlens.review.key_file import keep_answer_key
    from validlens.study.run import Run

    folder = out.absolute()
    if run.suffix == ".py":
        if key:
            raise InputError("--key is for raters, and a concept alone has no items to rate. Give a saved run.")
        concept, context = _concept_in(run)
        exported = export_review(concept, folder, context=context)
    else:
        kept = keep_answer_key(run, key, pass_mark=pass_mark) if key else None
        catch_up(run, study)
        saved = Run.load(run)
        with own_code(study):
            exported = export_review(saved, folder, ratings=ratings, spot_checks=spot_checks, key=kept)
    for note in exported.notes:
        warn(note)
    for name, page in exported.pages.items():
        say(f"{_PURPOSES[name]}:\n  {out / page.name} or {name}.xlsx")
    kept_in = Path("runs", run.stem) if run.suffix == ".py" else run
    say("")
    say_next(Next(["review", "import", kept_in, out, *study_flag(study)], f"Put the files that come back in {out}."))


@app.command("import")
def import_(
    run: Annotated[
        Path, typer.Argument(metavar="RUN", help="A saved run, or the folder in which the first run will be saved.")
    ],
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="Reviewers' files, or folders of them.")],
    qualified: Annotated[
        str | None, typer.Option(metavar="BASIS", help="How these raters were checked against the definition.")
    ] = None,
    by: Annotated[str | None, typer.Option(metavar="NAME", help="Who checked them.")] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="The AI model that filled in the forms.")] = None,
    person: Annotated[
        str | None, typer.Option("--from", metavar="NAME", help="Whose these files are, if the import asks.")
    ] = None,
    later: Annotated[bool, typer.Option("--later", help="They are later than their makers' other files.")] = False,
    earlier: Annotated[bool, typer.Option("--earlier", help="They are earlier than those.")] = False,
    same_audit: Annotated[
        bool, typer.Option("--same-audit", help="They are from an earlier stage of this audit, in another folder.")
    ] = False,
    study: StudyFile = None,
    require: Require = None,
) -> None:
    """Take in reviews, ratings and sign-offs, and bring the run and its report up to date."""
    from validlens.review.importing import import_reviews

    vouched = _vouching(qualified, by)
    if later and earlier:
        raise InputError("Give --later or --earlier, not both.")
    order: Literal["later", "earlier"] | None = None
    if later or earlier:
        order = "later" if later else "earlier"
    receipts = import_reviews(
        run, files, model=model, qualified=vouched, person=person, order=order, same_audit=same_audit
    )
    refused = [receipt for receipt in receipts if receipt.outcome == "refused"]
    for receipt in receipts:
        if receipt not in refused:
            say(receipt.message)
    if len(refused) < len(receipts):
        _bring_up_to_date(run, study)
    elif run.is_dir():
        catch_up(run, study)
    for receipt in refused:
        fail(receipt.message)
    if refused:
        raise typer.Exit(2)
    if require is not None:
        from validlens.study.run import Run

        enforce(Run.load(run), require)


@app.command()
def undo(run: Folder, study: StudyFile = None) -> None:
    """Take back the latest import or amendment. Run it again for the one before."""
    from validlens.review.corrections import undo_import

    say(f"Took back {', '.join(undo_import(run))}.")
    _bring_up_to_date(run, study)


@app.command()
def amend(
    run: Folder,
    name: Annotated[str, typer.Argument(metavar="NAME", help="A reviewer or rater, by any name that they have had.")],
    call: Annotated[str | None, typer.Option(metavar="NAME", help="A corrected name, or a pseudonym.")] = None,
    withdraw_consent: Annotated[
        bool, typer.Option("--withdraw-consent", help="Leave their words out of every later report.")
    ] = False,
    qualified: Annotated[
        str | None, typer.Option(metavar="BASIS", help="How this rater was checked, whatever their mark on the key.")
    ] = None,
    by: Annotated[str | None, typer.Option(metavar="NAME", help="Who checked them.")] = None,
    set_aside: Annotated[
        bool, typer.Option("--set-aside", help="Leave out the ratings of someone who has not passed the answer key.")
    ] = False,
    study: StudyFile = None,
) -> None:
    """Change someone's name, stop quoting them, vouch for them, or set their ratings aside."""
    from validlens.review.corrections import amend_reviewer

    vouched = _vouching(qualified, by)
    say(amend_reviewer(run, name, call=call, withdraw_consent=withdraw_consent, qualified=vouched, set_aside=set_aside))
    say("Reports that were written or sent out before are as they were.")
    _bring_up_to_date(run, study)


@app.command("list")
def list_(run: Folder, study: StudyFile = None) -> None:
    """List the objections and other remarks, with words that reports may not quote."""
    from validlens.review.update import all_objections, all_remarks
    from validlens.validity.shared.objections import most_pressing_first

    catch_up(run, study)
    found = all_objections(run)
    quotable = {objection.number: may_quote for objection, may_quote in found}
    for objection in most_pressing_first(objection for objection, _ in found):
        say(_described(objection, quotable[objection.number]))
    for remark in all_remarks(run):
        say(_described_remark(remark))
    say(f"{sum(objection.is_open for objection, _ in found)} of {len(found)} objections are open.")
    if still_open := most_pressing_first(objection for objection, _ in found if objection.is_open):
        answer = ["--outcome", "resolved|declined|accepted", "--text", "WHAT WAS DONE", "--by", "NAME"]
        arguments = ["review", "respond", run, str(still_open[0].number), *answer, *study_flag(study)]
        say_next(Next(arguments, "Choose one outcome below, and fill in the capitals."))
    else:
        say_what_follows(run, study)


@app.command()
def respond(
    run: Folder,
    number: Annotated[int, typer.Argument(metavar="NUMBER", help="The objection's number.")],
    outcome: Annotated[Outcome, typer.Option(help="An accepted objection stays open until it is resolved.")],
    text: Annotated[str, typer.Option(help="What was changed, or why nothing was. The report prints it.")],
    by: Annotated[str, typer.Option(metavar="NAME", help="Who answers.")],
    study: StudyFile = None,
) -> None:
    """Answer an objection."""
    from validlens.review.update import respond as save_response
    from validlens.validity.reviews import Response

    save_response(run, number, Response(by=by, outcome=outcome.value, text=text))
    say(f"Objection {number} is {outcome.value}.")
    _bring_up_to_date(run, study)


def _vouching(basis: str | None, by: str | None) -> "Attestation | None":
    from validlens.instruments.base import Attestation

    if (basis is None) != (by is None):
        raise InputError("--qualified and --by go together: say how the raters were checked, and who checked them.")
    return Attestation(by=by, basis=basis) if basis is not None and by is not None else None


def _concept_in(path: Path) -> tuple["SystematizedConcept", "Context | None"]:
    from validlens.concepts import Context, SystematizedConcept
    from validlens.study.study import Study

    with open_file(path) as module:
        concept, context, study = (getattr(module, name, None) for name in ("concept", "context", "study"))
    if isinstance(study, Study):
        return study.operationalization.concept, study.context
    if not isinstance(concept, SystematizedConcept):
        raise InputError(f"{path.name} declares no concept. End it with `concept = vl.SystematizedConcept(...)`.")
    return concept, context if isinstance(context, Context) else None


def catch_up(folder: Path, study: Path | None = None) -> None:
    """Finish the work of a command that was stopped after it had kept reviews and before it had saved the report."""
    from validlens.review.update import is_behind, save_with_reports
    from validlens.study.run import Run
    from validlens.study.saved import run_folder

    if is_behind(folder := folder.absolute()):
        with run_folder.changing(folder), own_code(study):
            save_with_reports(Run.load(folder), folder)
        warn("The run and its report lacked reviews that the folder keeps. They are now up to date.")


def say_what_follows(folder: Path, study: Path | None = None) -> None:
    """Print the next command for the run in a folder, if it holds one yet."""
    from validlens.study.run import Run
    from validlens.study.saved import run_folder

    if run_folder.holds_run(folder):
        say_next(after_run(Run.load(folder), folder, study))


def _bring_up_to_date(folder: Path, study: Path | None) -> None:
    from validlens.review.update import with_reviews
    from validlens.study.run import Run
    from validlens.study.saved import run_folder
    from validlens.study.saved.rebuild import rebuild

    if not run_folder.holds_run(folder):
        say(f"Kept in {folder}. An audit with --out {folder} will take it up.")
        say_next(Next(["audit", "STUDY.py", "--out", folder], "Put your study's file in place of STUDY.py."))
        return
    with run_folder.changing(folder := folder.absolute()):
        run_folder.finish(folder)
        saved = Run.load(folder)
        with own_code(study):
            run = with_reviews(saved, folder)
            kept = rebuild(run).kept if run.reviews != saved.reviews else ()
        if (run.reviews, run.sign_offs) == (saved.reviews, saved.sign_offs):
            say("The run is unchanged.")
            say_next(after_run(saved, folder, study))
            return
        for name in kept:
            warn(f"Your own check {name} was not run again, and keeps its findings. To run it, add --study STUDY.py.")
        for signature in run.signatures:
            if signature.status != "valid" and signature not in saved.signatures:
                warn(f"The sign-off by {signature.sign_off.by}: {signature.summary} Export a new form to sign again.")
        say("")
        publish(run, folder, study)


def _described(objection: "Objection", quotable: bool) -> str:
    source = objection.by
    if objection.kind == "model":
        source += ", model-made"
    if objection.outdated:
        source += f", on version {objection.version}"
    response = objection.response
    details = [
        objection.item and f"Item: {objection.item}",
        objection.words and f"{'Said' if quotable else 'Said, not for quotation'}: {objection.words}",
        objection.affects and f"It would fall on: {objection.affects}",
        f"Response from {response.by}: {response.text}" if response else None,
    ]
    head = f"{objection.number}. [{objection.status}] {objection.summary} ({source})"
    return "\n".join([head, *filter(None, details)]).replace("\n", "\n   ") + "\n"


def _described_remark(remark: "Remark") -> str:
    lines = [f"Remark: {remark.summary} ({remark.by}{', model-made' if remark.kind == 'model' else ''})"]
    if remark.items:
        lines.append(f"{'Item' if len(remark.items) == 1 else 'Items'}: {', '.join(remark.items)}")
    if remark.words:
        lines.append(f"{'Said' if remark.may_quote else 'Said, not for quotation'}: {remark.words}")
    return "\n".join(lines).replace("\n", "\n   ") + "\n"
