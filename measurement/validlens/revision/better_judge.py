"""Which of several runs' instruments agrees best with people, on the same items and the same labels."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import ceil
from typing import Literal, Self

import numpy as np

from validlens.concepts.clauses import concept_digest
from validlens.errors import InputError
from validlens.revision.changed_answers import answer_names, columns_to_compare, rewritten, same_items
from validlens.revision.ranges import LEVEL, Range
from validlens.spec import Spec
from validlens.stats.estimate import Bools, Ints
from validlens.stats.intervals import normal_quantile
from validlens.tables.parts import parts_of
from validlens.validity.core import references
from validlens.validity.core.answers import Scores
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.profile import Profile
from validlens.validity.shared.comparisons import groups_in
from validlens.validity.shared.two_judges import PairedAgreement, compare_judges
from validlens.wording import UNEVEN, quoted, sentence, why_undefined

_POWER = 0.8
_MOST_EXAMPLES = 8


class Standing(Spec):
    """One judge against the labels.

    Attributes:
        name: What the comparison calls it.
        agreement: Its kappa or concordance.
        failures: The labelled items that it did not answer. Each counts as the worst answer.
        advantages: Why the labels favour it, in sentences. With any, it cannot be declared better.
    """

    name: str
    agreement: Range
    failures: int
    advantages: tuple[str, ...]


class Moved(Spec):
    """How many of a group's labelled items the second judge put right, and on how many it went wrong."""

    by: str
    group: str
    labelled: int
    put_right: int
    gone_wrong: int


class Example(Spec):
    """An item that two judges answered differently, with its parts as (heading, text) and each judge's reasons."""

    item: str
    outcome: Literal["put right", "gone wrong"]
    answers: tuple[str, str]
    label: str
    texts: tuple[tuple[str, str], ...]
    reasons: tuple[str, str]


class Contest(Spec):
    """Two judges against each other.

    Attributes:
        first: The name of the one that was given earlier.
        second: The other's.
        difference: The second's agreement less the first's. The intervals of all the contests hold together.
        where_both_answered: The same without the items that either failed on. None if there are no such items.
        ahead: The judge that the interval puts ahead, if either.
        better: The same, unless the labels favour that judge.
        labels_needed: If neither is ahead, about how many labels in all would show a difference of this size.
        put_right: The labelled items on which the second is nearer to the label than the first.
        gone_wrong: Those on which it is further.
        groups: The same counts in each group.
        examples: Some of each, drawn at random.
    """

    first: str
    second: str
    difference: Range
    where_both_answered: Range | None
    ahead: str | None
    better: str | None
    labels_needed: int | None
    put_right: int
    gone_wrong: int
    groups: tuple[Moved, ...]
    examples: tuple[Example, ...]


class JudgeComparison(Spec):
    """Several judges against one set of labels.

    Attributes:
        reference: What a sentence calls those who gave the labels.
        labels_from: The run that holds them.
        model_labelled: Whether a model gave them.
        qualified: Whether those who gave them were checked against the definition.
        noun: The plural noun for the items.
        labelled: The number of labelled items that every judge was given.
        statistic: Cohen's kappa, quadratically weighted on an ordinal scale, or Lin's concordance for numbers.
        judges: In the order given.
        contests: One for each two of them.
        limits: What else limits the comparison, in sentences.
    """

    reference: str
    labels_from: str
    model_labelled: bool
    qualified: bool
    noun: str
    labelled: int
    statistic: Literal["kappa", "concordance"]
    judges: tuple[Standing, ...]
    contests: tuple[Contest, ...]
    limits: tuple[str, ...]

    @property
    def best(self) -> str | None:
        """The judge that is better than every other, if one is."""
        wins = [each.better for each in self.contests]
        return next((each.name for each in self.judges if wins.count(each.name) == len(self.judges) - 1), None)

    def without_texts(self) -> Self:
        """Return the comparison with no item's id or text."""
        return self.replace(contests=[each.replace(examples=()) for each in self.contests])


def better_judge(runs: Mapping[str, Evidence]) -> JudgeComparison:
    """Set two or more runs' instruments against the most trustworthy labels that any of the runs holds.

    Raises:
        InputError: If they cannot be compared, with the reason and what would let them be.
    """
    field = _Field(runs, *_best_labels(runs))
    for name, run in runs.items():
        if rewritten(run, field.host).sum() > 9 * same_items(run, field.host).sum():
            raise InputError(
                f"Nearly all the {field.host.noun} that have one id or row number in {quoted(name)} and "
                f"{quoted(field.holder)} differ in what their rows hold. Run each judge on the same ones, and if "
                "rows may be re-sorted, give them a column of ids."
            )
    if not (labelled := int(field.labelled.sum())):
        raise InputError(f"No labelled {field.host.noun} are in every run. Run each judge on the same ones.")
    pairs = {names: field.paired(*names, field.shared) for names in combinations(runs, 2)}
    standings = {
        name: Standing(name=name, agreement=Range.of(agreement), failures=failed, advantages=field.advantages(name))
        for names, pair in pairs.items()
        for name, agreement, failed in zip(names, (pair.first, pair.second), pair.failures, strict=True)
    }
    profile, one = field.host.profile(field.reference), next(iter(pairs.values()))
    return JudgeComparison(
        reference=profile.label,
        labels_from=field.holder,
        model_labelled=profile.provenance.kind == "model",
        qualified=profile.qualified is not None,
        noun=field.host.noun,
        labelled=labelled,
        statistic=one.statistic,
        judges=tuple(standings.values()),
        contests=tuple(field.contest(names, pair, len(pairs)) for names, pair in pairs.items()),
        limits=tuple(dict.fromkeys(field.limits(list(pairs.values())))),
    )


