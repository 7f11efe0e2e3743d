"""Redacts a run once, before any page reads it, so that no page can print what is private.

`allowed` lists the fields that may stay. `screen` takes what is private out of their text, and `private` finds out
what that is. `redactor` applies the three, and gives a `RedactedRun`. `results` does the like for a comparison.
"""

from validlens.reports.redaction.redacted_run import RedactedRun
from validlens.reports.redaction.redactor import redact

__all__ = ["RedactedRun", "redact"]
