"""The JSON report, whose names scripts outside the project rely on."""

import json
from typing import Any

from validlens.reports.edition import Edition
from validlens.study.periods.record import Series
from validlens.study.periods.standing import alarms
from validlens.study.run import Run

FORMAT = 1
_OF_A_CLAIM = ("claim", "group", "verdict", "value", "low", "high")


def to_json(edition: Edition) -> str:
    """Return the run's verdicts and figures, unrounded and with no group left out."""
    run = edition.run
    figures = {"measurements", "uncorrected", "differences", "ranks", "tallies", "lock"}
    # The items, tables and statements behind a finding stay in the saved run.
    behind = {"cases", "exhibits", "charts", "judgements"}
    report = {
        "format": FORMAT,
        "title": run.title,
        "redacted": edition.redacted,
        "instrument": run.instrument,
        "conclusion": run.conclusion,
        "claims": [{name: getattr(claim, name) for name in _OF_A_CLAIM} for claim in run.claims],
        "next_steps": run.next_steps,
        "labelling": run.labelling.model_dump(include={"labels", "next", "expected", "state"}),
        "lenses": run.lenses,
        "instruments": [
            {"name": name, "role": each.role, "kind": each.provenance.kind, "qualified": each.qualified is not None}
            for name, each in run.profiles.items()
        ],
        **run.model_dump(mode="json", include=figures),
        "findings": [finding.model_dump(mode="json", exclude=behind) for finding in run.findings],
        "objections": [
            objection.model_dump(include={"number", "about", "summary", "status", "kind", "clause", "outdated"})
            for objection in run.objections
        ],
        "signatures": [
            {"status": each.status, **each.sign_off.model_dump(mode="json", include={"by", "conclusion", "expires"})}
            for each in run.signatures
        ],
        **({"period": _period(run, run.series)} if run.series else {}),
        "fingerprint": run.fingerprint,
        "fingerprints": run.fingerprints,
    }
    return json.dumps(report, indent=1, allow_nan=False) + "\n"


def _period(run: Run, series: Series) -> dict[str, Any]:
    return {
        "name": series.name,
        "number": series.number,
        "alarms": list(alarms(run)),
        "changes": [each.model_dump(mode="json") for each in run.changes],
        "drift": [each.model_dump(mode="json", exclude={"exhibits"}) for each in run.drift],
        "earlier": [each.model_dump(mode="json") for each in series.earlier],
    }
