"""What differs in two runs' declarations, findings and reviews. `diff_words` puts it into sentences."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from validlens.concepts.clauses import clauses, numbered_keys
from validlens.revision.better_judge import counterpart
from validlens.study.defaults import added_since, without
from validlens.study.run import Run
from validlens.validity.core.finding import Finding, Lens
from validlens.validity.shared.objections import Objection, objection_keys


class Edit(NamedTuple):
    """Something that differs between two runs, under its key. It is None in a run that lacks it."""

    key: Any
    was: Any
    now: Any


def edits(old: Mapping[Any, Any], new: Mapping[Any, Any]) -> list[Edit]:
    """Return the entries that differ, in the order of the first mapping and then of the second."""
    pairs = (Edit(key, old.get(key), new.get(key)) for key in dict.fromkeys([*old, *new]))
    return [each for each in pairs if each.was != each.now]


def changed_clauses(before: Run, after: Run) -> list[Edit]:
    """Return the clauses of the definition that differ."""
    new = {clause.key: clause for clause in clauses(after.concept, numbered_keys(before.concept, before.clause_keys))}
    new |= {clause.key: clause for clause in after.clauses} if after.clause_keys else {}
    return edits({clause.key: clause for clause in before.clauses}, new)


def changed_settings(before: Run, after: Run) -> list[Edit]:
    """Return the instrument's settings that differ, under dotted names. Its class is the setting `type`."""
    return edits(*(_flattened(each["instrument"]) for each in _declarations(before, after)))


def changed_plan(before: Run, after: Run) -> list[Edit]:
    """Return the fields of the operationalization that differ, as they were declared."""
    return edits(*(each["operationalization"] for each in _declarations(before, after)))


def _declarations(before: Run, after: Run) -> Iterator[Any]:
    """Yield each run's declaration, less the settings at their defaults that the other run's release did not have."""
    for run, other in ((before, after), (after, before)):
        yield without(added_since(other.declaration, run.defaults or {}), run.declaration)


def _flattened(declared: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in declared.items():
        flat |= _flattened(value, f"{prefix}{name}.") if isinstance(value, dict) else {prefix + name: value}
    return flat


def changed_findings(before: Run, after: Run, lens: Lens) -> list[Edit]:
    """Return a lens's findings that differ in any way, in the later run's order."""

    def by_key(run: Run) -> dict[tuple[Any, ...], Finding]:
        named = before.defaults is not None  # A run of validlens 0.1 does not say which indicator a finding is about.
        names = {name: counterpart(each, after.profiles) for name, each in run.profiles.items()}
        keyed: dict[tuple[Any, ...], Finding] = {}
        for each in (at for at in run.findings if at.lens == lens):
            reference = each.reference and names.get(each.reference, each.reference)
            keyed.setdefault((each.statistic, reference, each.by, each.group, each.indicator if named else None), each)
        return keyed

    return [Edit(key, was, now) for key, now, was in edits(by_key(after), by_key(before))]


def changed_objections(before: Run, after: Run) -> list[Edit]:
    """Return the objections that are new or gone, or whose status differs."""
    found = edits(_objections(before), _objections(after))
    return [each for each in found if not (each.was and each.now and each.was.status == each.now.status)]


def _objections(run: Run) -> dict[tuple[int, str], Objection]:
    """Return a run's objections by number and key, since another folder may have given the number to another."""
    keys = objection_keys(run.reviews, run.objection_keys)
    return {(each.number, keys[each.number - 1]): each for each in run.objections}


def signers_of_only(run: Run, other: Run) -> list[str]:
    """Return those whose sign-off holds for one run and not for another."""
    here, there = ([each.sign_off for each in at.signatures if each.status == "valid"] for at in (run, other))
    return [each.by for each in here if each not in there]
