"""The `label` command."""

from pathlib import Path
from typing import Annotated

import typer

from validlens.cli.console import publish, say, say_next, warn
from validlens.cli.next_command import Next, after_labelling, after_run, study_flag
from validlens.cli.options import AnswerKeyFile, Folder, PassMark, StudyFile
from validlens.cli.study_file import own_code
from validlens.errors import counted


def label(
    run: Folder,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for each rater's page and sheets.")],
    raters: Annotated[
        str | None, typer.Option(metavar="NAME,...", help="Who shares the round. By default, as in the last one.")
    ] = None,
    budget: Annotated[
        int | None, typer.Option(metavar="N", help="The most items to hand out, over all rounds.  [default: 1000]")
    ] = None,
    key: AnswerKeyFile = None,
    pass_mark: PassMark = 0.8,
    study: StudyFile = None,
) -> None:
    """Write the next round of items for people to label, aimed at whatever is still open."""
    from validlens.review.answer_key import answer_keys
    from validlens.review.key_file import keep_answer_key
    from validlens.review.labelling import label as write_round
    from validlens.study.run import Run

    folder, target = run.absolute(), out.absolute()
    names = [name for name in (raters or "").split(",") if name.strip()]
    if key:
        keep_answer_key(folder, key, pass_mark=pass_mark)
    with own_code(study):
        handout = write_round(folder, target, raters=names, budget=budget)
    for note in handout.notes:
        warn(note)
    if handout.taken_up:
        say(f"The items of {counted(handout.taken_up, 'more round')} already had labels, and the run now counts them.")
    if handout.taken_up and not handout.shares:
        publish(Run.load(folder), folder, study)
        return
    if not handout.shares:
        say("There is nothing to label.")
        say(str(handout.labelling))
        say_next(after_labelling(handout.labelling, run, study) or after_run(Run.load(folder), run, study))
        return
    items = {item for share in handout.shares.values() for item in share}
    say(f"Round {handout.round}: {counted(len(items), 'item')} to label. Each rater fills in one of their three files.")
    for rater, share in handout.shares.items():
        say(f"  {rater}, {counted(len(share), 'item')}: {out / handout.pages[rater].name}, .xlsx or .csv")
    say("")
    if answer_keys(folder):
        say("Raters who have yet to qualify get the keyed items first. The import marks them.")
    elif handout.round == 1:
        say('Labels support only if their raters were checked against the definition: add --qualified "HOW" --by NAME.')
    say_next(Next(["review", "import", run, out, *study_flag(study)], f"Put the files that come back in {out}."))
