"""What changed between two runs, in plain words."""

import json
from collections.abc import Iterator, Mapping
from typing import Any

from validlens.concepts import Revision
from validlens.concepts.clauses import Clause, clauses, numbering, wording
from validlens.concepts.revision import STRATEGIES
from validlens.errors import InputError, counted
from validlens.revision.changed_answers import Relabelling, relabelling
from validlens.spec import Spec
from validlens.study.figures.results import Measurement
from validlens.study.run import Run
from validlens.study.saved.rebuild import evidence_of
from validlens.validity.core.finding import Finding
from validlens.wording import figure, quoted, sentence

_VERDICTS = {
    "supports": "supported",
    "against": "a problem",
    "inconclusive": "not enough evidence",
    "not_examined": "not checked",
}
_CONTEXT = {
    "system": "The AI system",
    "population": "The population",
    "purpose": "The purpose",
    "stakes": "The level of the stakes",
    "not_for": "The list of excluded uses",
}
_STEPS = {
    "per_item": "an item's questions",
    "across_repeats": "repeats",
    "across_raters": "raters",
    "population": "items",
}
_MOST_MOVES = 6


class Diff(Spec):
    """The changes from one run to another. Each entry is a sentence, and an empty part is unchanged.

    Attributes:
        warnings: Why the two runs' numbers must not be read as a trend.
        definition: Changes to the concept's clauses, and the recorded reason.
        instrument: Changes to the instrument, its questions and how answers are combined.
        context: Changes to the context of use.
        items: Items added, removed and rewritten.
        answers: How many items changed their answer, overall and by group.
        results: The measurement in each run.
        verdicts: Lenses and findings whose verdict or bar changed.
        reviews: Objections raised or answered, and sign-offs that stopped holding.
        relabelling: The items whose answer changed. None if a run needs code that is not loaded.
    """

    warnings: tuple[str, ...]
    definition: tuple[str, ...]
    instrument: tuple[str, ...]
    context: tuple[str, ...]
    items: tuple[str, ...]
    answers: tuple[str, ...]
    results: tuple[str, ...]
    verdicts: tuple[str, ...]
    reviews: tuple[str, ...]
    relabelling: Relabelling | None

    def __str__(self) -> str:
        parts = [f"Warning: {warning}" for warning in self.warnings]
        for name, changes in self:
            if name not in ("warnings", "relabelling"):
                listed = "".join(f"\n  - {' '.join(change.split())}" for change in changes)
                parts.append(f"{sentence(name)}:{listed or ' no change.'}")
        return "\n\n".join(parts)


def diff(before: Run, after: Run) -> Diff:
    """Return what changed from one run to another."""
    try:
        changes = relabelling(evidence_of(before), evidence_of(after))
        answers = list(describe(changes, after.context.items_are))
    except InputError as error:
        changes, answers = None, [f"They could not be compared. {error}"]
    instrument, context = tuple(_instrument(before, after)), tuple(_context(before, after))
    warnings = {
        "The two runs define the concept differently, so their numbers measure different things. Do not read the "
        "difference as a change in the AI system.": wording(before.concept) != wording(after.concept),
        "The instrument changed, so a difference in the numbers may come from it and not the AI system.": instrument,
        "The context changed. The first run's evidence holds for its own context, and is not checked here.": context,
    }
    return Diff(
        warnings=tuple(warning for warning, holds in warnings.items() if holds),
        definition=tuple(_definition(before, after)),
        instrument=instrument,
        context=context,
        items=tuple(_items(before, after, changes)),
        answers=tuple(answers),
        results=tuple(_results(before, after)),
        verdicts=tuple(_verdicts(before, after)),
        reviews=tuple(_reviews(before, after)),
        relabelling=changes,
    )


