"""What changed between two runs, in plain words."""

import json
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic import Field

from validlens.concepts import Revision
from validlens.concepts.clauses import Clause, clauses, concept_digest, numbered_keys
from validlens.concepts.revision import STRATEGIES
from validlens.errors import InputError, counted
from validlens.reports.redaction.masks import Mask
from validlens.reports.redaction.results import redact_result, refuse_redacted
from validlens.revision.better_judge import JudgeComparison, better_judge, counterpart
from validlens.revision.changed_answers import NO_ANSWER, Relabelling, relabelling
from validlens.revision.changed_labels import labels_in_words
from validlens.revision.changed_result import Measured, change
from validlens.revision.judge_words import in_lines
from validlens.revision.ranges import Range
from validlens.spec import Spec
from validlens.study.defaults import added_since, without
from validlens.study.figures.results import Basis, Measurement
from validlens.study.run import Run
from validlens.study.saved.rebuild import evidence_of
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.validity.core.references import raters_among
from validlens.validity.shared.objections import Objection, objection_keys
from validlens.wording import VERDICTS, amount, amount_within, plausibly, quoted, region, sentence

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
PARTS = ("definition", "instrument", "context", "items", "answers", "labels", "results", "verdicts", "reviews")
"""The parts of a `Diff` that list changes, in the order in which they are told."""


class Change(Range):
    """An overall result in the later run less that in the earlier, with a 95% interval that respects any pairing."""

    kind: Basis
    option: str | None


