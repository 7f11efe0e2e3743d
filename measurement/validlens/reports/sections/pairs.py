"""What a report says of the systems behind pairs of replies."""

from validlens.reports.document import Paragraph
from validlens.reports.edition import Edition
from validlens.reports.phrases import names
from validlens.reports.sections.plots import source_of
from validlens.tables.part_cells import PAIR_SYSTEMS
from validlens.wording import amount_within, plausibly

WIN_RATES = Paragraph(
    "Each figure is the share of its pairs that a system won, with a tie as half. It depends on whom the system met, "
    "so the ranking and the differences rest on Bradley-Terry strengths, which allow for that. A lead of 0.4 in "
    "strength means winning about 60 in 100 pairs, and a lead of 1 about 73.",
    "Win rates.",
)


def winner(edition: Edition) -> str | None:
    """Return the sentences on who ranks first, and who else could. None unless the pairs name their systems."""
    run = edition.run
    if PAIR_SYSTEMS not in run.items.frame:
        return None
    if not (ranks := [each for each in run.ranks if each.among == "systems"]):
        return (
            "The systems cannot be ranked: some have too few answers, or never met the rest, or never lost to them. "
            "The results give their win rates."
        )
    key = (run.instrument, ranks[0].kind, PAIR_SYSTEMS, ranks[0].system)
    top = next(each for each in run.measurements if (each.instrument, each.kind, each.by, each.group) == key)
    first = [each.system for each in ranks if each.rank == 1]
    text = f"According to {source_of(edition, top)}, {names(first, most=3)} "
    if len(first) > 1:
        text += f"tie for first of {len(ranks):,} systems."
    else:
        text += (
            f"ranks first of {len(ranks):,} systems. "
            f"It won about {amount_within(top.value, top.low, top.high, top.unit)} of its {edition.noun}"
            f"{plausibly(top.low, top.high, top.unit)}."
        )
    if rivals := [each.system for each in ranks if each.best == 1 and each.rank > 1]:
        return f"{text} First place could also go to {names(rivals, most=2, conjunction='or')}."
    return text
