"""The record of a run's rounds of labelling. It is kept in the run's folder, and outlasts each audit made there."""

import numpy as np
from pydantic import Field

from validlens.concepts import SystematizedConcept
from validlens.concepts.clauses import concept_digest
from validlens.instruments.sample import contents_digest, population_digest
from validlens.spec import Spec, fingerprint
from validlens.stats.estimate import Ints
from validlens.stats.sequential import Looks
from validlens.tables.items import ItemTable
from validlens.validity.core.bars import Verdict

FORMAT = 1
FILE = "rounds.json"


class Share(Spec):
    """Some items that were handed to a rater."""

    rater: str
    items: tuple[str, ...]


class Round(Spec):
    """One round of labelling.

    Attributes:
        items: The stratum of each item that it drew, by id.
        answers: A digest of the instrument's answers about those items, when they were drawn.
        settled: The verdicts that the rounds before it had reached, by a digest that names each finding or claim.
        handed: Each time that it was handed out, every rater's share.
    """

    items: dict[str, int] = Field(repr=False)
    answers: str
    settled: dict[str, Verdict] = Field(default_factory=dict, repr=False)
    handed: tuple[tuple[Share, ...], ...] = Field(default=(), repr=False)


class Rounds(Spec):
    """The plan that was locked before the first label, and every round drawn under it.

    Attributes:
        format: The version of this file's layout.
        population: A digest of the ids that the rounds draw from.
        strata: The stratum of each of those items in order of id, separated by spaces.
        bands: For each stratum, the instrument's answer when the rounds began, as a number. Items chosen by hand have
            numbers of their own.
        salt: With the run's seed, it fixes the order in which each stratum is labelled.
        looks: How many items the rounds will have drawn at each look.
        budget: The most that they may draw.
        extends: The reference whose labels they add to, if the run had one that can support.
        at_random: The stratum of each item that had a label beforehand, as one of a random sample.
        by_choice: The same for items that were chosen in any other way. They stand for themselves alone.
        held_back: How many items are labelled last, if at all, because the instrument was fitted to them.
        rounds: In order.
        basis: A digest of the definition, the ids and what the first round's items showed, when it was drawn.
        renamed: Each former name of a rater with the present one, in lower case. It follows from the folder's reviews.
    """

    format: int = FORMAT
    population: str
    strata: str = Field(repr=False)
    bands: tuple[int, ...] = Field(repr=False)
    salt: int
    looks: Looks
    budget: int
    extends: str | None = None
    at_random: dict[str, int] = Field(default_factory=dict, repr=False)
    by_choice: dict[str, int] = Field(default_factory=dict, repr=False)
    held_back: int = 0
    rounds: tuple[Round, ...] = ()
    basis: str | None = None
    renamed: dict[str, str] = Field(default_factory=dict, repr=False)

    def basis_in(self, concept: SystematizedConcept, items: ItemTable) -> str:
        """Return what `basis` would be if the first round had been drawn for a concept and some items."""
        population = population_digest(items.ids[items.having("population")])
        shown = contents_digest(items, self.rounds[0].items)
        return fingerprint(concept_digest(concept), concept.version, population, shown)[:20]

    def is_for(self, concept: SystematizedConcept, items: ItemTable) -> bool:
        """Return whether the rounds are known to have begun with this very concept and these items."""
        return self.basis == self.basis_in(concept, items)

    def continues(self, other: "Rounds") -> bool:
        """Return whether it is another record, with any later rounds added."""
        ours, theirs = ([each.items for each in record.rounds] for record in (self, other))
        return self.basis == other.basis and ours[: len(theirs)] == theirs

    @property
    def stratum_of(self) -> Ints:
        """The stratum of each item of the population, in order of id."""
        return np.array(self.strata.split(), dtype=np.intp)

    @property
    def spent(self) -> int:
        """How many items the rounds have drawn."""
        return sum(len(each.items) for each in self.rounds)

    @property
    def last_raters(self) -> list[str]:
        """Those to whom the last round was handed."""
        return [share.rater for share in self.rounds[-1].handed[-1]]

    @property
    def available(self) -> int:
        """How many items had no label before the rounds, and are not held back."""
        return self.strata.count(" ") + 1 - len(self.at_random) - len(self.by_choice) - self.held_back

    @property
    def next_look(self) -> int:
        """How many items the rounds will have drawn after one more. No more than `spent` if none can follow."""
        ahead = [look for stage in self.looks for look in stage][len(self.rounds) :]
        return min(ahead[0], self.budget) if ahead else 0

    def drawn(self, rounds: int) -> dict[str, int]:
        """Return the stratum of each item that is in the sample after some rounds."""
        later = {item: stratum for each in self.rounds[:rounds] for item, stratum in each.items.items()}
        return self.at_random | self.by_choice | later

    def planned(self, rounds: int) -> Looks:
        """Return the looks that a verdict after some rounds must allow for, counted in random labels.

        Random labels that were there beforehand have had a look. A single look at every item needs no allowance.
        """
        if self.looks == ((self.available,),) and not self.at_random:
            return ()
        begun = np.cumsum([0, *map(len, self.looks[:-1])]) < rounds
        before = len(self.at_random)
        first, *later = (tuple(before + look for look in stage) for stage in self.looks[: int(begun.sum())])
        return ((before, *first) if before else first, *later)
