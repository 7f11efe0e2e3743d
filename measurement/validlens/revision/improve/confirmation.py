"""The one comparison of the winner with the present instrument, on sealed items."""

from validlens.revision.improve.result import Confirmation, Outcome
from validlens.revision.ranges import Range
from validlens.validity.core.answers import Scores
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.references import planned_looks
from validlens.validity.shared.against_labels import Labelling
from validlens.validity.shared.two_judges import compare_judges


def confirm_winner(before: Scores, evidence: Evidence, sealed: str, *, is_late: bool) -> tuple[Outcome, Confirmation]:
    """Compare the present instrument's answers with those in the winner's evidence, whose look has been counted."""
    labelling, labels = Labelling.of(evidence, sealed), evidence.scores(sealed)
    paired = compare_judges(
        before,
        evidence.scores(),
        labels,
        labelling.design,
        among=labelling.items,
        whole=labelling.whole,
        fixed=evidence.is_fixed_set,
    )
    profile = evidence.profile(sealed)
    paired = paired.allowing_for(planned_looks(profile))
    assert profile.provenance.sample is not None
    looks = profile.provenance.sample.looks
    caveats = [*evidence.reservations(sealed), *filter(None, [paired.difference.warning])]
    if profile.provenance.kind == "model":
        caveats.append(f"The answers from {profile.label} are model-labelled: no person gave them.")
    if is_late:
        caveats.append(
            "The labels were divided after they were given. That does no harm to what was fitted here, but a "
            "candidate that was written or picked by reading all of them will look better than it is."
        )
    confirmation = Confirmation(
        labelled=int((labelling.items & (labels.known | labels.tied)).sum()),
        before=Range.of(paired.first),
        after=Range.of(paired.second),
        gain=Range.of(paired.difference),
        failed=paired.failures,
        put_right=int(paired.put_right.sum()),
        gone_wrong=int(paired.gone_wrong.sum()),
        looks=looks,
        caveats=caveats,
    )
    if looks > 1 or evidence.was_tuned_on(sealed):
        return "looked before", confirmation
    return "confirmed" if paired.better() == "second" else "unconfirmed", confirmation
