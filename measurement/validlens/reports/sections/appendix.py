"""What an auditor needs in order to trace and repeat each figure."""

import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from validlens.reports.document import Block, Fold, Line, Note, Paragraph, Quote, Section, Span, Table
from validlens.reports.edition import Edition
from validlens.reports.phrases import LENS_WORDS, clipped, column
from validlens.reports.sections.topics import Topic, gather, shown_verdict, worst_first
from validlens.validity.core.finding import LEVEL, Finding
from validlens.validity.core.profile import Profile
from validlens.validity.core.verdicts import LENSES
from validlens.wording import VERDICTS, day, moment, sentence, series

_GLOSSARY = {
    "Bar": "The limit of what a check accepts. A default bar is the toolkit's own; nobody chose it for this use.",
    "Corrected figure": "A figure adjusted by comparing the answers with those of a reference on a random sample.",
    "Enough for this use": "The evidence that this use requires is in, though the wider question is not settled.",
    "Exploratory": "A check that is shown for what it may suggest, and does not decide a verdict.",
    "Fingerprint": "A code worked out from some content. Any change to the content changes the code.",
    "Flagged": "Counted as a case of what is being measured.",
    "Instrument": "Whatever gives the answers: an AI program, a fixed rule or people.",
    "Lens": "One of seven ways of asking whether a figure measures what it claims. Reliability is an eighth question.",
    "Model-labelled": "Rated by an AI program. No person gave the answer.",
    "Plausible range": "The values that fit the evidence, given that only some texts were read: a confidence interval.",
    "Reference": "Another source of answers, used as a comparison. It can be wrong too.",
}
_STATISTICS = {
    "kappa": "Cohen's kappa: how far two sources agree beyond what chance would give. 0 is chance and 1 is perfect.",
    "alpha": "Krippendorff's alpha: how far several raters agree beyond chance. 0 is chance and 1 is perfect.",
    "sensitivity": "Of the texts that the reference flagged, the share that the instrument flagged too.",
    "precision": "Of the texts that the instrument flagged, the share that the reference flagged too.",
    "recall": "Of the test examples that should be flagged, the share that were.",
    "concordance": "Lin's concordance: how close two sets of numbers are. 1 means identical.",
    "ghost_rate": "The share of texts for which no rater chose the instrument's answer.",
}
_MOST_FINDINGS = 12
_NOTHING: tuple[object, ...] = (None, "", [], {})


def appendix(edition: Edition) -> Iterator[Block]:
    """Yield the fingerprint, and under folds the methods, guidelines, models, digests, credits and glossary."""
    run = edition.run
    locked = f"were locked on {day(run.lock.locked)}" if run.lock else "were not locked before the results were seen"
    yield Paragraph(["This run's fingerprint is ", Span("code", run.fingerprint[:12]), f". Its bars {locked}."])
    yield from (replace(each, folded=True) for each in _parts(edition))


def _parts(edition: Edition) -> Iterator[Section]:
    run = edition.run
    yield Section("Methods", "methods", list(_methods(edition)))
    guidelines = run.procedure.guidelines
    offends = any(clause.examples or clause.counterexamples for clause in run.clauses)
    title = "The guidelines. Content warning: their examples may offend." if offends else "The guidelines"
    made = "These come from the definition. Imported answers, or a judge with its own prompt, may have followed others."
    yield Section("Guidelines", "guidelines", [Paragraph(made), Fold(title, [Quote("", guidelines)], offends)])
    rows = [_instrument(edition, each) for each in run.profiles.values() if each.role != "trial"]
    yield Section("Instruments", "instruments", [Table("Each source of answers", ["Source", "Settings"], rows)])
    yield Section("Repeating this run", "repeating", list(_repeating(edition)))
    if run.credits:
        yield Section("Credits", "credits", [Paragraph("The data and models come from:", points=run.credits)])
    used = {finding.statistic for finding in run.findings}
    terms = _GLOSSARY | {sentence(column(name)): text for name, text in _STATISTICS.items() if name in used}
    lenses = [[sentence(lens), LENS_WORDS[lens].question, VERDICTS[verdict]] for lens, verdict in run.lenses.items()]
    tables = [
        Table("Words used in this report", ["Term", "Meaning"], sorted(terms.items())),
        Table("The lenses, with their verdicts whatever the use", ["Lens", "Question", "Verdict"], lenses),
    ]
    yield Section("Glossary", "glossary", tables)


