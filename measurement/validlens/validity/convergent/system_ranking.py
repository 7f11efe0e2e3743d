"""Whether the instrument puts the systems in the order that a reference does."""

from collections.abc import Iterator
from dataclasses import replace
from math import comb
from typing import Any

import numpy as np
from pydantic import SerializeAsAny
from typing_extensions import override

from validlens.errors import InputError, counted
from validlens.stats.intervals import exact, t_quantile
from validlens.stats.system_order import SystemOrder, system_mean
from validlens.validity.core.bars import AtLeast, Bar
from validlens.validity.core.check import Check, Column, Named
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Exhibit, Finding
from validlens.validity.shared.comparisons import ordered
from validlens.wording import quoted, sentence

_MOST_LISTED = 100


class SystemRanking(Check):
    """Does the instrument rank the systems as a reference does, and which pairs does it reverse?

    The statistic, `system_tau`, is Kendall's tau-b between the systems' means. Its interval is for these systems on
    other items like these, and says nothing of other systems.

    Attributes:
        reference: The instrument to compare with. If it labelled a random sample, its means are estimated from that.
        system: The column of the systems. By default, the items' own.
        expect: The bar. At 0.6, one pair in five is reversed.

    Examples:
        >>> from validlens import AtLeast, validity as v
        >>> v.convergent.SystemRanking(reference="experts", expect=AtLeast(0.8)).expect.low
        0.8
    """

    lens = "convergent"

    reference: Named
    system: Column | None = None
    expect: SerializeAsAny[Bar] = AtLeast(0.6, default=True)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        if (column := self.system or evidence.items.system_column) is None:
            raise InputError("convergent.SystemRanking needs the systems. Give it system=, or Items(system=...).")
        ours, theirs = ordered(evidence.scores()), ordered(evidence.scores(self.reference))
        population, limits = evidence.population, evidence.limits(self.reference)
        labelled = population & theirs.asked
        judged = ours.asked & (population if evidence.is_probability_sample(self.reference) else labelled)
        groups = {
            name: held
            for name, members in evidence.items.groups(column).items()
            if (held := members & population).any()
        }
        systems = {
            name: members
            for name, members in groups.items()
            if (members & judged & ours.known).any() and (members & labelled & theirs.known).any()
        }
        fields: dict[str, Any] = {
            "statistic": "system_tau",
            "question": f"Did {evidence.label()} rank the systems as {evidence.label(self.reference)} did?",
        }
        if len(systems) < 2:
            because = "fewer than two systems have answers from both"
            yield Finding.unexamined(because, reference=self.reference, **fields)
            return

        clusters = np.arange(len(population)) if evidence.items.clusters is None else evidence.items.clusters
        sides = (ours, judged, evidence.design()), (theirs, labelled, evidence.design(self.reference))
        by_ours, by_theirs = (
            [
                system_mean(
                    scores.values[members & used],
                    replace(design, clusters=clusters).subset(members & used),
                    scores.extremes,
                )
                for members in systems.values()
            ]
            for scores, used, design in sides
        )
        order = SystemOrder(by_ours, by_theirs, evidence.seed)
        n_missing = int((judged & ours.missing | labelled & theirs.missing).sum())
        estimates = [order.tau(), *(order.extremes() if n_missing else [])]
        if evidence.is_fixed_set and (judged & labelled)[population].all():
            estimates = [each if each.value is None else exact(each.value, each.n) for each in estimates]
        unranked = None
        if left_out := len(groups) - len(systems):
            unranked = f"Get answers from both for the {counted(left_out, 'system')} left out."
            limits["caveats"].append(f"It leaves out {counted(left_out, 'system')} without answers from both.")
        summary, exhibits = self._reversals(evidence, order, list(systems))
        yield Finding.measured(
            estimates[0],
            self.expect,
            bounds=estimates[1:],
            label="agreement on the order of the systems, where 1 is the same order and 0 is chance",
            summary=summary,
            n_missing=n_missing,
            exhibits=exhibits,
            unsettled=f"Get labels on more {evidence.noun} from each system, above all from those that are close.",
            inconclusive_because=unranked,
            remedy="Compare these systems by their corrected figures. Read what the reversed ones do differently.",
            **fields,
            **limits,
        )

    def _reversals(self, evidence: Evidence, order: SystemOrder, names: list[str]) -> tuple[str, tuple[Exhibit, ...]]:
        """Return the sentences on the reversed pairs, and the tables of them and of the means."""
        ours, theirs, means = evidence.label(), evidence.label(self.reference), order.values
        pairs, clear = order.reversed_pairs(), t_quantile(0.95, max(order.fewest - 1, 1))
        averages = Exhibit(
            title="Each system's average",
            columns=("System", sentence(ours), sentence(theirs)),
            rows=tuple(
                (names[at], *(f"{mean:.3f}" for mean in means[:, at]))
                for at in np.argsort(-means[1], kind="stable")[:_MOST_LISTED]
            ),
        )
        summary = f"Of the {counted(comb(len(names), 2), 'pair')} of systems, {ours} reversed {len(pairs) or 'none'}."
        if not pairs:
            return summary, (averages,)
        first, second, _ = pairs[0]
        beyond_chance = sum(margin > clear for _, _, margin in pairs)
        summary += (
            f" Chance could explain {len(pairs) - beyond_chance or 'none'} of those. Most clearly, it put "
            f"{quoted(names[first])} above {quoted(names[second])}, and {theirs} did the opposite."
        )
        reversals = Exhibit(
            title=f"The pairs that {ours} reversed, clearest first",
            columns=("Put higher", "Put lower", f"Gap by {ours}", f"Gap by {theirs}", "Beyond chance"),
            rows=tuple(
                (
                    names[i],
                    names[j],
                    *(f"{gap:+.3f}" for gap in means[:, i] - means[:, j]),
                    "yes" if margin > clear else "no",
                )
                for i, j, margin in pairs[:_MOST_LISTED]
            ),
        )
        return summary, (reversals, averages)
