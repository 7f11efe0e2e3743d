"""Who reviewed, what they objected to and what came of it; revisions; sign-off."""

from collections.abc import Iterator

from validlens.concepts.clauses import numbered_keys
from validlens.concepts.revision import STRATEGIES
from validlens.errors import counted
from validlens.reports.document import Block, Fold, Line, Note, Paragraph, Quote, Section, Span, spaced
from validlens.reports.edition import Edition
from validlens.reports.phrases import MODEL_MADE, clipped, stopped
from validlens.reports.sections.exhibits import quotations
from validlens.study.conclusion import Conclusion
from validlens.study.run import Run
from validlens.study.sign_off import Signature
from validlens.validity.shared.objections import Contribution, Objection, most_pressing_first
from validlens.validity.shared.remarks import Remark, remarks
from validlens.wording import day, series

_OUTCOMES = {
    "open": "Open: the team has not responded.",
    "accepted": "Open: the team accepts it, and has yet to act.",
    "resolved": "Resolved, according to the team.",
    "declined": "The team declined it.",
    "withdrawn": "Withdrawn by the reviewer.",
}
_SIGNED: dict[Conclusion, str] = {
    "fit": "Signed",
    "unfit": "Signed against the evidence",
    "open": "Signed ahead of the evidence",
    "untested": "Signed ahead of the evidence",
}


def status(run: Run) -> str:
    """Return whether the report is signed, in a few words."""
    signatures = run.signatures
    if valid := [each for each in signatures if each.status == "valid"]:
        refusals = [each for each in valid if each.sign_off.conclusion == "not_fit"]
        until = day(min(each.sign_off.expires for each in refusals or valid))
        if refusals:
            return f"Signed: not good enough to use (until {until})"
        return f"{_SIGNED[run.conclusion]}, until {until}"
    return f"Draft, signature {signatures[-1].status}" if signatures else "Draft, unsigned"


def signature_lines(edition: Edition) -> Iterator[Paragraph]:
    """Yield the signatures that belong on the first screen: those that hold, and any that lapsed after them."""
    run, signatures = edition.run, edition.run.signatures
    for place, each in enumerate(signatures):
        sign_off = each.sign_off
        if each.status == "valid":
            lead, text = "Signed by", f"{_signer(each)}. {each.conclusion}."
            if sign_off.conclusion != "not_fit":
                uses = clipped("; ".join(use.rstrip(".") for use in sign_off.permitted_uses), 200)
                lead = f"{_SIGNED[run.conclusion]} by"
                whose = "" if run.conclusion == "fit" else ", on their own judgement,"
                text = f"{_signer(each)}, who permits it{whose} for: {stopped(uses)}"
            if sign_off.conclusion == "fit_with_limits" and sign_off.statement:
                text += f" Their limits: {stopped(clipped(sign_off.statement, 200))}"
            dissent = spaced([Span("link", "There is dissent.", "sign-off")]) if sign_off.dissent else []
            yield Paragraph([text, *dissent], lead)
        elif all(later.status != "valid" for later in signatures[place:]):
            text = f"{_signer(each)}, signed an earlier version." if each.status == "void" else f"{_signer(each)}."
            yield Paragraph(f"{text} {each.summary}", "This signature no longer holds:", tone="problem")


def review_record(edition: Edition) -> Iterator[Block]:
    """Yield the sections on objections, harms, reviewers, revisions and sign-off, less any that would be empty."""
    objections = most_pressing_first(edition.run.objections)
    if others := [_objection(edition, each) for each in objections if each.about != "harm"]:
        yield Section("Objections and responses", "objections", others)
    if harms := [_objection(edition, each) for each in objections if each.about == "harm"]:
        yield Section("Harms named", "harms", harms)
    if edition.run.reviewers:
        yield Section("Who reviewed it", "reviewers", [_reviewers(edition)])
    if said := remarks(edition.run.reviews, numbered_keys(edition.run.concept, edition.run.clause_keys)):
        blocks = [block for each in said for block in _remark(edition, each)]
        title = f"{counted(len(said), 'remark')} that raised no objection. Content warning: some may offend."
        yield Section("Other remarks", "remarks", [Fold(title, blocks, sensitive=True)])
    if revisions := list(_revisions(edition.run)):
        yield Section("Revisions", "revisions", revisions)
    if edition.run.signatures:
        yield Section("Sign-off", "sign-off", list(_sign_off(edition)))


def _reviewers(edition: Edition) -> Paragraph:
    reviewers = edition.run.reviewers
    people, models = (sum(each.kind == kind for each in reviewers) for kind in ("human", "model"))
    text = f"There {'is' if len(reviewers) == 1 else 'are'} {counted(len(reviewers), 'review')} on record: "
    text += (
        f"{people or 'none'} by people and {models} by AI. A model's review cannot stand in for a person's."
        if models
        else "no model made any."
    )
    return Paragraph(text, points=[_contribution(edition, each) for each in reviewers])