class Diff(Spec):
    """The changes from one run to another. Each entry is a sentence, and an empty part is unchanged.

    Attributes:
        warnings: Why the two runs' numbers must not be read as a trend.
        definition: Changes to the concept's clauses, and the recorded reason.
        instrument: Changes to the instrument, its questions and how answers are combined.
        context: Changes to the context of use.
        items: Items added, removed and rewritten.
        answers: How many items changed their answer, overall and by group.
        results: The measurement in each run, and its change.
        verdicts: Lenses and findings whose verdict or bar changed.
        reviews: Objections raised or answered, and sign-offs that stopped holding.
        relabelling: The items whose answer changed. None if a run needs code that is not loaded.
        labels: Changes to the raters and their labels.
        changes: The figures behind `results`.
        judges: The two instruments against people's labels. None if no answer changed, or they cannot be compared.
        agreement: Which of them is better and on what grounds, or why that cannot be said.
        kept: If it is redacted, every piece of your own text that it still holds, by heading.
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
    labels: tuple[str, ...] = ()
    changes: tuple[Change, ...] = ()
    judges: JudgeComparison | None = None
    agreement: tuple[str, ...] = ()
    kept: dict[str, tuple[str, ...]] | None = Field(default=None, exclude=True, repr=False)

    def _repr_html_(self) -> str:
        from validlens.revision.page import notebook_summary

        return notebook_summary(self)

    def __str__(self) -> str:
        def part(title: str, lines: tuple[str, ...]) -> str:
            listed = "".join(f"\n  - {' '.join(line.split())}" for line in lines)
            return f"{title}:{listed or ' no change.'}"

        answer = [part("Which judge is better", self.agreement)] if self.agreement else []
        warnings = [f"Warning: {warning}" for warning in self.warnings]
        return "\n\n".join([*answer, *warnings, *(part(sentence(name), getattr(self, name)) for name in PARTS)])


def diff(
    before: Run,
    after: Run,
    *,
    redact: bool = False,
    mask: Mask | Sequence[Mask] = (),
    withhold: str | Sequence[str] = (),
) -> Diff:
    """Return what changed from one run to another: the definition, instrument, items, answers, results and verdicts.

    If answers changed and a run holds labels, it also says which instrument agrees better with them. Print the result
    to read it all, take one of its parts, or write it as a page with `render_comparison`.

    Args:
        before: The earlier run.
        after: The later one.
        redact: Takes out what `validlens.redact` would, and lists in `kept` the words of yours that stay.
        mask: `groups`, `systems` or both, to redact it and number those too.
        withhold: Further words or phrases, to redact it and take those out too.

    Example:
        >>> import validlens as vl
        >>> stricter = vl.Function(name="keyword_rule", function=lambda item: "can't" in item.text)
        >>> changes = vl.diff(run, study.replace(instrument=stricter).interrogate())
        >>> len(changes.relabelling.items)
        25
        >>> changes.definition
        ()
    """
    refuse_redacted([before, after])
    changes = _changes(before, after)
    if not (redact or mask or withhold):
        return changes
    instrument = tuple(_instrument(before, after, with_settings=False)) or changes.instrument
    public = changes.replace(instrument=instrument, judges=changes.judges and changes.judges.without_texts())
    return redact_result(public, [before, after], (), mask, withhold)


def _changes(before: Run, after: Run) -> Diff:
    try:
        both = evidence_of(before), evidence_of(after)
        changes, labels = relabelling(*both), tuple(labels_in_words(*both))
        answers = list(answers_in_words(changes, after.context.items_are))
    except InputError as error:
        both, changes, labels, answers = None, None, (), [f"They could not be compared. {error}"]
    judges, agreement = None, []
    if both and changes and changes.items:
        try:
            judges = better_judge({"before": both[0], "after": both[1]})
            agreement = in_lines(judges)
        except InputError as error:
            agreement = [f"That cannot be said. {error}"]
    instrument = tuple(_instrument(before, after)) or tuple(_undeclared(changes, after.context.items_are))
    context, results = tuple(_context(before, after)), list(_results(before, after, both))
    warnings = []
    if concept_digest(before.concept) != concept_digest(after.concept):
        warnings.append(
            "The two runs define the concept differently, so their numbers measure different things. Do not read the "
            "difference as a change in the AI system."
        )
    if instrument:
        warnings.append(
            "The instrument changed, so a difference in the numbers may come from it and not the AI system."
        )
    if labels and both and all(raters_among(each.profiles) for each in both) and changes and changes.shared:
        warnings.append("The labels changed, so a difference in a corrected figure or a verdict may come from them.")
    if context:
        warnings.append(
            "The context changed. The first run's evidence holds for its own context, and is not checked here."
        )
    return Diff(
        warnings=tuple(warnings),
        definition=tuple(_definition(before, after)),
        instrument=instrument,
        context=context,
        items=tuple(_items(before, after, changes)),
        answers=tuple(answers),
        results=tuple(told for told, _ in results),
        verdicts=tuple(_verdicts(before, after)),
        reviews=tuple(_reviews(before, after)),
        relabelling=changes,
        labels=labels,
        changes=tuple(figure for _, figure in results if figure),
        judges=judges,
        agreement=tuple(agreement),
    )


def answers_in_words(changes: Relabelling, noun: str) -> Iterator[str]:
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
        if len(groups) > len(listed):
            listed.append(f"and fewer in {counted(len(groups) - len(listed), 'other group')}")
        if listed:
            yield f"By {quoted(by)}, the answers that changed were: {', '.join(listed)}."


def revision_in_words(revision: Revision, version: str) -> str:
    """Return sentences on which version a revision replaces, how and why."""
    how = f"by {STRATEGIES[revision.strategy]} ({revision.strategy})"
    return f"Version {version} revises version {revision.parent} {how}. The reason: {revision.reason}"


def _definition(before: Run, after: Run) -> Iterator[str]:
    first, second = before.concept, after.concept
    if second.revises and second.revises != first.revises:
        yield revision_in_words(second.revises, second.version)
    elif first.version != second.version:
        yield f"The version went from {first.version} to {second.version}, and no reason is recorded."
    elif concept_digest(first) != concept_digest(second):
        yield f"The wording changed, though both runs call it version {second.version}."
    if first.name != second.name:
        yield _became("The name", first.name, second.name)
    old = {clause.key: clause for clause in before.clauses}
    new = {clause.key: clause for clause in clauses(second, numbered_keys(first, before.clause_keys))}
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


def _instrument(before: Run, after: Run, *, with_settings: bool = True) -> Iterator[str]:
    first, second = before.procedure, after.procedure
    if second.revises and second.revises != first.revises:
        yield revision_in_words(second.revises, second.version)
    declared = _known_to(after, before), _known_to(before, after)
    old, new = (_settings(each["instrument"]) for each in declared)
    if old["type"] != new["type"]:
        labels = [run.profiles[run.instrument] for run in (before, after)]
        yield _became("The instrument", *(f"{each.label}, {each.provenance.method}" for each in labels))
    else:
        changed = [name for name in dict.fromkeys([*old, *new]) if old.get(name) != new.get(name)]
        if with_settings:
            yield from (_became(f"Its setting {name}", old.get(name), new.get(name)) for name in changed)
        else:  # A value, or a key within a setting, may name a file, a server or a person.
            yield from (
                f"Its setting {name} changed." for name in dict.fromkeys(at.partition(".")[0] for at in changed)
            )
    for name in dict.fromkeys([*first.indicators, *second.indicators]):
        was, now = first.indicators.get(name), second.indicators.get(name)
        if was is None or now is None:
            yield f"The question {quoted(name)} was {'added' if now else 'removed'}."
        else:
            for (field, one), (_, other) in zip(was, now, strict=True):
                if one != other:
                    what = {"reflects": "phenomenon", "question": "wording"}.get(field, field)
                    yield _became(f"The {what} of the question {quoted(name)}", one, other)
    plans = [each["operationalization"] for each in declared]
    for step, what in _STEPS.items():
        if plans[0][step] != plans[1][step]:
            in_words = [getattr(procedure, step) for procedure in (first, second)]
            rules = in_words if in_words[0] != in_words[1] else [plan[step] for plan in plans]
            yield _became(f"The way of combining {what}", *rules)


def _known_to(other: Run, run: Run) -> Any:
    """Return a run's declaration, less the settings at their defaults that the other run's release did not have."""
    return without(added_since(other.declaration, run.defaults or {}), run.declaration)


def _undeclared(changes: Relabelling | None, noun: str) -> Iterator[str]:
    """Yield a sentence if an instrument that is declared alike gave the same items other answers."""
    if changes and (count := sum(NO_ANSWER not in (each.before, each.after) for each in changes.items)):
        yield (
            f"It is declared as before, but gave {count:,} of the same {noun} another answer. Its column or the model "
            "behind its name has changed, or it does not repeat its answers."
        )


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


def overall_results(run: Run) -> dict[tuple[str, str | None], Measurement]:
    """Return the instrument's measurements of the whole population, under their kind and any option counted."""
    return {
        (each.kind, each.option): each
        for each in run.measurements
        if each.instrument == run.instrument and each.group is None and each.indicator is None
    }


