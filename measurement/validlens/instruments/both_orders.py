"""A pair's answers in both orders. Each order is one of the instrument's raters, so the two are averaged."""

from validlens.errors import InputError
from validlens.instruments.operationalization import Operationalization
from validlens.instruments.scales import Preference
from validlens.tables.items import ItemTable
from validlens.tables.observations import Observation
from validlens.tables.pairs import is_paired

A_FIRST, B_FIRST = "A shown first", "B shown first"
"""The raters under which the two orders are saved. Under both, the answer A names the item's own reply A."""


def turned_back(row: Observation) -> Observation:
    """Return an answer that was given with reply B shown as A, so that it names the item's own replies."""
    if row.value is None:
        return row
    return row._replace(
        option=Preference.mirrored(row.option), value=1 - row.value if row.form == "choice" else row.value
    )


def check_pairs(items: ItemTable, plan: Operationalization) -> None:
    """Refuse pairs whose question is not which reply wins, and that question about anything but pairs."""
    preferences = [isinstance(indicator.scale, Preference) for indicator in plan.indicators.values()]
    if is_paired(items) and preferences != [True]:
        raise InputError("The items are pairs, so the study needs one indicator, with scale=Preference().")
    if any(preferences) and not is_paired(items):
        raise InputError("A Preference is between two replies. Name their columns with Items(pair=).")
