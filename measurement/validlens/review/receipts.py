"""Says what importing a file changed."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal

from validlens.errors import counted
from validlens.review.answer_key import Mark
from validlens.review.merging import Merged, forms_of, merged_sign_offs, reviews_of
from validlens.review.people import Person, maker_of, people
from validlens.review.statements import by_subject
from validlens.spec import Spec
from validlens.study.saved.submissions import Submission
from validlens.study.sign_off import CONCLUSIONS, SignOff
from validlens.validity.reviews import Review
from validlens.validity.shared.objections import work_of
from validlens.wording import series

Outcome = Literal["added", "updated", "unchanged", "refused"]
_Marker = Callable[[Review], Mark | None]


class Receipt(Spec):
    """What became of one file.

    Attributes:
        file: Its path.
        outcome: `updated` if it changed what the same person had sent on that form.
        message: What it held and changed, or why it was refused, in sentences that name the file.
    """

    file: Path
    outcome: Outcome
    message: str


def receipt_for(path: Path, new: Submission, known: Sequence[Submission], mark: _Marker) -> Receipt:
    """Return the receipt for a file that joins those that are known."""
    maker = maker_of(new, [*(each for each in known if each.id != new.id), new])
    before = [person for person in people(known) if any(maker.has(each) for each in person.files)]
    outcome, sentences = (
        _of_sign_off(new.sign_off, maker, before) if new.sign_off else _of_review(new, maker, before, mark)
    )
    renamed = [person.name for person in before if person.name and person.name != maker.name and not new.model]
    if renamed:
        sentences.append(f"Reports now say {maker.name} for {series(renamed)}.")
    if outcome == "unchanged" and renamed:
        outcome = "updated"
    return Receipt(file=path, outcome=outcome, message=f"{new.file}: {' '.join(sentences)}")


def _of_sign_off(said: SignOff, maker: Person, before: Sequence[Person]) -> tuple[Outcome, list[str]]:
    def on_this_run(person: Person) -> list[SignOff]:
        return [each.replace(by=said.by) for each in merged_sign_offs(person.files) if each.fingerprints == run]

    run, sentences = said.fingerprints, [f"signed by {said.by}. {CONCLUSIONS[said.conclusion]}."]
    earlier, (now,) = [each for person in before for each in on_this_run(person)], on_this_run(maker)
    if not earlier:
        return "added", sentences
    if now != said:
        return "unchanged", [*sentences, f"Their later sign-off is the one that counts: {CONCLUSIONS[now.conclusion]}."]
    if earlier == [now]:
        return "unchanged", [*sentences, "That was imported before."]
    return "updated", [*sentences, f"It replaces their earlier sign-off: {CONCLUSIONS[earlier[-1].conclusion]}."]


def _of_review(new: Submission, maker: Person, before: Sequence[Person], mark: _Marker) -> tuple[Outcome, list[str]]:
    assert new.review is not None
    now = next(each for each in reviews_of(maker) if new.id in each.files)
    earlier = [each for person in before for each in reviews_of(person) if each.files & now.files]
    standing = now.reviews[-1]
    sentences = [f"{standing.source} {work_of(new.review)}."]
    result = mark(standing)
    counts, counted_before = now.marked(result), [each.marked(mark(each.reviews[-1])) for each in earlier]
    # A file that comes again, with something more said of it, brings no answer that the person has not given.
    if earlier and (new.placed or len(earlier) > 1 or new.id not in earlier[0].files):
        sentences += _answers_changed(new, maker)
    sentences += _standing_changed(new, counts, counted_before)
    if result and new.review.keyed:
        sentences.append(f"They {result}, and {'passed' if result.passed else 'have not passed'}.")
    if standing.ratings and not counts.qualified:
        sentences += _why_unchecked(now, result)
    if not earlier:
        return "added", sentences
    if len(earlier) == 1 and earlier[0].says_the_same(now):
        return "unchanged", [*sentences, "It changes nothing."]
    return "updated", sentences


def _why_unchecked(now: Merged, result: Mark | None) -> Iterator[str]:
    """Say why a rater's ratings cannot support, and what the team can do about it."""
    review = now.reviews[-1]
    if result is None:
        yield "They are not marked as checked against the definition (--qualified)."
    elif now.set_aside:
        yield "Their ratings are set aside."
    else:
        if review.qualified:
            yield "--qualified does not cover a rater who has not passed the key."
        yield (
            f'No rating can support until you leave theirs out, with `validlens review amend RUN "{review.source}" '
            "--set-aside`, or vouch for them there with --qualified."
        )


def _answers_changed(new: Submission, maker: Person) -> Iterator[str]:
    files = next(files for files in forms_of(maker) if any(each.id == new.id for each in files))
    counts: Counter[str] = Counter()
    for said in by_subject(each for each in files if not each.replaced).values():
        answers = [each for each in said if not each.is_blank]
        others = [each for each in answers if each.file.id != new.id]
        own = next((each for each in answers if each.file.id == new.id), None)
        if own is None:
            counts["kept from their other files"] += bool(others)
        elif not others:
            counts["new"] += 1
        elif own.value == others[-1].value:
            counts["as before"] += 1
        elif own is answers[-1]:
            counts["changed"] += 1
        else:
            counts["left out for a later one"] += 1
    kinds = ("new", "changed", "as before", "left out for a later one", "kept from their other files")
    if found := [f"{counts[kind]:,} {kind}" for kind in kinds if counts[kind]]:
        yield f"Answers: {', '.join(found)}."


def _standing_changed(new: Submission, now: Review, earlier: Sequence[Review]) -> Iterator[str]:
    quoted = any(each.may_quote for each in earlier)
    if quoted and not now.may_quote:
        yield "Their words are no longer quoted."
    elif earlier and now.may_quote and not quoted:
        yield "Their words may now be quoted."
    elif new.consent and not now.may_quote:
        yield (
            "It allows quotation, but is not known to be later than their refusal, so they are not quoted. If it is "
            "later, import it again with --later."
        )
    if earlier and now.qualified and all(each.qualified != now.qualified for each in earlier):
        yield f"They now count as checked, by {now.qualified.by}."
    if skips := len({each.item for each in now.ratings if each.answer is None}):
        yield f"They skipped {counted(skips, 'text')} in all."