def counterpart(reference: Profile, profiles: Mapping[str, Profile]) -> str:
    """Return the name that a reference has in another run. `improve` turns reviewers into a table of another name."""
    if reference.name in profiles:
        return reference.name
    alike = (name for name, each in profiles.items() if (each.role, each.label) == (reference.role, reference.label))
    return next(alike, reference.name)


def _best_labels(runs: Mapping[str, Evidence]) -> tuple[str, str]:
    """Return the run and the reference with the most trustworthy labels; of equals, the most and then the latest.

    Development labels do not count. A run that holds only the rest knows how they were drawn, so it comes first.
    """
    ranks = {}
    for run, evidence in reversed(list(runs.items())):
        aside = _fitted_to(runs, evidence)
        for name in references.raters_among(evidence.profiles):
            if (labelled := evidence.scores(name).known & evidence.population).any():
                usable, unusable = (int((labelled & each).sum()) for each in (~aside, aside))
                ranks[run, name] = references.drawbacks(evidence.profile(name)), -usable, unusable
    if not ranks:
        raise InputError("No run holds people's labels. Collect some with `validlens label`, and compare again.")
    return min(ranks, key=ranks.__getitem__)


def _fitted_to(runs: Mapping[str, Evidence], host: Evidence) -> Bools:
    """Return which of a run's items are those on which `improve` chose any of the judges."""
    samples = [each.provenance.sample for run in runs.values() for each in run.profiles.values()]
    ids = {item for each in samples if each and each.part == "sealed" for item in each.left_out}
    return np.isin(np.arange(len(host.items)), host.items.positions(list(ids)))