def result_name(kind: str, option: str | None) -> str:
    """Return what a sentence calls one of the overall results."""
    return f"The {kind} result for {quoted(option)}" if option else f"The {kind} result"


def result_in_words(measurement: Measurement | None) -> str:
    """Return a measurement with its range."""
    if measurement is None or measurement.value is None:
        return "not available"
    return amount(measurement.value, measurement.unit) + plausibly(measurement.low, measurement.high, measurement.unit)


def _results(before: Run, after: Run, both: tuple[Evidence, Evidence] | None) -> Iterator[tuple[str, Change | None]]:
    old, new = overall_results(before), overall_results(after)
    for key in dict.fromkeys([*old, *new]):
        was, now = old.get(key), new.get(key)
        if result_in_words(was) == result_in_words(now):  # A change too small to show in rounded figures is not listed.
            continue
        told = f"{result_name(*key)} was {result_in_words(was)} and is {result_in_words(now)}."
        estimate = change(Measured(both[0], was), Measured(both[1], now)) if both and was and now else None
        if estimate is None or estimate.value is None or was is None or now is None:
            yield told, None
            continue
        figure, unit = Range.of(estimate), "gap" if now.unit == "share" else now.unit
        told += f" The change is {amount_within(figure.value, figure.low, figure.high, unit)}"
        told += f"{plausibly(figure.low, figure.high, unit)}."
        if was.worst_case or now.worst_case:
            first, second = (each.worst_case or (each.value or 0, each.value or 0) for each in (was, now))
            extremes = [amount(end, unit) for end in (second[0] - first[1], second[1] - first[0])]
            told += f" Missing answers could make it anything from {extremes[0]} to {extremes[1]}."
        yield told, Change(kind=now.kind, option=now.option, **dict(figure))


