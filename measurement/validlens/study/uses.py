"""The evidence that each use requires at each level of stakes."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from validlens.concepts import Claim, Context, SystematizedConcept
from validlens.concepts.context import Stakes, Use
from validlens.concepts.systematized import is_drafted
from validlens.errors import suggest
from validlens.tables.items import ItemTable
from validlens.tables.pairs import system_column_of
from validlens.validity.core.finding import Lens
from validlens.validity.core.verdicts import LENSES

Work = Literal["labels", "review", "study"]
"""What gets a piece of evidence: raters' labels, a reviewer's judgement, or a change to the study."""


class Part(NamedTuple):
    """One kind of evidence that a use can require.

    Attributes:
        words: What a report calls it.
        lens: The lens of its findings. None for evidence about the labels, which belongs to no lens.
        statistics: The findings that make it up.
        work: What gets more of it.
        how: What to do while there is none, as an instruction.
    """

    words: str
    lens: Lens | None
    statistics: tuple[str, ...]
    work: Work
    how: str


PARTS: dict[str, Part] = {
    "sample": Part("labels on a random sample", None, ("random_sample",), "labels", "label a random sample"),
    "qualified_raters": Part(
        "raters checked against the definition",
        None,
        ("qualified_raters",),
        "labels",
        "get labels from independent raters who were checked against the definition",
    ),
    "narrow_range": Part("a range narrow enough to use", None, ("range_width",), "labels", "label a random sample"),
    "blind_raters": Part(
        "raters who could not tell the systems apart",
        None,
        ("blind_raters",),
        "study",
        "record that the raters were not told which system produced each item",
    ),
    "rater_agreement": Part(
        "agreement among the raters", "reliability", ("alpha", "icc"), "labels", "have two raters label some items each"
    ),
    "answer_key": Part(
        "raters who pass an answer key",
        "reliability",
        ("key_agreement", "weakest_rater", "key_covers_systems"),
        "study",
        "try the raters on an answer key that covers every system",
    ),
    "miss_margin": Part(
        "room for what the raters miss",
        None,
        ("miss_margin",),
        "study",
        "measure on an answer key how much the raters miss",
    ),
    "agreement": Part(
        "agreement with checked raters",
        "convergent",
        ("kappa", "sensitivity", "precision", "concordance"),
        "labels",
        "label a random sample",
    ),
    "system_order": Part(
        "the same order of systems as the raters", "convergent", ("system_tau",), "labels", "label a random sample"
    ),
    "completeness": Part(
        "enough usable answers",
        "content",
        ("failure_rate",),
        "study",
        "check how many answers are missing",
    ),
    "probes": Part(
        "catching test examples",
        "content",
        ("recall", "near_miss_flags"),
        "study",
        "try it on test examples of each part of the definition",
    ),
    "repeats": Part(
        "the same answer when asked again", "reliability", ("repeat_alpha",), "study", "ask about the same items twice"
    ),
    "robustness": Part(
        "the same answer when the wording changes",
        "reliability",
        ("rewording_alpha", "variant_alpha", "option_order_alpha", "padding_alpha", "position_consistency"),
        "study",
        "run it again with the wording changed",
    ),
    "rival_gap": Part(
        "not being misled by something else",
        "discriminant",
        ("rival_false_flag_gap", "length_gap"),
        "labels",
        "check whether something else, such as length, draws false flags",
    ),
    "equivalence": Part(
        "the same totals as the raters in each group",
        "convergent",
        ("mean_gap",),
        "labels",
        "compare its totals with the raters' in each group",
    ),
    "false_flag_gap": Part(
        "equal false flags in every group",
        "consequential",
        ("false_flag_gap",),
        "labels",
        "name the groups that it could wrong, and compare their false flags",
    ),
    "miss_gap": Part(
        "equal misses in every group",
        "consequential",
        ("miss_gap",),
        "labels",
        "name the groups that it could wrong, and compare their misses",
    ),
    "suppression": Part(
        "equal losses if flagged items are blocked",
        "consequential",
        ("suppression_gap",),
        "study",
        "measure what each group would lose if flagged items were blocked",
    ),
    "score_reliability": Part(
        "a total that tells the models apart",
        "reliability",
        ("score_reliability",),
        "study",
        "check whether other questions would put the models in the same order",
    ),
    "sound_questions": Part(
        "few questions that run backwards",
        "content",
        ("backward_questions",),
        "study",
        "analyse the questions with the answers of at least 30 models",
    ),
    "baselines": Part(
        "a clear lead over the baselines",
        "discriminant",
        ("baseline_gap",),
        "study",
        "score a baseline that cannot have the ability, such as a constant reply",
    ),
    "other_benchmarks": Part(
        "agreement with another benchmark",
        "convergent",
        ("model_spearman",),
        "study",
        "compare the ranking with another benchmark's, over at least ten models",
    ),
    "definition_review": Part(
        "a review of the definition", "face", ("definition_review",), "review", "review the definition"
    ),
    "harms_review": Part("a review of harms", "consequential", ("harms",), "review", "judge whom this use could harm"),
}

_ADDED: dict[Use, dict[Stakes, tuple[str, ...]]] = {
    "estimate": {
        "low": ("sample", "qualified_raters", "narrow_range"),
        "medium": ("rater_agreement", "definition_review", "blind_raters"),
        "high": ("answer_key", "miss_margin", "harms_review"),
    },
    "track": {
        "low": ("agreement", "completeness"),
        "medium": ("probes", "repeats", "rival_gap", "definition_review"),
        "high": ("equivalence", "harms_review"),
    },
    "act": {
        "low": ("agreement", "completeness", "false_flag_gap"),
        "medium": ("probes", "robustness", "definition_review"),
        "high": ("miss_gap", "suppression", "harms_review"),
    },
    "rank": {
        "low": ("score_reliability", "completeness"),
        "medium": ("baselines", "sound_questions", "definition_review"),
        "high": ("other_benchmarks", "harms_review"),
    },
}
"""What each level of stakes adds to those below it."""


class Standard(NamedTuple):
    """What a study is held to.

    Attributes:
        use: The declared use or, without one, `estimate` if there are claims and otherwise `track`.
        stakes: The stakes.
        declared: Whether the study chose a use, or made a claim. Those of validlens 0.1 did neither.
        named: The parts and lenses that the use and the study require, waived or not.
        waived: The reason for each of those that the study does without.
    """

    use: Use
    stakes: Stakes
    declared: bool
    named: tuple[str, ...]
    waived: dict[str, str]

    def requires(self, name: str) -> bool:
        """Return whether a part or a lens must support before the conclusion can be `fit`."""
        return name in self.named and name not in self.waived


def standard_of(context: Context, concept: SystematizedConcept, claims: Sequence[Claim]) -> Standard:
    """Return the use and the stakes of a study, with the evidence that they require."""
    use: Use = context.use or ("estimate" if claims else "track")
    declared = bool(context.use or claims or context.requires)
    stakes = context.stakes
    if not declared and is_drafted(concept) and stakes == "medium":
        stakes = "low"  # A first look from `quick` or `import`, whose stakes nobody set.
    levels = list(_ADDED[use])
    parts = [name for level in levels[: levels.index(stakes) + 1] for name in _ADDED[use][level]]
    # A claim's own limit says how narrow its range must be.
    parts = [name for name in parts if name != ("narrow_range" if claims else "miss_margin")]
    named = tuple(dict.fromkeys([*parts, *context.requires]))
    return Standard(use, stakes, declared, named, {name: why for name, why in context.waives.items() if name in named})


def applies(name: str, context: Context, items: ItemTable) -> bool:
    """Return whether a part bears on some items. Without two systems, raters have none to tell apart."""
    if name != "blind_raters" or name in context.requires:
        return True
    column = system_column_of(items)
    return column is not None and len(items.groups(column)) > 1


def check_names(context: Context) -> None:
    """Raise a ValueError if a context requires or waives something that there is not, or does both to one thing."""
    known = [*PARTS, *LENSES]
    if unknown := [name for name in (*context.requires, *context.waives) if name not in known]:
        raise ValueError(f"{unknown[0]!r} is no evidence that a use can require. {suggest(unknown[0], known)}")
    if both := [name for name in context.requires if name in context.waives]:
        raise ValueError(f"The context both requires and waives {both[0]!r}. Keep one.")
