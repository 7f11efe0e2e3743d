"""The `plan` command."""

from typing import TYPE_CHECKING, Annotated

import typer

from validlens.wording import region

if TYPE_CHECKING:
    from validlens.sampling.budget import Outlook

_CHECKS = {
    "kappa": "Agreement (kappa)",
    "sensitivity": "Share caught",
    "precision": "Share of flags confirmed",
    "false_flag_gap": "Group gap in false flags",
    "miss_gap": "Group gap in misses",
}


def plan(
    labels: Annotated[int, typer.Option(help="How many items people can label.")],
    prevalence: Annotated[float, typer.Option(help="A guess at the share that show the concept, such as 0.05.")],
    items: Annotated[int, typer.Option(help="How many items the judge reads.")] = 10_000,
    sensitivity: Annotated[float, typer.Option(help="A guess at the share of those that the judge flags.")] = 0.9,
    specificity: Annotated[float, typer.Option(help="A guess at the share of the rest that it passes over.")] = 0.98,
    group_share: Annotated[float, typer.Option(help="The share of items in a group to compare with the rest.")] = 0.2,
    development: Annotated[
        float, typer.Option(help="The share set aside for adjusting the judge, as in sample.")
    ] = 0.3,
) -> None:
    """Show what a budget of labels would buy: the interval's width, the best split, and the checks it can settle."""
    from validlens.cli.console import say, say_next
    from validlens.cli.next_command import Next
    from validlens.errors import InputError
    from validlens.sampling.budget import LabelPlan

    shares = {
        "prevalence": prevalence,
        "sensitivity": sensitivity,
        "specificity": specificity,
        "group-share": group_share,
    }
    for name, share in shares.items():
        if not 0 < share < 1:
            raise InputError(f"--{name} is {share:g}. Give a share above 0 and below 1, such as 0.05 for 5%.")
    budget = LabelPlan(
        labels=labels,
        prevalence=prevalence,
        items=items,
        sensitivity=sensitivity,
        specificity=specificity,
        group_share=group_share,
        development=development,
    )
    simple, best = budget.simple_random(), budget.best()
    say(f"{labels:,} labels among {items:,} items, of which {100 * prevalence:g}% show the concept.")
    say(f"The judge is taken to flag {100 * sensitivity:g}% of those, and {100 * (1 - specificity):.3g}% of the rest.")
    if development:
        say(f"{development:.0%} of the labels are set aside for adjusting the judge. The figures rest on the others.")
    say("\nExpected width of the 95% interval, in points")
    widths = [
        ("Random labels alone", budget.width_without_judge()),
        ("Random labels with the judge", simple.width),
        (f"Best split: {best.flagged:,} flagged, {best.unflagged:,} not", best.width),
    ]
    if development and best.untouched_width:
        widths.append(("The same, if the judge is never adjusted", best.untouched_width))
    for name, width in widths:
        say(f"  {name:<44}{100 * width:5.1f}")
    say(f"\n{'Chance of a verdict':<27}{'Default bar':<22}{'Guess':<7}{'Random labels':<16}Best split")
    for ours, theirs in zip(simple.checks, best.checks, strict=True):
        bar = region(ours.bar.low, ours.bar.high)
        row = f"{_CHECKS[ours.statistic]:<25}{bar:<22}{ours.value:<7.2f}{_chance(ours):<16}{_chance(theirs)}"
        say(f"  {row}")
    say("")
    for way, allocation in (("Random labels", simple), ("The best split", best)):
        settled = [_CHECKS[check.statistic].lower() for check in allocation.checks if check.settled]
        say(f"{way} can settle, four times in five: {'; '.join(settled) or 'none of these'}.")
    say("This assumes independent items and labels without error. Clusters widen every interval.")
    rounds = ["label", "RUN", "--out", "round-1", "--budget", str(labels)]
    say_next(Next(rounds, "To spend the labels in rounds, put the folder of a saved run in place of RUN."))


def _chance(check: "Outlook") -> str:
    return f"{check.against:4.0%} against" if check.against > check.supports else f"{check.supports:4.0%} supports"
