"""What a report says of a study whose use is to rank models."""

from validlens.reports.document import Line
from validlens.reports.edition import Edition
from validlens.reports.phrases import names
from validlens.study.figures.results import Measurement
from validlens.study.run import Run
from validlens.validity.core.finding import Finding
from validlens.wording import UNITS, ends, quoted, with_range

_MOST_OUTSIDE = 2


def leaders(edition: Edition) -> str | None:
    """Return the sentences on who leads, and who else could. None unless the study ranks systems for its use."""
    run = edition.run
    ranks = [each for each in run.ranks if each.among == "systems"]
    if run.context.use != "rank":
        return None
    if not ranks:
        unscored = [each.group or "" for each in _scores(run) if each.value is None]
        return f"There is no ranking, for lack of any score for {names(unscored, most=3)}." if unscored else None
    key = (run.instrument, ranks[0].kind, run.items.system_column, ranks[0].system)
    top = next(each for each in run.measurements if (each.instrument, each.kind, each.by, each.group) == key)
    first = [each.system for each in ranks if each.rank == 1]
    score = with_range(top.value, top.low, top.high, top.unit)
    text = f"The highest of {len(ranks):,} scores is {score}, for {names(first, most=2)}."
    rivals = [each.system for each in ranks if each.best == 1 and each.rank > 1]
    if rivals:
        return (
            f"{text} On other questions like these, first place could go to {names(rivals, most=2, conjunction='or')}."
        )
    return text


def incomplete_scores(edition: Edition) -> str | None:
    """Return the sentences on which systems lack answers, and how far those could move the most incomplete score."""
    lacking = sorted((each for each in _scores(edition.run) if each.n_missing), key=lambda each: -each.n_missing)
    if not lacking:
        return None
    text = f"Missing {edition.noun} are left out for {names([each.group or '' for each in lacking], most=3)}."
    most = lacking[0]
    if most.worst_case is None:
        return text
    bounds = ends(*most.worst_case, most.unit) + UNITS[most.unit]
    return f"{text} {quoted(most.group or '')} lacks {most.n_missing:,}, so its score could be anywhere from {bounds}."


def _scores(run: Run) -> list[Measurement]:
    key = (run.instrument, "raw", run.items.system_column, None)
    return [at for at in run.measurements if at.group and (at.instrument, at.kind, at.by, at.indicator) == key]


def ranking_points(run: Run) -> list[Line]:
    """Return a line on how finely the benchmark ranks, on its match with outside figures, and on what style gains."""
    if run.context.use != "rank":
        return []
    found: dict[str, list[Finding]] = {}
    for finding in run.findings:
        if finding.value is not None and finding.instrument == run.instrument:
            found.setdefault(finding.statistic, []).append(finding)
    points: list[Line] = [each.summary for each in found.get("separated_neighbours", [])[:1]]
    for each in sorted(found.get("model_spearman", []), key=lambda each: each.value or 0)[:_MOST_OUTSIDE]:
        match = with_range(each.value, each.low, each.high, each.unit)
        answer = {"supports": "Yes", "against": "No"}.get(each.verdict, "Not settled")
        points.append(f"{each.question} {answer}: over {each.n:,} models they match at {match}, where 1 is perfect.")
    if variants := found.get("variant_gap"):
        points.append(max(variants, key=lambda each: abs(each.value or 0)).summary)
    return points
