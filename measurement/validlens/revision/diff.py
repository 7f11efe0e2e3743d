"""What changed between two runs. The `changed_` modules find each part, and `diff_words` tells it."""

from collections.abc import Sequence

from pydantic import Field

from validlens.concepts.clauses import concept_digest
from validlens.errors import InputError
from validlens.reports.redaction.masks import Mask
from validlens.reports.redaction.results import redact_result, refuse_redacted
from validlens.revision import diff_words as words
from validlens.revision.better_judge import JudgeComparison, better_judge
from validlens.revision.changed_answers import Relabelling, relabelling
from validlens.revision.changed_labels import labels_in_words
from validlens.revision.changed_result import Change, changed_results
from validlens.revision.judge_words import in_lines
from validlens.spec import Spec
from validlens.study.run import Run
from validlens.study.saved.rebuild import evidence_of
from validlens.validity.core.references import raters_among
from validlens.wording import sentence

PARTS = ("definition", "instrument", "context", "items", "answers", "labels", "results", "verdicts", "reviews")
"""The parts of a `Diff` that list changes, in the order in which they are told."""


class Diff(Spec):
    """The changes from one run to another. Each entry is a sentence, and an empty part is unchanged.

    Attributes:
        warnings: Why the two runs' numbers must not be read as a trend.
        definition: Changes to the concept's clauses, and the recorded reason.
        instrument: Changes to the instrument, its questions and how answers are combined.
        context: Changes to the context of use.
        items: Items added, removed and rewritten.
        answers: How many items changed their answer, overall and by group.
        results: The measurement in each run, and its change.
        verdicts: Lenses and findings whose verdict or bar changed.
        reviews: Objections raised or answered, and sign-offs that stopped holding.
        relabelling: The items whose answer changed. None if a run needs code that is not loaded.
        labels: Changes to the raters and their labels.
        changes: The figures behind `results`.
        judges: The two instruments against people's labels. None if no answer changed, or they cannot be compared.
        agreement: Which of them is better and on what grounds, or why that cannot be said.
        kept: If it is redacted, every piece of your own text that it still holds, by heading.
    """

    warnings: tuple[str, ...]
    definition: tuple[str, ...]
    instrument: tuple[str, ...]
    context: tuple[str, ...]
    items: tuple[str, ...]
    answers: tuple[str, ...]
    results: tuple[str, ...]
    verdicts: tuple[str, ...]
    reviews: tuple[str, ...]
    relabelling: Relabelling | None
    labels: tuple[str, ...] = ()
    changes: tuple[Change, ...] = ()
    judges: JudgeComparison | None = None
    agreement: tuple[str, ...] = ()
    kept: dict[str, tuple[str, ...]] | None = Field(default=None, exclude=True, repr=False)

    def _repr_html_(self) -> str:
        from validlens.revision.page import notebook_summary

        return notebook_summary(self)

    def __str__(self) -> str:
        def part(title: str, lines: tuple[str, ...]) -> str:
            listed = "".join(f"\n  - {' '.join(line.split())}" for line in lines)
            return f"{title}:{listed or ' no change.'}"

        answer = [part("Which judge is better", self.agreement)] if self.agreement else []
        warnings = [f"Warning: {warning}" for warning in self.warnings]
        return "\n\n".join([*answer, *warnings, *(part(sentence(name), getattr(self, name)) for name in PARTS)])


def diff(
    before: Run,
    after: Run,
    *,
    redact: bool = False,
    mask: Mask | Sequence[Mask] = (),
    withhold: str | Sequence[str] = (),
) -> Diff:
    """Return what changed from one run to another: the definition, instrument, items, answers, results and verdicts.

    If answers changed and a run holds labels, it also says which instrument agrees better with them. Print the result
    to read it all, take one of its parts, or write it as a page with `render_comparison`.

    Args:
        before: The earlier run.
        after: The later one.
        redact: Takes out what `validlens.redact` would, and lists in `kept` the words of yours that stay.
        mask: `groups`, `systems` or both, to redact it and number those too.
        withhold: Further words or phrases, to redact it and take those out too.

    Example:
        >>> import validlens as vl
        >>> stricter = vl.Function(name="keyword_rule", function=lambda item: "can't" in item.text)
        >>> changes = vl.diff(run, study.replace(instrument=stricter).interrogate())
        >>> len(changes.relabelling.items)
        25
        >>> changes.definition
        ()
    """
    refuse_redacted([before, after])
    changes = _changes(before, after)
    if not (redact or mask or withhold):
        return changes
    instrument = tuple(words.instrument_in_words(before, after, with_settings=False)) or changes.instrument
    public = changes.replace(instrument=instrument, judges=changes.judges and changes.judges.without_texts())
    return redact_result(public, [before, after], (), mask, withhold)


def _changes(before: Run, after: Run) -> Diff:
    try:
        both = evidence_of(before), evidence_of(after)
        changes, labels = relabelling(*both), tuple(labels_in_words(*both))
        answers = list(words.answers_in_words(changes, after.context.items_are))
    except InputError as error:
        both, changes, labels, answers = None, None, (), [f"They could not be compared. {error}"]
    judges, agreement = None, []
    if both and changes and changes.items:
        try:
            judges = better_judge({"before": both[0], "after": both[1]})
            agreement = in_lines(judges)
        except InputError as error:
            agreement = [f"That cannot be said. {error}"]
    instrument = tuple(words.instrument_in_words(before, after))
    instrument = instrument or tuple(words.undeclared_in_words(changes, after.context.items_are))
    context = tuple(words.context_in_words(before, after))
    # A change too small to show in rounded figures is not listed.
    results = [
        each
        for each in changed_results(before, after, both)
        if words.result_in_words(each.was) != words.result_in_words(each.now)
    ]
    warnings = []
    if concept_digest(before.concept) != concept_digest(after.concept):
        warnings.append(words.OTHER_CONCEPT)
    if instrument:
        warnings.append(words.OTHER_INSTRUMENT)
    if labels and both and all(raters_among(each.profiles) for each in both) and changes and changes.shared:
        warnings.append(words.OTHER_LABELS)
    if context:
        warnings.append(words.OTHER_CONTEXT)
    return Diff(
        warnings=tuple(warnings),
        definition=tuple(words.definition_in_words(before, after)),
        instrument=instrument,
        context=context,
        items=tuple(words.items_in_words(before, after, changes)),
        answers=tuple(answers),
        results=tuple(map(words.change_in_words, results)),
        verdicts=tuple(words.verdicts_in_words(before, after)),
        reviews=tuple(words.reviews_in_words(before, after)),
        relabelling=changes,
        labels=labels,
        changes=tuple(each.change for each in results if each.change),
        judges=judges,
        agreement=tuple(agreement),
    )
