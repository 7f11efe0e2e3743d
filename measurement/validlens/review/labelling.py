"""Writes the next round of items for people to label."""

from collections.abc import Sequence
from pathlib import Path

from validlens.errors import InputError, counted, option
from validlens.files import is_our_page
from validlens.review.answer_key import AnswerKey, key_owed
from validlens.review.export import check_free, has_texts, write_share
from validlens.review.kept_files import current, raters_set_aside
from validlens.review.people import present_names
from validlens.review.update import recomputed, save_with_reports, with_reviews
from validlens.spec import Spec
from validlens.study.rounds.kept import keep
from validlens.study.rounds.next_round import next_round, shares_out
from validlens.study.rounds.progress import Labelling, needs_a_second_rater
from validlens.study.run import Run
from validlens.study.saved.reviews import SavedReviews
from validlens.study.saved.run_folder import changing


class Handout(Spec):
    """What `label` wrote.

    Attributes:
        round: The round's number, from 1.
        shares: The ids that each rater has to label. Empty if nothing is left to label.
        pages: Each rater's page. The workbook and the CSV file are beside it.
        labelling: Where the labelling stands. If nothing was written, it says why.
        notes: What the audit team should know, in sentences.
        taken_up: How many rounds already had their labels, and were added to the saved run and its report.
    """

    round: int
    shares: dict[str, tuple[str, ...]]
    pages: dict[str, Path]
    labelling: Labelling
    notes: tuple[str, ...] = ()
    taken_up: int = 0


def label(run: str | Path, out: str | Path, *, raters: Sequence[str] = (), budget: int | None = None) -> Handout:
    """Write the next round of a saved run's items to label, aimed at whatever is still open.

    Until a round is back, this writes what is left of it. Take the answers in with `import_reviews`, and bring the run
    up to date with `with_reviews`. A round whose items already have labels counts at once, and the next is drawn.

    Args:
        run: The run's folder, which keeps the record of the rounds.
        out: The folder for each rater's page, workbook and CSV file.
        raters: Who shares the round. By default, those who had the last one, or one called `rater`.
        budget: The most items to hand out, over all rounds. By default 1,000, or as it was last given.

    Example:
        >>> import validlens as vl
        >>> study.replace(references=[], checks=[]).interrogate().save("unlabelled")
        >>> handout = vl.label("unlabelled", "round-1", raters=["ann", "bo"], budget=40)
        >>> {rater: len(ids) for rater, ids in handout.shares.items()}
        {'ann': 24, 'bo': 24}
    """
    folder, out = Path(run), Path(out)
    names = [name.strip() for name in ([raters] if isinstance(raters, str) else raters)]
    if len({name.casefold() for name in names}) < len(names):
        raise InputError("A rater is named twice. Give each a name of their own, whatever its case.")
    if out.resolve() == folder.resolve():
        raise InputError("The run's folder shows the instrument's answers, which raters must not see. Choose another.")
    saved = Run.load(folder)
    with changing(folder):
        before = with_reviews(saved, folder)
        drawn = _next_to_label(before, names, budget)
        shares, pages = shares_out(drawn), {}
        number = drawn.labelling.round
        keys = _keys_owed(drawn, folder, [share.rater for share in shares])
        if number > 1 and before.labelling.state != "waiting":
            _put_away([share.rater for share in shares], out, out / f"round-{number - 1}")
        for share in shares:
            check_free(drawn, out, share.rater)
        for share in shares:
            key = keys[share.rater]
            pages[share.rater] = write_share(drawn, share.rater, share.items, out, key=key, round=number)
        taken_up = max(number - saved.labelling.round, 0)
        if drawn.rounds is not None and (shares or taken_up):
            keep(drawn.rounds, folder, _ever_rated(saved, folder))
        if taken_up:
            save_with_reports(saved, folder)
    return Handout(
        round=number,
        shares={share.rater: share.items for share in shares},
        pages=pages,
        labelling=drawn.labelling,
        notes=_notes(before, drawn) if shares else (),
        taken_up=taken_up,
    )


def _next_to_label(run: Run, raters: Sequence[str], budget: int | None) -> Run:
    """Draw rounds until one needs a label, or none can follow."""
    drawn = next_round(run, raters, budget)
    while drawn.labelling.round > run.labelling.round:
        run = recomputed(drawn)
        drawn = next_round(run, raters, budget)
    return drawn


def _ever_rated(run: Run, folder: Path) -> set[str]:
    """Return the ids that anyone has rated, whether or not those ratings count now."""
    sent = [each.review for each in SavedReviews.load(folder).submissions if each.review]
    return {rating.item for review in (*run.reviews, *sent) for rating in review.ratings}


def _keys_owed(run: Run, folder: Path, raters: Sequence[str]) -> dict[str, AnswerKey | None]:
    """Return the key that each rater must take first, and refuse one whose ratings would only be left out."""
    renamed, set_aside = present_names(current(SavedReviews.load(folder).submissions)), raters_set_aside(folder)
    keys = {}
    for rater in raters:
        name = renamed.get(rater.casefold(), rater.casefold())
        keys[rater] = key_owed(run, folder, name)
        if name in set_aside and keys[rater] is None:
            raise InputError(
                f"The ratings of {rater} are set aside. Name the others with {option('raters')}, or give a new key."
            )
    return keys


def _put_away(raters: Sequence[str], out: Path, aside: Path) -> None:
    """Move the last round's files into a folder of their own, where an import still finds them."""
    ours = [rater for rater in raters if (page := out / f"{rater}.html").is_file() and is_our_page(page)]
    for file in (out / f"{rater}.{kind}" for rater in ours for kind in ("html", "xlsx", "csv")):
        if file.is_file() and not (aside / file.name).exists():
            aside.mkdir(exist_ok=True)
            file.rename(aside / file.name)


def _notes(before: Run, drawn: Run) -> list[str]:
    assert drawn.rounds is not None
    notes = []
    if not has_texts(drawn):
        notes.append("The run holds no text, so the files show only ids. To show it, name the text column.")
    if before.labelling.lapsed and not before.labelling.labels:
        notes.append(
            f"The labels of {counted(before.labelling.lapsed, 'item')} have lapsed, so the rounds begin again. Those "
            "labels are kept, with any rounds that drew them, and count again if the change is undone."
        )
    elif before.rounds and before.rounds.rounds[0].items != drawn.rounds.rounds[0].items:
        notes.append("The run or the budget has changed, so round 1 was drawn again. Discard its earlier files.")
    if not before.rounds and not drawn.rounds.drawn(0) and before.labelling.labels:
        notes.append(
            f"The run's {before.labelling.labels:,} labels cannot support, so the rounds do not build on them. If "
            "their raters were checked against the definition, record that, and run this again."
        )
    if needs_a_second_rater(before) and len(drawn.rounds.rounds[-1].handed[-1]) < 2:
        notes.append("This use requires raters to agree with each other, which one cannot show. Name two or more.")
    return notes
