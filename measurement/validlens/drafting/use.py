"""The use and the claims of a drafted study, from what was typed on the command line."""

import re
from collections.abc import Iterable, Sequence

from validlens.concepts import Claim, Context
from validlens.concepts.context import Use
from validlens.drafting.columns import Columns
from validlens.errors import InputError, suggest
from validlens.instruments.scales import Nominal, Scale
from validlens.tables.cells import fold_name, to_number_within
from validlens.tables.part_cells import PAIR_SYSTEMS

_ELSEWHERE, _SINGLE = "items unlike these rows", "decisions about single items"
_PURPOSES: dict[Use, tuple[str, tuple[str, ...]]] = {
    "estimate": ("estimating the figure for these rows, as corrected by raters", (_SINGLE, _ELSEWHERE)),
    "track": ("following the judge's own scores on these rows and others like them", (_SINGLE, _ELSEWHERE)),
    "act": ("deciding on single items by the judge's answer", (_ELSEWHERE,)),
}
"""Each use's purpose, and what it is not for."""

_RANK = re.compile(r"(?:(?P<group>.+) )?(?P<rank>lowest|highest)", re.IGNORECASE)
_SIDE = re.compile(r"(?:(?P<group>.+?) )??(?P<side>under|over) (?P<other>.+)", re.IGNORECASE)
_MARGIN = re.compile(r"(?P<rest>.+) (?P<sign>[+-]) (?P<margin>\S+)")
_PERCENT = ("%", "％")
_OPTION = re.compile(r"(?P<rest>.+?) \((?P<option>.+)\)")


def draft_context(columns: Columns) -> Context:
    """Return the context of the declared use or, if nothing is said about one, that of a first look."""
    sheet = columns.sheet
    first_look = Context(
        system="the system that produced these rows",
        population=f"the rows of {columns.table.name}",
        purpose="a first look at whether the judge can be trusted",
        not_for=("decisions, until the definition and the intended use are written down and reviewed",),
        target="these items" if sheet.these_items else "population",
    )
    if sheet.pair:
        first_look = first_look.replace(system="the systems that produced these rows", items_are="pairs")
    # Sign-offs of runs from validlens 0.1 are bound to that context, word for word.
    if not (sheet.use or sheet.stakes or sheet.claims or sheet.system or sheet.waive or sheet.criterion):
        return first_look
    use = sheet.use or ("estimate" if sheet.claims else "track")
    purpose, not_for = _PURPOSES[use]
    return first_look.replace(
        system="the systems that produced these rows" if sheet.system else first_look.system,
        purpose=purpose,
        not_for=not_for,
        use=use,
        stakes=sheet.stakes or "low",
        waives={name.strip(): reason for name, reason in sheet.waive},
    )


def draft_claims(columns: Columns) -> tuple[Claim, ...]:
    """Return the claims that were typed. With a column of systems, a bare limit is judged for each."""
    sheet = columns.sheet
    column = PAIR_SYSTEMS if sheet.pair_systems else sheet.system
    named_in = filter(None, [sheet.system, *sheet.pair_systems])
    names = {cell for each in named_in for cell in columns.table.cells(each) if cell}
    answers = columns.labels(sheet.judge, *sheet.humans) if sheet.claims else []
    claims = []
    for typed in sheet.claims:
        criterion, rest = _criterion_of(typed, columns.criteria)
        claim = parse_claim(rest, names, column, columns.scale, answers=answers, misses=sheet.misses)
        claims.append(claim.replace(indicator=criterion))
    return tuple(claims)


def _criterion_of(typed: str, criteria: Sequence[str]) -> tuple[str | None, str]:
    """Return the criterion that a claim such as "fluency: over 4" starts with, if any, and the rest of it."""
    for colon in re.finditer(":", typed):
        for name in criteria:
            if fold_name(name) == fold_name(typed[: colon.start()]):
                return name, typed[colon.end() :]
    if criteria and ": " in typed:
        raise InputError(f"The claim {typed!r} starts with no criterion. {suggest(typed.partition(':')[0], criteria)}")
    return None, typed


def parse_claim(
    typed: str,
    names: Iterable[str],
    column: str | None,
    scale: Scale,
    *,
    answers: Sequence[str] = (),
    misses: float = 0,
) -> Claim:
    """Return the claim that was typed, given the systems' names, their column and the answers' scale.

    On a scale without a top, the `answers` that were given say whether a percentage can be a share.
    """
    typed = text = " ".join(typed.split())
    systems = set(map(fold_name, names))
    option, margin, sign = None, 0.0, None
    if isinstance(scale, Nominal) and (found := _OPTION.fullmatch(text)):
        text, option = found["rest"], found["option"]
    found = _MARGIN.fullmatch(text)
    is_name = any(fold_name(text).endswith(f" {name}") for name in systems if " - " in name or " + " in name)
    if found and not is_name and (number := _number(found["margin"], scale, answers)) is not None:
        text, margin, sign = found["rest"], number, found["sign"]

    if found := _SIDE.fullmatch(text):
        # A system may be called "3.5", so after a name the systems come first.
        is_system = found["group"] and fold_name(found["other"]) in systems
        limit = None if is_system else _number(found["other"], scale, answers)
        said = {found["side"].lower(): found["other"] if limit is None else limit}
        is_understood = limit is not None or bool(found["group"])
    elif found := _RANK.fullmatch(text):
        said, is_understood = {"rank": found["rank"].lower()}, True
    if not found or not is_understood:
        raise InputError(
            f'The claim {typed!r} is not understood. Write "under 0.02", "over 0.9", "NAME under NAME" or "lowest".'
        )
    by = column if found["group"] is None else None
    claim = Claim(group=found["group"], by=by, margin=margin, option=option, misses=misses, **said)
    if sign and sign != ("+" if claim.is_low else "-"):
        raise InputError(f'In {typed!r}, a margin loosens a claim, as in "B under A + 0.01" or "B over A - 0.01".')
    return claim


def _number(text: str, scale: Scale, answers: Sequence[str]) -> float | None:
    """Return the number that a limit or a margin spells. A percentage needs scores that run to 1, or to 100."""
    top = 1.0 if isinstance(scale, Nominal) else scale.limits[1]
    number = to_number_within(text, (None, top))
    if number is None or top == 100:
        return number
    if not text.endswith(_PERCENT):
        if top is None and abs(number) > 1 and any(answer.endswith(_PERCENT) for answer in answers):
            raise InputError(
                f"The answers are percentages, so the claim's {text!r} could be {text}% or {100 * number:g}%. Write "
                "it with its %."
            )
        return number
    if top is None and any(answer.endswith(_PERCENT) for answer in answers):
        return number
    if top is None:
        top = max((code for code in map(scale.parse, answers) if code is not None), default=None)
    if top is None or top > 1:
        raise InputError(
            f"The claim's {text!r} is a percentage, and the scores {f'reach {top:g}' if top else 'have no top'}. "
            "Write it in their own units, without the %. If they are percentages, declare a scale from 0 to 100 "
            "(in `quick`, with --options 0,100)."
        )
    return number
