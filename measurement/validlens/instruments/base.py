"""What an instrument is, and what a study records about where its answers come from."""

from abc import abstractmethod
from typing import Annotated, ClassVar, Literal

from pydantic import SerializeAsAny, StringConstraints

from validlens.instruments.cuts import CutPoints
from validlens.instruments.operationalization import Operationalization
from validlens.instruments.runtime import Runtime
from validlens.instruments.sample import Sample
from validlens.instruments.scales import Scale
from validlens.spec import Kind, Spec, Text
from validlens.tables.items import ItemTable
from validlens.tables.observations import OVERALL, Observations


class Attestation(Spec):
    """A named source's statement that an instrument was checked against the concept.

    Attributes:
        by: Who says so.
        basis: What they did, such as "scored 46 of 50 on the authors' answer key".
        blind_to_system: These raters were not told which system produced each item.
    """

    by: Text
    basis: Text
    blind_to_system: bool = False


class Provenance(Spec):
    """Where an instrument's answers come from. It decides what agreement with them can show.

    Attributes:
        kind: Whether people, a model or a fixed rule gave the answers.
        method: How they were obtained, as a phrase for a lay reader, such as "an AI program that read each text".
        models: The names of the models involved. Two instruments that share one are not independent.
        sample: How the labelled items were chosen, if that is on record.
        used_for_tuning: The instrument under study was chosen or adjusted by looking at these answers.
        saw_answers: These raters saw the answers of the instrument under study.
    """

    kind: Literal["human", "model", "rule"]
    method: Text
    models: tuple[Text, ...] = ()
    sample: Sample | None = None
    used_for_tuning: bool = False
    saw_answers: bool = False


class Instrument(Kind):
    """Observes items. Subclass it and write `observe` to add your own.

    Attributes:
        name: Its name in tables and checks. Reports call it "the <name>", so a plain noun reads best.
        label: What reports call it instead, such as "GPT-4".
        scale: Set this if it measures something else, such as sentiment or length. It then gives one answer an item,
            on this scale, and not the operationalization's indicators.
        qualified: Who checked it against the concept. Agreement with an unqualified reference cannot support.
        cut_at: Decides each answer by a threshold, or on an ordinal scale by cut points, as `improve` fits them. What
            is cut is the probability of yes or the expected answer, where the instrument gives probabilities, and
            otherwise its answer, which may be on a `scale` of its own. A value that reaches a point gets the higher
            answer. With several indicators it may be a mapping from each to its points.
    """

    runs_model: ClassVar[bool] = False
    """Whether observing is costly enough to be worth recording, or spreading over machines."""

    name: Annotated[Text, StringConstraints(pattern=r"^[^/]+$")]
    label: Text | None = None
    scale: SerializeAsAny[Scale] | None = None
    qualified: Attestation | None = None
    cut_at: CutPoints | None = None

    @abstractmethod
    def observe(self, items: ItemTable, plan: Operationalization, runtime: Runtime) -> Observations:
        """Return answers for the items. A failure on one item is a row with a reason, not an exception."""

    def rehearse(self, items: ItemTable, plan: Operationalization, runtime: Runtime) -> None:
        """Tell `runtime.dry_run` of the model calls that `observe` would make, without making them.

        A dry run calls this instead of `observe`. By default it does nothing: override it if observing costs money.
        """

    def provenance(self) -> Provenance:
        """Return where the answers come from. Override it if a model or a person gives them."""
        return Provenance(kind="rule", method="a program with fixed rules")

    def scales(self, plan: Operationalization) -> dict[str, Scale]:
        """Return the indicators that this instrument answers, each with its scale."""
        if self.scale is not None:
            return {OVERALL: self.scale}
        return {name: indicator.scale for name, indicator in plan.indicators.items()}
