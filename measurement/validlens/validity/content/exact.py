"""The finding of an exhaustive check."""

from typing import Any

from validlens.validity.core.finding import Finding


def exact(total: int, *, faults: int, sound: str, faulty: str, remedy: str, **fields: Any) -> Finding:
    """Return the finding of an exhaustive check on the declarations, which has no sampling error."""
    return Finding(
        verdict="against" if faults else "supports",
        summary=faulty if faults else sound,
        next_step=remedy if faults else None,
        n=total,
        method="exact",
        sufficient=False,
        **fields,
    )