@dataclass(frozen=True)
class _Field:
    """The judges' answers, lined up with the items of the run that holds the labels."""

    runs: Mapping[str, Evidence]
    holder: str
    reference: str

    @property
    def host(self) -> Evidence:
        return self.runs[self.holder]

    @property
    def labels(self) -> Scores:
        return self.host.scores(self.reference)

    @cached_property
    def shared(self) -> Bools:
        in_all = np.all([same_items(each, self.host) for each in self.runs.values()], axis=0)
        return np.asarray(in_all & ~self.fitted_to)

    @cached_property
    def fitted_to(self) -> Bools:
        """The labelled items on which `improve` chose any of the judges."""
        return _fitted_to(self.runs, self.host) & self.labels.asked

    @cached_property
    def labelled(self) -> Bools:
        return self.shared & (self.labels.known | self.labels.tied)

    def answers(self, run: str, instrument: str | None = None) -> Scores:
        scores, at = self.runs[run].scores(instrument), self.runs[run].items.positions(self.host.items.ids)
        ties = None if scores.ties is None else scores.ties[at]
        return Scores(scores.scale, scores.values[at], scores.asked[at] & self.shared, ties)

    def paired(self, first: str, second: str, among: Bools) -> PairedAgreement:
        host, judges = self.host, (self.answers(first), self.answers(second))
        whole = host.is_probability_sample(self.reference) and bool(among[host.population].all())
        design, looks = host.design(self.reference), references.planned_looks(host.profile(self.reference))
        pair = compare_judges(*judges, self.labels, design, among=among, whole=whole, fixed=host.is_fixed_set)
        return pair.allowing_for(looks)

    def contest(self, names: tuple[str, str], pair: PairedAgreement, count: int) -> Contest:
        level, side = 1 - (1 - LEVEL) / count, pair.better(count, LEVEL)
        ahead = None if side is None else names[side == "second"]
        difference, answered = Range.of(pair.difference, level), None
        if any(pair.failures):
            both = np.all([each.known | each.tied for each in map(self.answers, names)], axis=0)
            answered = Range.of(self.paired(*names, self.shared & both).difference, level)
        columns = columns_to_compare(self.host.items)
        return Contest(
            first=names[0],
            second=names[1],
            difference=difference,
            where_both_answered=answered,
            ahead=ahead,
            better=None if ahead is None or self.advantages(ahead) else ahead,
            labels_needed=None if ahead else _labels_needed(difference, int(self.labelled.sum()), level),
            put_right=int(pair.put_right.sum()),
            gone_wrong=int(pair.gone_wrong.sum()),
            groups=tuple(
                Moved(
                    by=by,
                    group=group,
                    labelled=int(members.sum()),
                    put_right=int((pair.put_right & members).sum()),
                    gone_wrong=int((pair.gone_wrong & members).sum()),
                )
                for by, group, members in groups_in(self.host, columns, self.labelled)
            ),
            examples=(
                *self._examples(names, "put right", pair.put_right),
                *self._examples(names, "gone wrong", pair.gone_wrong),
            ),
        )

    def advantages(self, run: str) -> tuple[str, ...]:
        """Return why the labels favour a run's judge. Its own run knows how they were used in making it."""
        evidence, theirs = self.runs[run], self.host.profile(self.reference)
        reasons = []
        if references.share_a_model(theirs, evidence.profile()):
            reasons.append(f"The same AI model is behind {quoted(run)} and {theirs.label}.")
        if self.reference in evidence.profiles:
            source = evidence.profile(self.reference).provenance
            if source.used_for_tuning or (source.sample and source.sample.part == "development"):
                reasons.append(f"The answers from {theirs.label} were used to choose or adjust {quoted(run)}.")
            if source.saw_answers:
                reasons.append(f"{sentence(theirs.label)} could see the answers from {quoted(run)}.")
        return tuple(reasons)

    def limits(self, pairs: list[PairedAgreement]) -> Iterator[str]:
        host, holder, profile = self.host, quoted(self.holder), self.host.profile(self.reference)
        yield from host.caveats(self.reference)
        if host.design(self.reference).subset(self.labelled).is_weighted:
            yield f"{UNEVEN}. Agreement allows for that, and the counts of {host.noun} do not."
        if flaw := host.sampling_flaw(self.reference) or host.imbalance(self.reference):
            yield f"{flaw}, so the figures may hold for the labelled ones alone."
        alike = [run.profiles.get(counterpart(profile, run.profiles), profile) for run in self.runs.values()]
        tried = [sample.versions for each in alike if (sample := each.provenance.sample) and sample.versions]
        if (versions := max(tried, default=0)) > len(tried):
            yield f"{versions} versions have been tried on these labels, and the ranges allow only for these."
        if fitted_to := int(_fitted_to(self.runs, host).sum()):
            yield f"Left out are the labels of the {fitted_to:,} development {host.noun} on which a judge was chosen."
        if left_out := int((host.population & ~self.shared & ~self.fitted_to).sum()):
            yield f"Left out are {left_out:,} {host.noun} that some run lacks, or holds with another text."
        if not all(run.items.texts.any() or run.items.cells("@conversation").any() for run in self.runs.values()):
            yield f"The {host.noun} are matched between the runs by id or row number. Check that they are the same."
        if len({concept_digest(each.plan.concept) for each in self.runs.values()}) > 1:
            yield f"The runs define the concept differently. The labels are those of {holder}."
        if any(map(self._has_other_labels, self.runs)):
            yield f"The runs hold different labels. Every judge is set against those of {holder}."
        if missing := pairs[0].missing_labels:
            yield f"{missing:,} {host.noun} were chosen for labelling and got none. The differences allow for any."
        for pair in pairs:
            if pair.difference.undefined:
                yield why_undefined(pair.difference.value, pair.difference.undefined)
            if pair.difference.warning:
                yield pair.difference.warning

    def _has_other_labels(self, run: str) -> bool:
        if self.reference not in references.raters_among(self.runs[run].profiles):
            return False
        used = self.shared & ~_fitted_to(self.runs, self.host)
        theirs = self.answers(run, self.reference).values[used]
        return not np.array_equal(theirs, self.labels.values[used], equal_nan=True)

    def _examples(
        self, names: tuple[str, str], outcome: Literal["put right", "gone wrong"], among: Bools
    ) -> Iterator[Example]:
        drawn = np.sort(np.random.default_rng(self.host.seed).permutation(np.flatnonzero(among))[:_MOST_EXAMPLES])
        first, second, labels = (answer_names(each) for each in (*map(self.answers, names), self.labels))
        reasons = [self._reasons(name, drawn) for name in names]
        for at, item in zip(drawn, self.host.items.select(drawn), strict=True):
            yield Example(
                item=item.id,
                outcome=outcome,
                answers=(first[at], second[at]),
                label=labels[at],
                texts=tuple((part.label, part.text) for part in parts_of(item) if part.text),
                reasons=(reasons[0].get(item.id, ""), reasons[1].get(item.id, "")),
            )

    def _reasons(self, run: str, positions: Ints) -> dict[str, str]:
        rows = self.runs[run].rows()
        rows = rows[rows["item"].isin(self.host.items.ids[positions]) & (rows["note"] != "")].drop_duplicates("item")
        return dict(zip(rows["item"], rows["note"], strict=True))


def _labels_needed(difference: Range, labelled: int, level: float) -> int | None:
    """Return the labels that would show a difference of this size four times in five, rounded up to fifty."""
    if difference.value is None or difference.low is None or difference.high is None or abs(difference.value) < 1e-9:
        return None
    margin = difference.value - difference.low if difference.value > 0 else difference.high - difference.value
    growth = margin / abs(difference.value) * (1 + normal_quantile(2 * _POWER - 1) / normal_quantile(level))
    return 50 * ceil(labelled * growth**2 / 50)
