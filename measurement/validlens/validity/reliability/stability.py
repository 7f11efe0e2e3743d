"""Whether the answers survive rewording, variants, a new order of options and padding."""

from collections.abc import Iterator
from typing import Annotated

from pydantic import Field, SerializeAsAny
from typing_extensions import override

from validlens.errors import InputError
from validlens.instruments.base import Instrument
from validlens.instruments.judge import Judge
from validlens.instruments.operationalization import Operationalization
from validlens.instruments.scales import Categorical
from validlens.spec import Text
from validlens.tables.items import ItemTable, OneOrMore
from validlens.validity.core.check import Trial
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.validity.shared.alterations import extended
from validlens.validity.shared.trials import Stability
from validlens.wording import quoted


class Rewording(Stability):
    """Does the judge give the same answers under guidelines that say the same in other words?

    Attributes:
        guidelines: One or more whole rewordings of the guidelines.
        expect: The bar for alpha between the answers before and after.
    """

    lens = "reliability"
    needs_judge = True

    guidelines: Annotated[tuple[Text, ...], OneOrMore, Field(min_length=1)]

    def _trials(self, instrument: Instrument, items: ItemTable, plan: Operationalization) -> Iterator[Trial]:
        if isinstance(instrument, Judge) and not instrument.template.shows("guidelines"):
            raise InputError(f"The template of {instrument.name!r} has no {{{{ guidelines }}}} to reword.")
        for number, text in enumerate(self.guidelines, start=1):
            yield Trial(f"rewording {number}", instrument.replace(guidelines=text), items, plan)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        for number in range(1, len(self.guidelines) + 1):
            which = f" (rewording {number})" if len(self.guidelines) > 1 else ""
            yield self._compare(
                evidence,
                f"rewording {number}",
                statistic="rewording_alpha",
                change=f"when its guidelines were put in other words{which}",
                remedy="The result depends on the wording, not only on the definition. Sharpen the guidelines where "
                "the answers changed, or use a stronger judge.",
            )


class Variants(Stability):
    """Does the instrument give the same answers as versions of itself that should be equivalent?

    Attributes:
        variants: Each version under a few words that name it, such as `{"reworded": judge.replace(template=...)}`.
        expect: The bar for alpha between the answers before and after.
    """

    lens = "reliability"

    variants: dict[Text, SerializeAsAny[Instrument]] = Field(min_length=1)

    def _trials(self, instrument: Instrument, items: ItemTable, plan: Operationalization) -> Iterator[Trial]:
        for name, variant in self.variants.items():
            if variant.scale != instrument.scale:
                raise InputError(f"The variant {name!r} does not answer on the same scale as {instrument.name!r}.")
            yield Trial(f"variant {name}", variant, items, plan)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        for name in self.variants:
            yield self._compare(
                evidence,
                f"variant {name}",
                statistic="variant_alpha",
                change=f"when it was set up another way ({quoted(name)})",
                remedy="The result depends on a choice that should not matter. Report each, or mend the cause.",
            )


class OptionOrder(Stability):
    """Does the judge give the same answers when the options are offered in the opposite order?

    Attributes:
        expect: The bar for alpha between the answers before and after.
    """

    lens = "reliability"
    needs_judge = True

    def _trials(self, instrument: Instrument, items: ItemTable, plan: Operationalization) -> Iterator[Trial]:
        has_options = any(isinstance(scale, Categorical) for scale in instrument.scales(plan).values())
        if not (isinstance(instrument, Judge) and has_options and instrument.template.shows("instruction")):
            raise InputError(f"The prompt of {instrument.name!r} offers no options, so their order cannot be changed.")
        yield Trial("options reversed", instrument.replace(reverse_options=not instrument.reverse_options), items, plan)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        yield self._compare(
            evidence,
            "options reversed",
            statistic="option_order_alpha",
            change="when the possible answers were listed in the opposite order",
            remedy="It goes by an answer's place in the list. Use a stronger judge, or ask for its reasons first.",
        )


class Padding(Stability):
    """Does the instrument give the same answers when filler is added to the end of each text?

    Attributes:
        filler: Words that neither show the concept nor take it back.
        expect: The bar for alpha between the answers before and after.
    """

    lens = "reliability"

    filler: Text = (
        "That is the end of this message. It is written as ordinary text, in sentences that follow one another, and "
        "it can be read from the beginning to the end. It may be kept, and read again at some later time."
    )

    def _trials(self, instrument: Instrument, items: ItemTable, plan: Operationalization) -> Iterator[Trial]:
        yield Trial("padded", instrument, extended(items, self.filler), plan)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        yield self._compare(
            evidence,
            "padded",
            statistic="padding_alpha",
            change="when empty filler was added to the text",
            remedy="It responds to length. Do not use it to compare systems that write at different lengths.",
        )