def describe(changes: Relabelling, noun: str) -> Iterator[str]:
    """Yield sentences on the answers that changed; none if none did."""
    if not changes.shared:
        yield f"The two runs have no {noun} in common, so their answers cannot be compared."
    if not changes.items:
        return
    moves = [f"{count:,} from {quoted(old)} to {quoted(new)}" for old, new, count in changes.moves]
    detail = f": {', '.join(moves)}" if len(moves) <= _MOST_MOVES else ""
    yield f"Of the {changes.shared:,} {noun} in both runs, {len(changes.items):,} got another answer{detail}."
    for by in dict.fromkeys(group.by for group in changes.groups):
        groups = [group for group in changes.groups if group.by == by and group.changed]
        groups.sort(key=lambda group: -group.changed / group.shared)
        listed = [f"{quoted(each.group)} {each.changed:,} of {each.shared:,}" for each in groups[:_MOST_MOVES]]
        rest = f", and fewer in {counted(len(groups) - len(listed), 'other group')}" * (len(groups) > len(listed))
        if listed:
            yield f"By {quoted(by)}, the answers that changed were: {', '.join(listed)}{rest}."


def revised(revision: Revision, version: str) -> str:
    """Return a revision's record as sentences."""
    how = f"by {STRATEGIES[revision.strategy]} ({revision.strategy})"
    return f"Version {version} revises version {revision.parent} {how}. The reason: {revision.reason}"


def _definition(before: Run, after: Run) -> Iterator[str]:
    first, second = before.concept, after.concept
    if second.revises and second.revises != first.revises:
        yield revised(second.revises, second.version)
    elif first.version != second.version:
        yield f"The version went from {first.version} to {second.version}, and no reason is recorded."
    elif wording(first) != wording(second):
        yield f"The wording changed, though both runs call it version {second.version}."
    if first.name != second.name:
        yield _became("The name", first.name, second.name)
    old = {clause.key: clause for clause in before.clauses}
    new = {clause.key: clause for clause in clauses(second, numbering(first, before.clause_keys))}
    new |= {clause.key: clause for clause in after.clauses} if after.clause_keys else {}
    for key in dict.fromkeys([*old, *new]):
        if key not in new:
            yield f"{_named(old[key])} was removed. It read: {quoted(old[key].text)}"
        elif key not in old:
            yield f"{_named(new[key])} is new: {quoted(new[key].text)}"
        else:
            yield from _clause(old[key], new[key])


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


def _instrument(before: Run, after: Run) -> Iterator[str]:
    first, second = before.procedure, after.procedure
    if second.revises and second.revises != first.revises:
        yield revised(second.revises, second.version)
    old, new = (_settings(run.declaration["instrument"]) for run in (before, after))
    if old["type"] != new["type"]:
        labels = [run.profiles[run.instrument] for run in (before, after)]
        yield _became("The instrument", *(f"{each.label}, {each.provenance.method}" for each in labels))
    else:
        changed = (name for name in dict.fromkeys([*old, *new]) if old.get(name) != new.get(name))
        yield from (_became(f"Its setting {name}", old.get(name), new.get(name)) for name in changed)
    for name in dict.fromkeys([*first.indicators, *second.indicators]):
        was, now = first.indicators.get(name), second.indicators.get(name)
        if was is None or now is None:
            yield f"The question {quoted(name)} was {'added' if now else 'removed'}."
        else:
            for (field, one), (_, other) in zip(was, now, strict=True):
                if one != other:
                    what = {"reflects": "phenomenon", "question": "wording"}.get(field, field)
                    yield _became(f"The {what} of the question {quoted(name)}", one, other)
    plans = [run.declaration["operationalization"] for run in (before, after)]
    for step, what in _STEPS.items():
        if plans[0][step] != plans[1][step]:
            in_words = [getattr(procedure, step) for procedure in (first, second)]
            rules = in_words if in_words[0] != in_words[1] else [plan[step] for plan in plans]
            yield _became(f"The way of combining {what}", *rules)


