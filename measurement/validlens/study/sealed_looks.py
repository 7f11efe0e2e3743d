"""Counts the looks at sealed items, in a file beside the sample."""

import json
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from validlens.errors import InputError
from validlens.instruments.scales import Ordinal
from validlens.spec import fingerprint
from validlens.validity.core.evidence import Evidence

LEDGER = "looks.jsonl"


def count_looks(evidence: Evidence) -> Evidence:
    """Record this look at each sealed sample, and return the evidence with the counts in its profiles.

    A look is known by the answers that it compares, so that running an unchanged study again is not a new one.
    """
    profiles = dict(evidence.profiles)
    for name, profile in evidence.profiles.items():
        sample = profile.provenance.sample
        if sample is None or sample.folder is None:
            continue
        counts: dict[str, int] = {}
        if sample.part == "sealed":
            ids = sorted(sample.probabilities or ())
            looks = _record(sample.folder / LEDGER, _digest(evidence, None, ids), _digest(evidence, name, ids))
            counts = {"looks": len(looks), "versions": len({instrument for instrument, _ in looks})}
        counted = sample.model_copy(update={"folder": None, **counts})
        profiles[name] = profile.replace(provenance=profile.provenance.replace(sample=counted))
    return replace(evidence, profiles=profiles)


def _digest(evidence: Evidence, name: str | None, ids: list[str]) -> str:
    """Digest an instrument's values, rounded so that another machine's floating-point error is not a new version."""
    scores = evidence.scores(name)
    values = scores.values.copy()
    if scores.tied.any():  # Ledgers hold a tie as its lower answer on an ordinal scale, and as no answer on others.
        lower = scores.scale.codes[(scores.shares > 0).argmax(axis=1)] if isinstance(scores.scale, Ordinal) else np.nan
        values = np.where(scores.tied, lower, values)
    values = np.append(values, np.nan)[evidence.items.positions(ids)]
    return fingerprint([f"{value:.3g}" for value in values])


def _record(ledger: Path, instrument: str, labels: str) -> set[tuple[str, str]]:
    try:
        lines = ledger.read_bytes()
        entries = [json.loads(line) for line in lines.splitlines() if line.strip()]
        looks = {(entry["instrument"], entry["labels"]) for entry in entries}
        if (instrument, labels) not in looks:
            now = datetime.now(UTC).isoformat(timespec="seconds")
            with ledger.open("a", encoding="utf-8") as file:
                if lines and not lines.endswith(b"\n"):
                    file.write("\n")
                file.write(json.dumps({"at": now, "instrument": instrument, "labels": labels}) + "\n")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise InputError(
            f"{ledger} counts the looks at the sealed items, and cannot be read or added to ({type(error).__name__}). "
            "Restore it, and keep it writable."
        ) from error
    return looks | {(instrument, labels)}
