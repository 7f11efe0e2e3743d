"""How far a run's labelling has got: what is still open, and how many more labels it will probably take."""

from math import inf, sqrt
from typing import TYPE_CHECKING, Literal

from validlens.errors import counted
from validlens.instruments.sample import population_digest
from validlens.spec import Spec
from validlens.stats.sequential import BUDGET, plan_looks
from validlens.study.blind_ratings import REVIEWERS
from validlens.study.figures.claims import ClaimResult
from validlens.study.lapsed_ratings import Held
from validlens.study.periods.changes import Change
from validlens.study.periods.standing import open_changes, wants_labels
from validlens.study.rounds.record import Rounds
from validlens.study.rounds.returns import Returns
from validlens.study.under_test import raters_of
from validlens.validity.core import references
from validlens.validity.core.finding import Finding
from validlens.validity.core.profile import Profile

if TYPE_CHECKING:
    from validlens.study.run import Run

State = Literal["settled", "open", "waiting", "spent", "exhausted", "changed", "unvouched", "elsewhere"]


class Labelling(Spec):
    """Where a run's labelling stands. `str` gives it in words.

    Attributes:
        state: One of these:

            - `open`: another round can settle something;
            - `waiting`: the last round is not back;
            - `settled`: the conclusion is a yes or a no;
            - `spent`: so is the budget;
            - `exhausted`: every item has been drawn;
            - `changed`: the instrument or the items are not those that the rounds were drawn for;
            - `unvouched`: nobody has vouched for some rater, and more labels cannot help until somebody does;
            - `elsewhere`: what is open needs other evidence than labels.
        labels: How many items have been labelled so far.
        next: How many items `label` would hand out now. Zero if it is settled or out of budget.
        round: The number of that round, from 1.
        expected: About how many more labels will settle it, if the figures hold. None if there is no telling.
        left: How many more items the budget allows.
        lapsed: How many items have a rating that does not count, since the definition or the item has changed.
    """

    state: State
    labels: int
    next: int = 0
    round: int = 1
    expected: int | None = None
    left: int = 0
    lapsed: int = 0

    def __str__(self) -> str:
        labels = counted(self.labels, "label")
        if self.state == "open":
            return f"{self._outlook(labels)} Round {self.round} has {counted(self.next, 'item')}."
        return {
            "settled": f"Settled with {labels}.",
            "waiting": f"Round {self.round} is waiting for {counted(self.next, 'item')}, and counts once it is back.",
            "spent": f"Not settled, and the budget is spent at {labels}.{self._beyond}",
            "exhausted": f"Not settled, and every item has been handed out: there are {labels}.{self._beyond}",
            "changed": "The instrument or the items have changed since the rounds began, so their labels cannot "
            "support. Restore them, or save the new run in another folder and label that.",
            "unvouched": f"The {labels} cannot support until every rater is vouched for. Do that before getting more.",
            "elsewhere": "More labels would not settle what is open.",
        }[self.state]

    @property
    def _beyond(self) -> str:
        return "" if self.expected is None else f" About {self.expected:,} more would probably settle it."

    def _outlook(self, labels: str) -> str:
        if self.lapsed and not self.labels:
            return f"The labels of {counted(self.lapsed, 'item')} have lapsed. Undo that change, or begin again."
        if not self.labels:
            return "Nobody has labelled any item yet."
        if self.expected is None:
            return f"Not settled with {labels}, and it is too early to say how many it will take."
        beyond = f", but only {self.left:,} can still be handed out" if self.expected > self.left else ""
        return f"Not settled with {labels}. Expect about {self.expected:,} more{beyond}."


def labelling(run: "Run") -> Labelling:
    """Return where a run's labelling stands."""
    now = _before_rounds(run) if run.rounds is None else _in_rounds(run, run.rounds)
    return now.replace(lapsed=Held.of(run.reviews, run.items, run.concept, run.procedure.indicators).lost)


def _in_rounds(run: "Run", record: Rounds) -> Labelling:
    returns = Returns.of(record, run.reviews, run.items, run.concept)
    if not returns.is_begun and (
        len(record.rounds) > 1 or (record.basis and not record.is_for(run.concept, run.items))
    ):
        return _before_rounds(run)  # Nothing of these rounds holds, so `label` would begin again.
    labels = len(record.drawn(len(record.rounds))) - len(returns.unanswered)
    left = max(min(record.budget, record.available) - record.spent, 0)
    now = Labelling(state="settled", labels=labels, round=returns.rounds_in + 1, left=left)
    if returns.is_begun and _has_changed(run):
        return now.replace(state="changed")
    if is_settled(run):
        return now
    if returns.is_waiting:
        return now.replace(state="waiting", next=len(returns.awaited))
    still_open = open_questions(run)
    if not still_open and not needs_a_second_rater(run):
        unvouched = REVIEWERS in run.profiles and run.profiles[REVIEWERS].qualified is None
        return now.replace(state="unvouched" if unvouched else "elsewhere")
    size, expected = max(record.next_look - record.spent, 0), _expected(still_open, labels)
    if not size:
        return now.replace(state="spent" if record.spent < record.available else "exhausted", expected=expected)
    again = len(returns.owed([share.rater for share in record.rounds[-1].handed[-1]]))
    return now.replace(state="open", next=size + again, expected=expected and max(expected, size + again))


