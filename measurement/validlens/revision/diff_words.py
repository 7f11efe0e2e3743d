"""The changes between two runs in sentences, a function for each part of a `Diff`."""

import json
from collections.abc import Iterator
from typing import Any

from validlens.concepts import Revision
from validlens.concepts.clauses import Clause, concept_digest
from validlens.concepts.revision import STRATEGIES
from validlens.errors import counted
from validlens.reports.sections.topics import shown_verdict
from validlens.revision.changed_answers import NO_ANSWER, Relabelling
from validlens.revision.changed_result import ChangedResult
from validlens.revision.changed_study import (
    changed_clauses,
    changed_findings,
    changed_objections,
    changed_plan,
    changed_settings,
    edits,
    signers_of_only,
)
from validlens.study.figures.results import Measurement
from validlens.study.run import Run
from validlens.validity.core.finding import Finding
from validlens.wording import VERDICTS, amount, quoted, region, with_range

_CONTEXT = {
    "system": "The AI system",
    "population": "The population",
    "purpose": "The purpose",
    "use": "The use",
    "stakes": "The level of the stakes",
    "not_for": "The list of excluded uses",
    "requires": "The list of further requirements",
    "waives": "The list of waivers",
}
_STEPS = {
    "per_item": "an item's questions",
    "across_repeats": "repeats",
    "across_raters": "raters",
    "population": "items",
}
_MOST_MOVES = 6

OTHER_CONCEPT = (
    "The two runs define the concept differently, so their numbers measure different things. Do not read the "
    "difference as a change in the AI system."
)
OTHER_INSTRUMENT = "The instrument changed, so a difference in the numbers may come from it and not the AI system."
OTHER_LABELS = "The labels changed, so a difference in a corrected figure or a verdict may come from them."
OTHER_CONTEXT = "The context changed. The first run's evidence holds for its own context, and is not checked here."


def answers_in_words(changes: Relabelling, noun: str) -> Iterator[str]:
    """Yield sentences on the answers that changed; none if none did."""
    if not changes.shared:
        yield f"The two runs have no {noun} in common, so their answers cannot be compared."
    elif changes.rewritten > changes.shared:
        yield f"Answers can be compared on only {changes.shared:,} of the {noun}, as the rest have other texts."
    if not changes.items:
        return
    moves = [f"{count:,} from {quoted(old)} to {quoted(new)}" for old, new, count in changes.moves]
    detail = f": {', '.join(moves)}" if len(moves) <= _MOST_MOVES else ""
    yield f"Of the {changes.shared:,} {noun} in both runs, {len(changes.items):,} got another answer{detail}."
    for by in dict.fromkeys(group.by for group in changes.groups):
        groups = [group for group in changes.groups if group.by == by and group.changed]
        groups.sort(key=lambda group: -group.changed / group.shared)
        listed = [f"{quoted(each.group)} {each.changed:,} of {each.shared:,}" for each in groups[:_MOST_MOVES]]
        if len(groups) > len(listed):
            listed.append(f"and fewer in {counted(len(groups) - len(listed), 'other group')}")
        if listed:
            yield f"By {quoted(by)}, the answers that changed were: {', '.join(listed)}."


def revision_in_words(revision: Revision, version: str) -> str:
    """Return sentences on which version a revision replaces, how and why."""
    how = f"by {STRATEGIES[revision.strategy]} ({revision.strategy})"
    return f"Version {version} revises version {revision.parent} {how}. The reason: {revision.reason}"


def definition_in_words(before: Run, after: Run) -> Iterator[str]:
    """Yield sentences on the concept's version, name and clauses."""
    first, second = before.concept, after.concept
    if second.revises and second.revises != first.revises:
        yield revision_in_words(second.revises, second.version)
    elif first.version != second.version:
        yield f"The version went from {first.version} to {second.version}, and no reason is recorded."
    elif concept_digest(first) != concept_digest(second):
        yield f"The wording changed, though both runs call it version {second.version}."
    if first.name != second.name:
        yield _became("The name", first.name, second.name)
    for _, was, now in changed_clauses(before, after):
        if now is None:
            yield f"{_named(was)} was removed. It read: {quoted(was.text)}"
        elif was is None:
            yield f"{_named(now)} is new: {quoted(now.text)}"
        else:
            yield from _clause(was, now)


