"""Whether a judge that answers every indicator in one call answers as it does in separate calls."""

from collections.abc import Iterator

from typing_extensions import override

from validlens.errors import InputError
from validlens.instruments.base import Instrument
from validlens.instruments.judge import Judge
from validlens.instruments.operationalization import Operationalization
from validlens.tables.items import ItemTable
from validlens.validity.core.check import Trial
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.validity.shared.trials import Stability
from validlens.wording import quoted

_TRIAL = "calls regrouped"


class OneCall(Stability):
    """Does the judge give the same answers when it is asked about all indicators at once as when asked about each?

    It runs the way that the judge does not use, and gives a finding for each indicator: in one call an answer can
    colour the next, which the item's combined value may hide.

    Attributes:
        expect: The bar for alpha between the answers of the two ways.
    """

    lens = "reliability"
    needs_judge = True

    def _trials(self, instrument: Instrument, items: ItemTable, plan: Operationalization) -> Iterator[Trial]:
        assert isinstance(instrument, Judge)
        if len(instrument.scales(plan)) < 2:
            raise InputError(f"{instrument.name!r} is asked one question about an item, so OneCall has nothing to try.")
        yield Trial(_TRIAL, instrument.replace(together=not instrument.together), items, plan)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        for indicator in evidence.plan.indicators:
            yield self._compare(
                evidence,
                _TRIAL,
                statistic="one_call_alpha",
                indicator=indicator,
                change=f"on {quoted(indicator)} between one call for all questions and a call for each",
                remedy="Its answers colour each other. Ask each question by itself, with together=False.",
            )
