"""`Sample`: the record of how the labelled items were drawn from the population."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, field_serializer

from validlens.errors import InputError
from validlens.files import read_versioned
from validlens.spec import Spec, fingerprint
from validlens.tables.declared import portable
from validlens.tables.items import ItemTable
from validlens.tables.parts import contents_of

FORMAT = 1
RECORD = "sample.json"
Part = Literal["sealed", "development"]


class Origin(Spec):
    """What lets the two parts of a draw be put together again.

    Attributes:
        draw: A digest of the draw.
        answers: A digest of the instrument's answers when it was made.
        share: A drawn item's chance of being dealt into this part.
        contents: A digest of what this part's items showed when they were drawn, if that was recorded.
    """

    draw: str
    answers: str
    share: float = Field(gt=0, le=1)
    contents: str | None = None


class Sample(Spec):
    """A record that the labelled items are a probability sample of the population.

    `Sample()` declares a simple random sample. `Sample.load(folder)` reads what `validlens sample` drew.

    Attributes:
        probabilities: Each drawn item's probability of selection, by id. None for a simple random sample.
        part: `development` items are for adjusting the instrument, and cannot support it. `sealed` items can, as
            long as only one version of the instrument has been compared with them.
        population: A digest of the ids that it was drawn from. It does not stand for any other items.
        folder: Where looks at sealed items are counted.
        looks: How many different results the sealed items have given. A study fills this in.
        versions: How many versions of the instrument have been compared with them. A study fills this in too.
        planned: For labels in rounds, their number at each look that verdicts allow for. `label` fills it in.
        strata: The ids of all the items, drawn or not, that shared each answer by which the sample was drawn. One
            stratum is left out, and holds every other item. They keep the figures right if the instrument changes.
        origin: Which draw it is a part of. `load` fills this in.
        left_out: The items of the other part, where `improve` divided labels that were already in one table. Their
            ratings are not read.
        at_random: False if those labels were not known to be a random sample, so that neither part is one.
        raters: Who had the last round, if the labels came in rounds. `label` gives them the next by default.
    """

    probabilities: dict[str, Annotated[float, Field(gt=0, le=1)]] | None = Field(default=None, repr=False)
    part: Part | None = None
    population: str | None = None
    folder: Path | None = None
    looks: int = 0
    versions: int = 0
    planned: tuple[tuple[int, ...], ...] | None = None
    strata: tuple[tuple[str, ...], ...] | None = Field(default=None, repr=False)
    origin: Origin | None = None
    left_out: tuple[str, ...] = Field(default=(), repr=False)
    at_random: bool = True
    raters: tuple[str, ...] = Field(default=(), repr=False)

    _portable_folder = field_serializer("folder")(staticmethod(portable))

    @classmethod
    def load(cls, folder: str | Path, part: Part = "sealed") -> Self:
        """Return one part of the sample that was drawn into a folder, or that `improve` divided there."""
        file = Path(folder) / RECORD
        sample = read_versioned(
            file,
            lambda saved: cls(
                probabilities=saved["parts"].get(part),
                part=part,
                population=saved["population"],
                folder=file.parent,
                strata=saved.get("drawn_by"),
                origin=saved.get("origins", {}).get(part),
                left_out=saved.get("left_out", {}).get(part, ()),
                at_random=saved.get("at_random", True),
                planned=saved.get("planned"),
                raters=saved.get("raters", ()),
            ),
            newest=FORMAT,
            advice="Restore it from a copy.",
            missing=f"{folder} has no {RECORD}. Give the --out folder of `validlens sample`.",
        )
        if not sample.probabilities:
            raise InputError(f"The sample in {folder} has no {part} items.")
        return sample


def population_digest(ids: Iterable[str]) -> str:
    """Return a digest of some items' ids, in whatever order."""
    return fingerprint(sorted(ids))


def contents_digest(items: ItemTable, ids: Iterable[str]) -> str:
    """Return a digest of all that the items with some ids show, in whatever order."""
    positions = items.positions(sorted(ids))
    return fingerprint([[item.id, *contents_of(item)] for item in items.select(positions[positions >= 0])])[:20]


def answers_digest(ids: Iterable[str], values: Iterable[float]) -> str:
    """Return a digest of some items' values, in whatever order, rounded past the error of another machine."""
    return fingerprint(sorted(f"{item} {value:.3g}" for item, value in zip(ids, values, strict=True)))