def _clause(old: Clause, new: Clause) -> Iterator[str]:
    if old.heading != new.heading:
        yield f"{_named(old)} is now {new.heading[0].lower()}{new.heading[1:]}: {quoted(new.text)}"
    elif old.text != new.text:
        yield _became(_named(new), old.text, new.text)
    for kind, was, now in (
        ("example", old.examples, new.examples),
        ("counterexample", old.counterexamples, new.counterexamples),
    ):
        yield from (f"Clause {new.number} gained the {kind} {quoted(text)}" for text in now if text not in was)
        yield from (f"Clause {new.number} lost the {kind} {quoted(text)}" for text in was if text not in now)


def _named(clause: Clause) -> str:
    return f"Clause {clause.number} ({clause.heading[0].lower()}{clause.heading[1:]})"


def instrument_in_words(before: Run, after: Run, *, with_settings: bool = True) -> Iterator[str]:
    """Yield sentences on the instrument's settings, its questions, and how its answers are combined."""
    first, second = before.procedure, after.procedure
    if second.revises and second.revises != first.revises:
        yield revision_in_words(second.revises, second.version)
    settings = changed_settings(before, after)
    if any(each.key == "type" for each in settings):
        labels = [run.profiles[run.instrument] for run in (before, after)]
        yield _became("The instrument", *(f"{each.label}, {each.provenance.method}" for each in labels))
    elif with_settings:
        yield from (_became(f"Its setting {name}", was, now) for name, was, now in settings)
    else:  # A value, or a key within a setting, may name a file, a server or a person.
        names = dict.fromkeys(each.key.partition(".")[0] for each in settings)
        yield from (f"Its setting {name} changed." for name in names)
    for name, was, now in edits(first.indicators, second.indicators):
        if was is None or now is None:
            yield f"The question {quoted(name)} was {'added' if now else 'removed'}."
        else:
            for field, one, other in edits(dict(was), dict(now)):
                what = {"reflects": "phenomenon", "question": "wording"}.get(field, field)
                yield _became(f"The {what} of the question {quoted(name)}", one, other)
    for step, *declared in changed_plan(before, after):
        if step in _STEPS:
            in_words = [getattr(procedure, step) for procedure in (first, second)]
            yield _became(f"The way of combining {_STEPS[step]}", *in_words if in_words[0] != in_words[1] else declared)


def undeclared_in_words(changes: Relabelling | None, noun: str) -> Iterator[str]:
    """Yield a sentence if an instrument that is declared alike gave the same items other answers."""
    if changes and (count := sum(NO_ANSWER not in (each.before, each.after) for each in changes.items)):
        yield (
            f"It is declared as before, but gave {count:,} of the same {noun} another answer. Its column or the model "
            "behind its name has changed, or it does not repeat its answers."
        )


def context_in_words(before: Run, after: Run) -> Iterator[str]:
    """Yield sentences on the context of use."""
    contexts = ({what: getattr(run.context, field) for field, what in _CONTEXT.items()} for run in (before, after))
    yield from (_became(*each) for each in edits(*contexts))


def items_in_words(before: Run, after: Run, changes: Relabelling | None) -> Iterator[str]:
    """Yield sentences on the items that were added, removed and rewritten."""
    old, new = (set(run.items.ids[run.items.having("population")]) for run in (before, after))
    if old != new:
        yield f"There were {len(old):,} and are {len(new):,}: {len(new - old):,} added, {len(old - new):,} removed."
    if changes and changes.rewritten:
        yield f"The text changed for {changes.rewritten:,} of those that kept their id."
    probes = [int(run.items.having("probe").sum()) for run in (before, after)]
    if probes[0] != probes[1]:
        yield f"There were {probes[0]:,} test examples and are {probes[1]:,}."