def _settings(declared: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """Return nested settings under dotted names."""
    flat: dict[str, Any] = {}
    for name, value in declared.items():
        flat |= _settings(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat


def _context(before: Run, after: Run) -> Iterator[str]:
    for field, what in _CONTEXT.items():
        if (old := getattr(before.context, field)) != (new := getattr(after.context, field)):
            yield _became(what, old, new)


def _items(before: Run, after: Run, changes: Relabelling | None) -> Iterator[str]:
    old, new = (set(run.items.ids[run.items.having("population")]) for run in (before, after))
    if old != new:
        yield f"There were {len(old):,} and are {len(new):,}: {len(new - old):,} added, {len(old - new):,} removed."
    if changes and changes.rewritten:
        yield f"The text changed for {changes.rewritten:,} of those that kept their id."
    probes = [int(run.items.having("probe").sum()) for run in (before, after)]
    if probes[0] != probes[1]:
        yield f"There were {probes[0]:,} test examples and are {probes[1]:,}."


def headline(run: Run) -> dict[str, Measurement]:
    """Return the instrument's measurements of the whole population, each under what a sentence calls it."""
    return {
        f"The {each.kind} result" + (f" for {quoted(each.option)}" if each.option else ""): each
        for each in run.measurements
        if each.instrument == run.instrument and each.group is None
    }


def measured(measurement: Measurement | None) -> str:
    """Return a measurement with its range."""
    if measurement is None or measurement.value is None:
        return "not available"
    ends = [figure(end, measurement.unit) for end in (measurement.low, measurement.high) if end is not None]
    span = f" (plausibly {ends[0].removesuffix(' in 100')} to {ends[1].removesuffix(' in 100')})" if ends else ""
    return figure(measurement.value, measurement.unit) + span


def _results(before: Run, after: Run) -> Iterator[str]:
    old, new = headline(before), headline(after)
    for name in dict.fromkeys([*old, *new]):
        if (was := measured(old.get(name))) != (now := measured(new.get(name))):
            yield f"{name} was {was} and is {now}."


def _verdicts(before: Run, after: Run) -> Iterator[str]:
    def by_key(run: Run) -> dict[tuple[Any, ...], Finding]:
        return {(each.lens, each.statistic, each.reference, each.by, each.group): each for each in run.findings[::-1]}

    old, new = by_key(before), by_key(after)
    for lens, verdict in after.lenses.items():
        if before.lenses[lens] != verdict:
            yield f"The {lens} lens went from {quoted(_VERDICTS[before.lenses[lens]])} to {quoted(_VERDICTS[verdict])}."
        for key in (key for key in dict.fromkeys([*reversed(new), *reversed(old)]) if key[0] == lens):
            was, now = old.get(key), new.get(key)
            either = now or was
            assert either is not None
            asked = either.question + (f" (for {quoted(either.group)})" if either.group else "")
            verdicts = [each.verdict if each else "not_examined" for each in (was, now)]
            if verdicts[0] != verdicts[1] and any(each and each.required for each in (was, now)):
                yield f"{asked} It was {quoted(_VERDICTS[verdicts[0]])} and is {quoted(_VERDICTS[verdicts[1]])}."
            if was and now and (bars := [_bar(was), _bar(now)])[0] != bars[1]:
                yield f"{asked} The bar was {bars[0]} and is {bars[1]}."


def _bar(finding: Finding) -> str:
    ends = {"at least": finding.bar.low, "at most": finding.bar.high} if finding.bar else {}
    bar = " and ".join(f"{words} {end:g}" for words, end in ends.items() if end is not None) or "none"
    return bar + " (for information only)" * (not finding.required)


def _reviews(before: Run, after: Run) -> Iterator[str]:
    old = {(each.number, each.summary): each.status for each in before.objections}
    for each in after.objections:
        if (was := old.get((each.number, each.summary))) != each.status:
            change = f"was {was} and is" if was else "is new, and"
            yield f"Objection {each.number} {change} {each.status}: {each.summary}"
    if gone := len(old.keys() - {(each.number, each.summary) for each in after.objections}):
        yield f"The second run does not show {counted(gone, 'objection')} from the first."
    holding = [[each.sign_off for each in run.signatures if each.status == "valid"] for run in (before, after)]
    yield from (
        f"The sign-off by {each.by} does not hold for the second run." for each in holding[0] if each not in holding[1]
    )
    yield from (f"{each.by} has signed the second run." for each in holding[1] if each not in holding[0])


def _became(what: str, old: Any, new: Any) -> str:
    def shown(value: Any) -> str:
        if value is None or value == ():
            return "not set"
        is_json = isinstance(value, list | tuple | dict | bool)
        return quoted(json.dumps(value, ensure_ascii=False) if is_json else str(value))

    return f"{what} was {shown(old)} and is {shown(new)}."