def is_settled(run: "Run") -> bool:
    """Return whether the conclusion is a yes or a no and, in an applied run, labels have settled the change."""
    return run.conclusion in ("fit", "unfit") and not wants_labels(run)


def open_questions(run: "Run") -> list[Finding | ClaimResult | Change]:
    """Return the claims, the findings that the use requires, and the changes, which more labels could settle."""
    if run.conclusion == "unfit":
        return list(open_changes(run))
    findings = [each for part in run.requirements if part.is_open for each in part.findings if each.bar]
    judged: list[Finding | ClaimResult] = [*findings, *run.claims]
    raters = raters_of(run)
    unsettled = [
        each
        for each in judged
        if each.verdict == "inconclusive"
        and (rests_on := raters.get(each.reference or "")) is not None
        and not (_clears(run, each) and _is_barred(run, rests_on))
    ]
    return [*unsettled, *open_changes(run)]


def needs_a_second_rater(run: "Run") -> bool:
    """Return whether the use requires the raters to agree, and that is not settled."""
    return any(part.name == "rater_agreement" and part.is_open and not part.findings for part in run.requirements)


def bar_ends(judged: Finding | ClaimResult | Change) -> list[float]:
    """Return the ends of the region in which a figure must lie."""
    if isinstance(judged, ClaimResult):
        return [judged.limit]
    if isinstance(judged, Change):  # It is settled by clearing zero, or by lying within its limit.
        return [-judged.limit, judged.limit] if abs(judged.value or 0) < judged.limit / 2 else [0.0]
    return [end for end in (judged.bar.low, judged.bar.high) if end is not None] if judged.bar else []


def extendable(run: "Run") -> Profile | None:
    """Return the people whose labels the rounds can add to: of those who can support, the ones who gave the most."""
    asked = {tally.instrument: tally.asked for tally in run.tallies}
    people = [each for each in raters_of(run).values() if each.name != REVIEWERS and each.provenance.kind == "human"]
    return max((each for each in people if not _is_barred(run, each)), key=lambda at: asked[at.name], default=None)


def held_back(run: "Run") -> list[str]:
    """Return the development items that `improve` set aside, if the rest are still a random sample without them."""
    base = extendable(run)
    sample = base.provenance.sample if base else None
    if sample is None or len(set((sample.probabilities or {}).values())) > 1:
        return []
    return list(sample.left_out)


def _before_rounds(run: "Run") -> Labelling:
    tallies = {tally.instrument: tally for tally in run.tallies}
    raters = [at for at in raters_of(run).values() if not at.is_set_aside]
    people = [tallies[at.name] for at in raters if at.qualified or at.provenance.kind == "human"]
    labels = max((each.asked - sum(each.missing.values()) for each in people), default=0)
    base = extendable(run)
    taken = max((tallies[name].asked for name in (base and base.name, REVIEWERS) if name in tallies), default=0)
    left = min(BUDGET, int(run.items.having("population").sum()) - taken - len(held_back(run)))
    now = Labelling(state="settled", labels=labels, left=left)
    if is_settled(run):
        return now
    still_open = open_questions(run)
    needed = wants_labels(run) or any(part.is_open and part.work == "labels" for part in run.requirements)
    if run.profiles[run.instrument].scale or not (needed or still_open):
        return now.replace(state="elsewhere")
    if not left:
        return now.replace(state="exhausted")
    size = plan_looks(left)[0]
    expected = _expected(still_open, labels) if base else None
    return now.replace(state="open", next=size, expected=expected and max(expected, size))


def _is_barred(run: "Run", reference: Profile) -> bool:
    return bool(references.reservations(reference, run.profiles[run.instrument], run.context.items_are, None))


def _has_changed(run: "Run") -> bool:
    assert run.rounds is not None
    sample = run.profiles[REVIEWERS].provenance.sample if REVIEWERS in run.profiles else None
    population = population_digest(run.items.ids[run.items.having("population")])
    return population != run.rounds.population or bool(sample and sample.versions > 1)


def _clears(run: "Run", judged: Finding | ClaimResult) -> bool:
    """Return whether an interval would be enough for support."""
    if judged.low is None or judged.high is None:
        return False
    if isinstance(judged, Finding):
        return judged.bar is not None and judged.bar.contains(judged.low, judged.high)
    claim = run.declaration["claims"][judged.number - 1]
    is_low = claim["under"] is not None or claim["rank"] == "lowest"
    return judged.high <= judged.limit if is_low else judged.low >= judged.limit


def _expected(still_open: list[Finding | ClaimResult | Change], labels: int) -> int | None:
    """Return how many more labels would bring every interval clear of its bar, if the figures stay as they are.

    What the two sides of an interval share shrinks with the square root of the labels. The rest of its longer side
    allows for exceptions that have not been seen, and shrinks with the labels themselves.
    """
    growth = 1.0
    for each in still_open:
        if each.value is None or each.low is None or each.high is None:
            return None
        below, above = each.value - each.low, each.high - each.value
        for end in bar_ends(each):
            distance, shared = abs(end - each.value), min(below, above)
            unseen = (above if end > each.value else below) - shared
            root = (shared + sqrt(shared**2 + 4 * unseen * distance)) / (2 * distance) if distance else inf
            growth = max(growth, root**2)
    if not still_open or growth > 100:
        return None
    return max(int(float(f"{labels * (growth - 1):.1g}")), 1)
