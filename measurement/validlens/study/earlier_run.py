"""Evidence from another run, which a study may cite but never counts."""

from datetime import datetime

from validlens.concepts import Context
from validlens.spec import Spec
from validlens.validity.core.bars import Verdict
from validlens.validity.core.finding import Lens


class CarriedFinding(Spec):
    """What an earlier run found, without the items and names behind it."""

    lens: Lens
    question: str
    summary: str
    verdict: Verdict


class Carried(Spec):
    """An earlier run's evidence, made by `Run.carry`. Reports show it as "not checked here"; it decides no lens.

    Attributes:
        title: The earlier run's title.
        created: When it was run.
        context: The context that its evidence holds for.
        fingerprints: Its digests of the concept, the instrument, the items and the context.
        lenses: Its verdict for each lens that it examined.
        findings: The findings behind those verdicts.
    """

    title: str
    created: datetime
    context: Context
    fingerprints: dict[str, str]
    lenses: dict[Lens, Verdict]
    findings: tuple[CarriedFinding, ...]