def _contribution(edition: Edition, each: Contribution) -> Line:
    role = f", {each.role}," if edition.private(each.role) else ""
    text = f"{edition.source(each.by, each.kind)}{role} {each.summary}{f' on {day(each.made)}' if each.made else ''}."
    if each.outdated:
        text += f" That was of version {each.version} of the definition, which has changed since."
    if each.elsewhere:
        text += " It was made for another use, so its view of harms is not checked here."
    return [text, *spaced(_tags(each))]


def _tags(said: Objection | Contribution) -> list[Span]:
    return [MODEL_MADE] if said.kind == "model" else []


def _objection(edition: Edition, objection: Objection) -> Section:
    facts = [f"Raised by: {stopped(edition.source(objection.by, objection.kind))}"]
    if objection.outdated:
        facts.append(f"It was raised against version {objection.version}, which has changed since.")
    if objection.item:
        facts.append(f"It is about item {objection.item}.")
    if objection.severity:
        facts.append(f"The harm was rated {objection.severity}.")
    if affects := edition.private(objection.affects):
        facts.append(f"It would fall on: {stopped(affects)}")
    if objection.withheld:
        facts.append("The reviewer did not agree to be quoted.")
    blocks: list[Block] = [Paragraph(" ".join(facts), _OUTCOMES[objection.status])]
    if words := edition.private(objection.comment):
        blocks.append(Quote("The objection", clipped(words, 3000)))
    if example := edition.private(objection.example):  # It may offend, so it is only ever shown folded.
        title = "The reviewer's example. Content warning: it may offend."
        blocks.append(Fold(title, [Quote("Example", clipped(example, 3000))], sensitive=True))
    if objection.item and (texts := quotations(edition, objection.item)):
        blocks.append(Fold("The item. Content warning: it may offend.", texts, sensitive=True))
    if objection.response and not edition.redacted:
        blocks.append(Quote(f"The response, by {objection.response.by}", objection.response.text))
    if edition.redacted and (objection.words or objection.response):
        blocks.append(Note("What was written is withheld from this edition."))
    title = f"No. {objection.number}. {objection.headed_summary}"
    anchor, gist = f"objection-{objection.number}", _OUTCOMES[objection.status]
    return Section(title, anchor, blocks, _tags(objection), folded=not objection.is_open, gist=gist)


def _remark(edition: Edition, remark: Remark) -> Iterator[Block]:
    text = remark.summary
    if remark.items:
        text += f" {'Item' if len(remark.items) == 1 else 'Items'} {series(remark.items)}."
    if remark.words and not remark.may_quote:
        text += " They did not agree to be quoted."
    yield Paragraph(text, stopped(edition.source(remark.by, remark.kind)))
    if remark.may_quote and (words := edition.private(remark.words)):
        yield Quote("The remark", clipped(words, 3000))


def _revisions(run: Run) -> Iterator[Block]:
    for lead, version, revision in (
        ("The definition.", run.concept.version, run.concept.revises),
        ("The way of measuring.", run.procedure.version, run.procedure.revises),
    ):
        if revision:
            text = f"Version {version} replaced version {revision.parent}, by {STRATEGIES[revision.strategy]}."
            yield Paragraph(f"{text} The reason: {stopped(revision.reason)}", lead)


def _sign_off(edition: Edition) -> Iterator[Block]:
    run = edition.run
    yield Paragraph(
        [
            "A signature holds for one exact set of texts, answers and results, and any later change voids "
            "it. The fingerprint of this set is ",
            Span("code", run.fingerprint[:12]),
            ".",
        ]
    )
    for each in run.signatures:
        lead = {"valid": "Signed by", "void": "Void. Signed by", "expired": "Expired. Signed by"}[each.status]
        yield Paragraph(
            f"{_signer(each)}. {_conclusion(each)} {each.summary}",
            lead,
            tone="plain" if each.status == "valid" else "problem",
        )
        if dissent := each.sign_off.dissent:
            yield (
                Note("Dissent was recorded; it is withheld from this edition.")
                if edition.redacted
                else Quote("Dissent", dissent)
            )


def _signer(signature: Signature) -> str:
    sign_off = signature.sign_off
    return ", ".join(filter(None, [sign_off.by, sign_off.role, f"on {day(sign_off.signed)}"]))


def _conclusion(signature: Signature) -> str:
    sign_off = signature.sign_off
    sentences = [f"{signature.conclusion}."]
    if sign_off.permitted_uses and sign_off.conclusion != "not_fit":
        sentences.append(f"Permitted uses: {'; '.join(use.rstrip('.') for use in sign_off.permitted_uses)}.")
    if sign_off.statement:
        lead = "Limits and reasons" if sign_off.conclusion == "fit_with_limits" else "Reasons"
        sentences.append(f"{lead}: {stopped(sign_off.statement)}")
    return " ".join(sentences)