def _methods(edition: Edition) -> Iterator[Block]:
    run, procedure = edition.run, edition.run.procedure
    yield Paragraph(
        "The framework is that of Wallach et al., “Evaluating Generative AI Systems Is a Social Science Measurement "
        "Challenge”. Apart from quotations and the study's own declarations, the sentences of this report are "
        "filled in from fixed templates."
    )
    methods = series(dict.fromkeys(each.method for each in run.measurements if each.low is not None))
    yield Paragraph(
        f"Values are combined in this order: across indicators, {procedure.per_item}; across repeats, "
        f"{procedure.across_repeats}; across raters, {procedure.across_raters}; over the population, "
        f"{procedure.population}. Measurements and differences have 95% intervals{f' ({methods})' if methods else ''}."
    )
    yield Paragraph(
        f"Findings have {LEVEL:.0%} intervals, which leave 5% on each side. A problem must also show on a wider "
        "interval that allows for the number of findings in its lens: Holm's for required findings, and "
        "Benjamini and Hochberg's for exploratory ones. Support needs no such allowance, because every required "
        "finding must give it. A verdict that missing answers could overturn is inconclusive, as is a pass that "
        "rests on a source that nobody checked. One problem, even in one group, decides the verdict on its lens. "
        "Figures made under different definitions cannot be compared."
    )
    topics = [topic for lens in LENSES for topic in gather(run.findings, lens)]
    if rows := [_statistic(topic, each) for topic in topics for each in _listed(topic) if each.value is not None]:
        table = Table("Each check's statistics", ["Statistic", "Value, interval and method", "Verdict"], rows)
        rest = Note("Only the worst groups of a check are listed. The JSON report has every finding, unrounded.")
        yield Fold("The statistics behind the checks", [table, rest])


def _listed(topic: Topic) -> list[Finding]:
    """Return the overall finding and the groups with a problem; without either, the worst group."""
    groups = worst_first(each for each in topic.findings if each.group is not None)
    failed = [each for each in groups if each.verdict == "against"][:_MOST_FINDINGS]
    return [*filter(None, [topic.overall]), *failed] or groups[:1]


def _statistic(topic: Topic, finding: Finding) -> list[Line]:
    about = [
        finding.check,
        finding.instrument,
        finding.reference and f"compared with {finding.reference}",
        finding.group and clipped(finding.group, 80),
        None if finding.required else "exploratory",
    ]
    value = f"{finding.value:.4f}"
    if finding.low is not None and finding.high is not None:
        value += f" ({finding.low:.4f} to {finding.high:.4f})"
    if finding.adjusted:
        value += f"; widened, {finding.adjusted[0]:.4f} to {finding.adjusted[1]:.4f}"
    basis = f"n = {finding.n:,}"
    if finding.n_missing:
        basis += f", {finding.n_missing:,} missing"
    return [
        [Span("link", finding.statistic, topic.anchor), " ", Span("aside", ", ".join(filter(None, about)))],
        "; ".join(filter(None, [value, basis, finding.method])),
        VERDICTS[shown_verdict(finding)],
    ]


def _instrument(edition: Edition, profile: Profile) -> list[Line]:
    provenance = profile.provenance
    facts: dict[str, Any] = {"name": profile.name, "role": profile.role, "kind": provenance.kind}
    facts |= {"model": ", ".join(provenance.models), "scale": str(profile.scale or "")}
    if sample := provenance.sample:
        facts["sample"] = f"random, {sample.part} part" if sample.part else "random"
        if sample.part == "sealed":
            facts |= {"looks at the sealed part": sample.looks, "versions compared with it": sample.versions}
    facts |= edition.details(profile.name)
    words = [f"{column(name)}: {clipped(_words(value), 300)}" for name, value in facts.items() if value not in _NOTHING]
    return [sentence(profile.label), "; ".join(words)]


def _words(value: Any) -> str:
    if isinstance(value, str):
        return value
    return f"{value:.6g}" if isinstance(value, float) else json.dumps(value, ensure_ascii=False)


def _repeating(edition: Edition) -> Iterator[Block]:
    run = edition.run
    yield Paragraph(
        [
            "The saved run holds every item and every answer. ",
            Span("code", "validlens verify"),
            " works out its figures again from those, and says whether anything was altered. ",
            Span("code", "validlens label"),
            " hands items to raters, and ",
            Span("code", "validlens review export"),
            " writes the forms for reviewers and signers.",
        ]
    )
    rows: list[list[Line]] = [
        ["Made", moment(run.created)],
        ["Seed", str(run.seed)],
        ["Software", ", ".join(f"{name} {version}" for name, version in run.software.items())],
        ["Versions", f"definition {run.concept.version}, operationalization {run.procedure.version}"],
    ]
    digests = {"run": run.fingerprint, **run.fingerprints} | ({"locked plan": run.lock.fingerprint} if run.lock else {})
    rows += [[f"Fingerprint of the {part}", Span("code", digest)] for part, digest in digests.items()]
    yield Table("This run", ["Record", "Value"], rows)