def _verdicts(before: Run, after: Run) -> Iterator[str]:
    def by_key(run: Run) -> dict[tuple[Any, ...], Finding]:
        named = before.defaults is not None  # A run of validlens 0.1 does not say which indicator a finding is about.
        names = {name: counterpart(each, after.profiles) for name, each in run.profiles.items()}
        keyed: dict[tuple[Any, ...], Finding] = {}
        for each in run.findings[::-1]:
            reference = each.reference and names.get(each.reference, each.reference)
            keyed[each.lens, each.statistic, reference, each.by, each.group, each.indicator if named else None] = each
        return keyed

    old, new = by_key(before), by_key(after)
    for lens, verdict in after.lenses.items():
        if before.lenses[lens] != verdict:
            yield f"The {lens} lens went from {quoted(VERDICTS[before.lenses[lens]])} to {quoted(VERDICTS[verdict])}."
        for key in (key for key in dict.fromkeys([*reversed(new), *reversed(old)]) if key[0] == lens):
            was, now = old.get(key), new.get(key)
            either = now or was
            assert either is not None
            asked = either.question + (f" (for {quoted(either.group)})" if either.group else "")
            verdicts = [each.verdict if each else "not_examined" for each in (was, now)]
            if verdicts[0] != verdicts[1] and any(each and each.required for each in (was, now)):
                yield f"{asked} It was {quoted(VERDICTS[verdicts[0]])} and is {quoted(VERDICTS[verdicts[1]])}."
            if was and now and _bar(was) != _bar(now):
                yield f"{asked} The bar was {_bar_in_words(was)} and is {_bar_in_words(now)}."


def _bar(finding: Finding) -> tuple[tuple[float | None, float | None] | None, bool]:
    """Return the ends of a finding's bar, and whether it decides a verdict. Who set it, and why, is no change."""
    return (finding.bar.low, finding.bar.high) if finding.bar else None, finding.required


def _bar_in_words(finding: Finding) -> str:
    bar = region(finding.bar.low, finding.bar.high) if finding.bar else "none"
    return bar if finding.required else f"{bar} (for information only)"


def _objections(run: Run) -> dict[tuple[int, str], Objection]:
    """Return a run's objections by number and key, since another folder may have given the number to another."""
    keys = objection_keys(run.reviews, run.objection_keys)
    return {(each.number, keys[each.number - 1]): each for each in run.objections}


def _reviews(before: Run, after: Run) -> Iterator[str]:
    old, new = _objections(before), _objections(after)
    for key, each in new.items():
        if key not in old:
            yield f"Objection {each.number} is new, and {each.status}: {each.summary}"
        elif old[key].status != each.status:
            yield f"Objection {each.number} was {old[key].status} and is {each.status}: {each.summary}"
    if gone := len(old.keys() - new.keys()):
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
        if isinstance(value, list | tuple) and len(value) == 1:
            value = value[0]
        is_json = isinstance(value, list | tuple | dict | bool)
        return quoted(json.dumps(value, ensure_ascii=False) if is_json else str(value))

    return f"{what} was {shown(old)} and is {shown(new)}."