def result_name(kind: str, option: str | None) -> str:
    """Return what a sentence calls one of the overall results."""
    return f"The {kind} result for {quoted(option)}" if option else f"The {kind} result"


def result_in_words(measurement: Measurement | None) -> str:
    """Return a measurement with its range."""
    if measurement is None or measurement.value is None:
        return "not available"
    return with_range(measurement.value, measurement.low, measurement.high, measurement.unit)


def change_in_words(result: ChangedResult) -> str:
    """Return sentences on an overall result in each run, and on its change."""
    told = f"{result_name(*result.key)} was {result_in_words(result.was)} and is {result_in_words(result.now)}."
    if (figure := result.change) is None or result.now is None:
        return told
    unit = "gap" if result.now.unit == "share" else result.now.unit
    told += f" The change is {with_range(figure.value, figure.low, figure.high, unit)}."
    if result.worst_case:
        least, most = (amount(end, unit) for end in result.worst_case)
        told += f" Missing answers could make it anything from {least} to {most}."
    return told


def verdicts_in_words(before: Run, after: Run) -> Iterator[str]:
    """Yield sentences on the lenses and the findings whose verdict or bar changed."""
    for lens, verdict in after.lenses.items():
        if before.lenses[lens] != verdict:
            yield f"The {lens} lens went from {quoted(VERDICTS[before.lenses[lens]])} to {quoted(VERDICTS[verdict])}."
        for _, was, now in changed_findings(before, after, lens):
            either = now or was
            asked = either.question + (f" (for {quoted(either.group)})" if either.group else "")
            verdicts = [shown_verdict(each) if each else "not_examined" for each in (was, now)]
            told = list(_bars(was, now))
            if verdicts[0] != verdicts[1] and any(each and each.required for each in (was, now)):
                told.insert(0, f"It was {quoted(VERDICTS[verdicts[0]])} and is {quoted(VERDICTS[verdicts[1]])}.")
            if told:
                yield " ".join([asked, *told])


def _bars(was: Finding | None, now: Finding | None) -> Iterator[str]:
    """Yield how a finding's bar changed, and whether it decides a verdict. Who set it, and why, is no change."""
    old, new = (region(each.bar.low, each.bar.high) if each and each.bar else None for each in (was, now))
    if was is None or now is None:
        if was and was.required and was.group is None and old:
            yield f"It is no longer held to its bar of {old}."
        return
    if old and new and old != new:
        yield f"The bar was {old} and is {new}."
    # A finding with nothing to measure, such as the failures of a judge that had none, shows no bar and has lost none.
    if old and shown_verdict(now) == "information":
        yield f"Its bar of {old} was dropped, so the figure is for information only."
    elif new and shown_verdict(was) == "information":
        yield f"The figure was for information only, and now has a bar of {new}."
    elif was.required != now.required:
        yield f"It {'now counts' if now.required else 'no longer counts'} towards the verdict."


def reviews_in_words(before: Run, after: Run) -> Iterator[str]:
    """Yield sentences on objections and sign-offs."""
    objections = changed_objections(before, after)
    for _, was, now in objections:
        if was is None:
            yield f"Objection {now.number} is new, and {now.status}: {now.summary}"
        elif now is not None:
            yield f"Objection {now.number} was {was.status} and is {now.status}: {now.summary}"
    if gone := sum(each.now is None for each in objections):
        yield f"The second run does not show {counted(gone, 'objection')} from the first."
    yield from (f"The sign-off by {name} does not hold for the second run." for name in signers_of_only(before, after))
    yield from (f"{name} has signed the second run." for name in signers_of_only(after, before))


def _became(what: str, old: Any, new: Any) -> str:
    def shown(value: Any) -> str:
        if value is None or value == ():
            return "not set"
        if isinstance(value, list | tuple) and len(value) == 1:
            value = value[0]
        is_json = isinstance(value, list | tuple | dict | bool)
        return quoted(json.dumps(value, ensure_ascii=False) if is_json else str(value))

    return f"{what} was {shown(old)} and is {shown(new)}."
