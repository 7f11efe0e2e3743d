"""Freezes a study's plan before the evidence is seen, and lists what has changed since."""

import json
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from validlens.concepts import Claim
from validlens.errors import InputError
from validlens.files import read_versioned, written_whole
from validlens.spec import Spec, fingerprint
from validlens.study.defaults import added_since, without
from validlens.validity.core.bars import Bar
from validlens.wording import quoted, region

FORMAT = 1
_PARTS = {
    "operationalization": "the definition, the questions or the way that answers are combined",
    "instrument": "the instrument",
    "items": "which items are read, or how they are grouped",
    "context": "the context of use",
    "seed": "the seed of the random draws",
}


class Change(Spec):
    """One difference between a study and its locked plan.

    Attributes:
        check: The type of the check that changed. None for another part of the study.
        setting: The check's field. None if the whole check was added or removed.
        before: The locked value, in words.
        after: The value now.
        summary: The change, in a sentence.
    """

    check: str | None = None
    setting: str | None = None
    before: str | None = None
    after: str | None = None
    summary: str


class Lock(Spec):
    """When a study's plan was locked, and every change since.

    Attributes:
        locked: When.
        fingerprint: A digest of the plan and that time. Send it to someone else to make the lock binding.
        changes: Empty if the study is as it was planned.
    """

    locked: datetime
    fingerprint: str
    changes: tuple[Change, ...] = ()


def write_lock(path: Path, declaration: dict[str, Any]) -> Lock:
    """Freeze the plan in a study's declaration. A lock that is already there is never replaced."""
    if path.exists():
        raise InputError(
            f"{path} is already there. A lock is never replaced, so that the report can list every change since."
        )
    now = datetime.now(UTC).replace(microsecond=0)
    content = {"locked": now.isoformat(), "plan": {part: declaration[part] for part in ("checks", "claims", *_PARTS)}}
    digest = fingerprint(content)
    with written_whole(path) as draft:
        text = json.dumps({"format": FORMAT, "fingerprint": digest, **content}, indent=1)
        draft.write_text(text + "\n", encoding="utf-8")
    return Lock(locked=now, fingerprint=digest)


def read_lock(path: Path, declaration: dict[str, Any], defaults: dict[str, Any]) -> Lock:
    """Return a lock, with the ways in which a study's declaration now differs from it.

    A setting that a later validlens added is no change while it holds its default.
    """
    digest, content = read_versioned(
        path,
        lambda saved: (saved["fingerprint"], {"locked": saved["locked"], "plan": saved["plan"]}),
        newest=FORMAT,
        advice="It is the study's lock: restore it from a copy.",
        missing=f"The study's lock {path} is not there. Make it with `validlens lock`, or restore it.",
    )
    if fingerprint(content) != digest:
        raise InputError(f"{path} has been edited since it was locked. Restore it, and change the study instead.")
    plan = content["plan"]
    changes = [
        *_changed_checks(plan["checks"], declaration["checks"]),
        *_changed_claims(plan.get("claims", []), declaration["claims"]),
        *_changed_use(plan["context"], declaration["context"]),
    ]
    now = without(added_since(plan, defaults), declaration)
    plan, now = (each | {"context": _without_use(each["context"])} for each in (plan, now))
    changes += [
        Change(setting=part, summary=f"There has been a change to {words}.")
        for part, words in _PARTS.items()
        if not _same(plan[part], now[part])
    ]
    return Lock(locked=content["locked"], fingerprint=digest, changes=tuple(changes))


def _changed_claims(locked: list[dict[str, Any]], current: list[dict[str, Any]]) -> Iterator[Change]:
    """A claim with any other setting is another claim. Their order and their reasons are no change."""
    before, after = ([Claim.model_validate(each).replace(why=None) for each in claims] for claims in (locked, current))
    for was in (_claim_words(claim) for claim in before if claim not in after):
        yield Change(setting="claims", before=was, summary=f"The claim {was} was removed.")
    for now in (_claim_words(claim) for claim in after if claim not in before):
        yield Change(setting="claims", after=now, summary=f"The claim {now} was added.")


def _claim_words(claim: Claim) -> str:
    settings = claim.model_dump(include={"by", "misses"}, exclude_defaults=True)
    return f"{quoted(str(claim))} ({_words(settings)})" if settings else quoted(str(claim))


def _changed_use(locked: dict[str, Any], current: dict[str, Any]) -> Iterator[Change]:
    """List each change to the evidence that is required. A lock of validlens 0.1 has none of these settings."""
    if (was := _words(locked.get("use"))) != (now := _words(current["use"])):
        yield Change(setting="use", before=was, after=now, summary=f"The use was {was} and is now {now}.")
    for setting, what in (("requires", "requirement"), ("waives", "waiver")):
        before, after = locked.get(setting, ()), current[setting]
        for name in (each for each in before if each not in after):
            yield Change(setting=setting, before=name, summary=f"The {what} of {name} was removed.")
        for name in (each for each in after if each not in before):
            yield Change(setting=setting, after=name, summary=f"The {what} of {name} was added.")


def _without_use(context: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in context.items() if name not in ("use", "requires", "waives")}


def _changed_checks(locked: list[dict[str, Any]], current: list[dict[str, Any]]) -> Iterator[Change]:
    """Pair each locked check with the most alike check of its type, so that reordering is no change."""
    before, after = dict(enumerate(locked)), dict(enumerate(current))
    pairs = [
        (len(settings := _changed_settings(old, new)), i, j, settings)
        for i, old in before.items()
        for j, new in after.items()
        if old["type"] == new["type"]
    ]
    for _, i, j, settings in sorted(pairs, key=lambda pair: pair[:3]):
        if i in before and j in after:
            old, new = before.pop(i), after.pop(j)
            for setting in settings:
                was, now = _words(old[setting]), _words(new[setting])
                summary = f"In the check {_name(old)}, {setting} was {was} and is now {now}."
                yield Change(check=old["type"], setting=setting, before=was, after=now, summary=summary)
    for check in before.values():
        yield Change(check=check["type"], before=_bars(check), summary=f"The check {_name(check)} was removed.")
    for check in after.values():
        yield Change(check=check["type"], after=_bars(check), summary=f"The check {_name(check)} was added.")


def _changed_settings(old: dict[str, Any], new: dict[str, Any]) -> list[str]:
    return [name for name in old if name in new and not _same(old[name], new[name])]


def _same(old: Any, new: Any) -> bool:
    """Compare two declarations. A field that only one version of validlens has is no change, nor is a bar's reason."""
    if _is_bar(old) and _is_bar(new):
        return bool((old["low"], old["high"]) == (new["low"], new["high"]))
    if isinstance(old, dict) and isinstance(new, dict):
        names = old.keys() & new.keys() if "type" in old and "type" in new else old.keys() | new.keys()
        return all(_same(old.get(name), new.get(name)) for name in names)
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_same, old, new))
    return bool(old == new)


def _is_bar(value: Any) -> bool:
    return isinstance(value, dict) and value.get("type") in Bar.saved_types()


def _words(value: Any) -> str:
    if _is_bar(value):
        return region(value["low"], value["high"])
    if isinstance(value, list):
        return ", ".join(map(_words, value)) or "empty"
    if isinstance(value, dict):
        return "; ".join(f"{name}: {_words(each)}" for name, each in value.items()) or "empty"
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "not set" if value is None else str(value)


def _name(check: dict[str, Any]) -> str:
    return str(check["type"]) + (f" (with {check['reference']})" if check.get("reference") else "")


def _bars(check: dict[str, Any]) -> str:
    return _words({name: value for name, value in check.items() if _is_bar(value)})
