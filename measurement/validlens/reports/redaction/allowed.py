"""The text fields of a run that a redacted edition may hold, and in what form. Any other is withheld."""

from collections.abc import Mapping
from enum import Enum, auto
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple, get_args, get_origin

from pydantic import BaseModel

from validlens.concepts import (
    BackgroundConcept,
    Claim,
    Context,
    Meaning,
    Phenomenon,
    Revision,
    SystematizedConcept,
    Weighted,
)
from validlens.instruments.base import Provenance
from validlens.instruments.operationalization import Indicator
from validlens.instruments.sample import Origin, Sample
from validlens.instruments.scales import Categorical
from validlens.study.earlier_run import Carried, CarriedFinding
from validlens.study.figures.claims import ClaimResult
from validlens.study.figures.results import Difference, Measurement, Rank, Tally
from validlens.study.lock import Change, Lock
from validlens.study.periods import changes, record
from validlens.study.rounds.record import Round, Rounds, Share
from validlens.study.run import Procedure, Run
from validlens.study.sign_off import Signature, SignOff
from validlens.validity.core.bars import Bar
from validlens.validity.core.finding import Case, Chart, Exhibit, Finding, Series
from validlens.validity.core.profile import Profile
from validlens.validity.reviews import Comment, Rating, Review, SpotCheck
from validlens.validity.shared.objections import Contribution, Objection

_DEFINITION, _EARLIER = "The definition", "Earlier studies and changes to the plan"


class As(Enum):
    """The form in which a field stays."""

    CODE = auto()
    """Ours, such as a digest or a statistic's name. It stays as it is."""
    SENTENCE = auto()
    """Ours, but it may have the user's words in it, so it is screened."""
    CELL = auto()
    """The same, in a table or a chart, where a group's name may stand alone."""
    WORDS = auto()
    """The user's. It is screened, and listed."""
    EXAMPLE = auto()
    """The same, and it is withheld if it is one of the items."""
    CITATION = auto()
    """The same, but it is there to give credit, so it keeps its names and public addresses."""
    KEY = auto()
    """The user's, and other things refer to it, as to an option or an indicator. It stays as it is, and is listed."""
    NAME = auto()
    """An instrument or a column. It is listed, or numbered if screening would change it."""
    GROUP = auto()
    """A group or a system. The same, and it is numbered if it is masked."""
    ITEM = auto()
    """An id. It becomes the item's number."""
    WITHHELD = auto()


class Allowed(NamedTuple):
    """What may stay of one kind of record.

    Attributes:
        heading: Where the list of kept text puts its words.
        fields: The form of each field. That of a mapping's keys is under `field.keys`, if it differs.
    """

    heading: str
    fields: Mapping[str, As]


def _allow(heading: str = _DEFINITION, **names: str) -> Allowed:
    return Allowed(heading, {name: As[form.upper()] for form, listed in names.items() for name in listed.split()})


GROUPS, COLUMNS, SOURCES = "Groups and systems", "Columns and other names", "Instruments"
CHECKS, OWN_CODE = "Checks", "Written by your own code"
_FIGURE = {"name": "instrument reference by", "key": "indicator option", "sentence": "method caveats"}

ALLOWED: dict[type[BaseModel], Allowed] = {
    Run: _allow(
        "Title and credits",
        words="title",
        citation="credits",
        sentence="uncorrected",
        name="instrument profiles",
        code="software clause_keys objection_keys earlier_parts audit_ids",
    ),
    Context: _allow(
        "The context", words="system population purpose not_for items_are waives", code="requires waives.keys"
    ),
    Claim: _allow("Claims", group="group under over", name="by", key="option indicator", words="why"),
    BackgroundConcept: _allow(_DEFINITION, words="name", key="meanings"),
    Meaning: _allow(_DEFINITION, words="text", citation="source contested_by"),
    Phenomenon: _allow(_DEFINITION, words="definition", example="examples counterexamples"),
    SystematizedConcept: _allow(
        _DEFINITION,
        words="version definition constituents sets_aside",
        key="constituents.keys adopts sets_aside.keys phenomena",
    ),
    Weighted: _allow(_DEFINITION, key="weights"),
    Revision: _allow(_DEFINITION, words="parent reason", code="clauses"),
    Indicator: _allow(_DEFINITION, key="reflects", words="question"),
    Categorical: _allow(_DEFINITION, key="options anchors.keys", words="anchors"),
    Procedure: _allow(
        _DEFINITION,
        key="indicators",
        words="version",
        sentence="per_item across_repeats across_raters population guidelines",
    ),
    Profile: _allow(SOURCES, name="name", words="label"),
    Provenance: _allow(SOURCES, words="method models"),
    Sample: _allow(item="probabilities strata left_out", code="population"),
    Origin: _allow(code="draw answers contents"),
    Measurement: _allow(**_FIGURE, group="group"),
    Difference: _allow(**_FIGURE, group="first second"),
    ClaimResult: _allow("Claims", **_FIGURE, group="group first second contenders", words="claim"),
    Rank: _allow(group="system"),
    Tally: _allow(name="instrument", code="missing"),
    Finding: _allow(
        CHECKS,
        code="statistic check",
        sentence="question summary label method caveats next_step",
        name="by reference instrument",
        group="group",
        key="indicator",
    ),
    Bar: _allow(CHECKS, words="why"),
    Exhibit: _allow(CHECKS, sentence="title", cell="columns rows"),
    Chart: _allow(CHECKS, sentence="title description x_label y_label"),
    Series: _allow(CHECKS, cell="name x"),
    Case: _allow(CHECKS, item="item", sentence="note"),
    Review: _allow(_DEFINITION, words="version"),
    Comment: _allow(code="clause"),
    SpotCheck: _allow(item="item"),
    Rating: _allow(item="item"),
    Objection: _allow(_DEFINITION, sentence="summary headed_summary", words="version", item="item"),
    Contribution: _allow(_DEFINITION, sentence="summary", words="version"),
    SignOff: _allow("Signatures", key="by", words="role statement permitted_uses", code="fingerprints"),
    Signature: _allow(code="summary"),
    Lock: _allow(code="fingerprint"),
    Change: _allow(_EARLIER, words="check setting before after summary"),
    Carried: _allow(_EARLIER, words="title", code="fingerprints lenses"),
    CarriedFinding: _allow(_EARLIER, words="question summary"),
    changes.Change: _allow(name="reference by", key="indicator option", group="group"),
    record.Series: _allow(_EARLIER, words="name"),
    record.Period: _allow(_EARLIER, words="name"),
    record.Standing: _allow(code="verdicts"),
    Rounds: _allow(code="population strata basis", name="extends", item="at_random by_choice"),
    Round: _allow(item="items", code="answers settled"),
    Share: _allow(item="items"),
}


@cache
def allowed_of(model: type[BaseModel]) -> Allowed:
    """Return the form of every field of a class. One that holds no free text needs no place in the list."""
    listed = next((ALLOWED[each] for each in model.__mro__ if each in ALLOWED), _allow())
    model.model_rebuild()
    forms = {name: As.WITHHELD if holds_text(each.annotation) else As.CODE for name, each in model.model_fields.items()}
    return Allowed(listed.heading, forms | dict(listed.fields))


def holds_text(annotation: Any) -> bool:
    """Return whether a field of some type can hold free text, other than within another record."""
    if get_origin(annotation) is Literal:
        return False
    return any(annotation is each for each in (str, Any, Path, dict, list, tuple)) or any(
        map(holds_text, get_args(annotation))
    )
