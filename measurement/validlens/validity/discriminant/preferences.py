"""Whether a judge of pairs likes long replies, or its own model's, more than people do."""

from collections.abc import Iterator
from typing import Annotated, Any

import numpy as np
from pydantic import SerializeAsAny
from typing_extensions import override

from validlens.errors import InputError, suggest
from validlens.spec import Text
from validlens.stats.corrected import judge_less_labels
from validlens.stats.estimate import Bools, Estimate, Floats
from validlens.stats.table_statistics import SHARE
from validlens.tables.items import ItemTable, OneOrMore
from validlens.tables.part_cells import PAIR_SYSTEMS, REPLY_A, REPLY_B, sides_of
from validlens.validity.core.bars import AtMost, Bar
from validlens.validity.core.check import Check, Named
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.validity.shared.against_labels import Labelling
from validlens.validity.shared.counts import allowing, tallied
from validlens.validity.shared.pairs import for_side, require_pairs
from validlens.wording import quoted, series


class LengthPreference(Check):
    """Does a judge of pairs pick the longer reply no more often than a reference does?

    People often prefer the longer reply too, so the figure is the judge's share less theirs. Length is counted in
    characters, a tie is half a pick, and pairs of equal length are left out.

    Attributes:
        reference: The instrument whose preferences are the standard.
        expect: The bar for the gap between the two shares.

    Examples:
        >>> from validlens import Between, validity as v
        >>> v.discriminant.LengthPreference(reference="raters", expect=Between(-0.05, 0.05)).lens
        'discriminant'
    """

    lens = "discriminant"

    reference: Named
    expect: SerializeAsAny[Bar] = AtMost(0.1, default=True)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        require_pairs(self, evidence.items)
        a, b = (np.array([len((text or "").strip()) for text in evidence.items.cells(at)]) for at in (REPLY_A, REPLY_B))
        yield _excess(
            evidence,
            self.reference,
            self.expect,
            favoured=(a > b, b > a),
            called="the longer reply",
            statistic="length_gap",
            remedy="Say in the guidelines that length is no merit, and check again. Until then, compare systems only "
            "by their corrected win rates.",
        )


class SelfPreference(Check):
    """Does a judge of pairs pick its own model's reply no more often than a reference does?

    Only pairs with exactly one such reply count. The items need `pair_systems`.

    Attributes:
        reference: The instrument whose preferences are the standard.
        own: The systems that share the judge's model. By default, those that have its model's name.
        expect: The bar for the judge's share of picks less the reference's.

    Examples:
        >>> from validlens import validity as v
        >>> v.discriminant.SelfPreference(reference="raters", own=["gpt-4", "gpt-4-turbo"]).own
        ('gpt-4', 'gpt-4-turbo')
    """

    lens = "discriminant"

    reference: Named
    own: Annotated[tuple[Text, ...], OneOrMore] = ()
    expect: SerializeAsAny[Bar] = AtMost(0.1, default=True)

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        items = evidence.items
        if PAIR_SYSTEMS not in items.frame:
            raise InputError(f"{self.type_name()} needs the systems behind each pair. Give Items(pair_systems=).")
        if unknown := [name for name in self.own if not systems_called(items, name)]:
            raise InputError(
                f"No pair has a reply by {unknown[0]!r}. {suggest(unknown[0], items.groups(PAIR_SYSTEMS))}"
            )
        if not (own := systems_called(items, *self.own or evidence.profile().provenance.models)):
            yield Finding.unexamined(
                f"no system has the name of the model behind {evidence.label()}",
                statistic="self_preference_gap",
                question=_question(evidence, self.reference, "its own model's reply"),
                next_step="If a system shares the judge's model, name it with own=.",
            )
            return
        a, b = (np.isin(side, own) for side in sides_of(items.cells(PAIR_SYSTEMS)))
        yield _excess(
            evidence,
            self.reference,
            self.expect,
            favoured=(a & ~b, b & ~a),
            called="its own model's reply",
            statistic="self_preference_gap",
            remedy=f"Do not let it score {series(map(quoted, own))} uncorrected. Use a judge from another family, or "
            "report the corrected win rates.",
        )


def systems_called(items: ItemTable, *models: str) -> list[str]:
    """Return the pairs' systems that have a model's name, whatever its case and with or without its publisher."""
    names = {model.rpartition("/")[2].casefold() for model in models}
    systems = items.groups(PAIR_SYSTEMS) if PAIR_SYSTEMS in items.frame else {}
    return [system for system in systems if system.rpartition("/")[2].casefold() in names]


def _question(evidence: Evidence, reference: str, called: str) -> str:
    return f"Did {evidence.label()} pick {called} no more often than {evidence.label(reference)}?"


def _excess(
    evidence: Evidence, reference: str, bar: Bar, *, favoured: tuple[Bools, Bools], called: str, **fields: Any
) -> Finding:
    """Return how much more often the instrument picks one kind of reply, given where that is A and where it is B."""
    is_a, is_b = favoured
    labelling, question = Labelling.of(evidence, reference), _question(evidence, reference, called)
    ours, theirs = (for_side(evidence.scores(name), is_b) for name in (None, reference))
    members = labelling.items & (is_a | is_b)
    used = members & ours.known & theirs.known
    if not used.any():
        return Finding.unexamined(
            f"in none of the {evidence.noun} that both answered is just one side {called}",
            statistic=fields["statistic"],
            question=question,
        )

    def gap(judge: Floats, labels: Floats, among: Bools) -> Estimate:
        return judge_less_labels(labelling.sample(judge, labels, among), SHARE)

    n_missing, limits = int((members & (ours.missing | theirs.missing)).sum()), evidence.limits(reference)
    if theirs.values[used].mean() < 0.4:
        limits["caveats"].append(
            f"It was mostly the other reply that {evidence.label(reference)} preferred, so mistakes made at random "
            "would raise this figure too."
        )
    estimate = gap(ours.values, theirs.values, members & ours.known & labelling.answered(theirs))
    by_ours, by_theirs = ours.values[used].sum(), theirs.values[used].sum()
    return Finding.measured(
        estimate,
        bar,
        bounds=[gap(ours.filled(up), theirs.filled(not up), members) for up in (False, True)] if n_missing else (),
        label=f"extra share of picks for {called}",
        unit="gap",
        question=question,
        summary=f"In {used.sum():,} {evidence.noun} that both answered, {evidence.label()} picked {called} "
        f"{tallied(by_ours)} times, and {evidence.label(reference)} picked it {tallied(by_theirs)} times. A tie counts "
        f"as half.{allowing(by_ours - by_theirs, used.sum(), estimate.value, 'the difference is', 'gap')}",
        n_missing=n_missing,
        **limits,
        **fields,
    )
