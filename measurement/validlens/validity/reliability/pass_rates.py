"""The chance that a system passes any, and all, of several trials of one task."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from typing_extensions import override

from validlens import stats
from validlens.errors import InputError, counted
from validlens.instruments.scales import Binary
from validlens.stats.estimate import Bools
from validlens.stats.trials import all_of, any_of
from validlens.validity.core.check import Check, Column
from validlens.validity.core.evidence import Evidence
from validlens.validity.core.finding import Finding
from validlens.wording import amount, quoted, sentence

_SIZES = (1, 2, 3, 4, 5, 10, 100)


class PassRates(Check):
    """What is the chance of a yes in all of k trials of a task (pass^k), and in any of them (pass@k)?

    Each item is one trial. The findings, `pass_all_K` and `pass_any_K`, are for information, and are given for each
    system if there are several. They are unbiased, and their intervals are over tasks. K is each of 1 to 5, 10 and 100
    that the trials allow, and the number of trials itself. A task with fewer trials than most has missing ones.

    Attributes:
        task: The column that says which task an item is a trial of.

    Examples:
        >>> from validlens import validity as v
        >>> v.reliability.PassRates(task="task_id").task
        'task_id'
    """

    lens = "reliability"

    task: Column

    @override
    def examine(self, evidence: Evidence) -> Iterator[Finding]:
        if not isinstance(evidence.scores().scale, Binary):
            raise InputError("reliability.PassRates needs answers that are yes or no, such as pass and fail.")
        column, tasks = evidence.items.system_column, evidence.items.cells(self.task)
        if (blank := evidence.population & pd.isna(tasks)).any():
            raise InputError(f"{evidence.items.where(int(blank.argmax()), self.task)}: name this trial's task.")
        systems = evidence.items.groups(column) if column else {}
        if len(systems) < 2:
            yield from self._of(evidence, evidence.population, {})
            return
        for name, members in systems.items():
            if (members & evidence.population).any():
                yield from self._of(evidence, members & evidence.population, {"by": column, "group": name})

    def _of(self, evidence: Evidence, members: Bools, where: dict[str, Any]) -> Iterator[Finding]:
        task = pd.factorize(evidence.items.cells(self.task)[members], sort=True)[0]
        values = evidence.scores().values[members]
        passes, fails = (np.bincount(task[values == answer], minlength=task.max() + 1) for answer in (1, 0))
        given, known = np.bincount(task), passes + fails
        usual = int(np.quantile(given, 0.5, method="higher"))
        if usual < 2:
            question = "What was the chance of a yes in several trials of a task?"
            because = "most tasks were tried only once"
            yield Finding.unexamined(because, statistic="pass_all_2", question=question, required=False, **where)
            return
        owed = np.maximum(given, usual)
        design = evidence.design().subset(np.flatnonzero(members)[np.unique(task, return_index=True)[1]])
        whose = f"for {quoted(where['group'])}, " if where else ""
        for k in sorted({usual, *(size for size in _SIZES if size < usual)}):
            for word, chance in [("all", all_of), ("any", any_of)] if k > 1 else [("all", all_of)]:
                used, caveats = known >= k, [f"It takes the answers from {evidence.label()} as they are."]
                chances, worst_case = chance(passes[used], known[used], k), None
                if n_missing := int((owed - known).sum()):
                    lowest, highest = (chance(most, owed, k) for most in (passes, owed - fails))
                    worst_case = float(lowest.mean()), float(highest.mean())
                    # If a task is tried again only when it fails, those with enough trials are unlike the rest.
                    if used.any() and not worst_case[0] <= chances.mean() <= worst_case[1]:
                        chances, used = lowest if chances.mean() < worst_case[0] else highest, owed > 0
                        caveats.append("The tasks with enough answers are unlike the rest, so it is the nearest bound.")
                if not used.all():
                    caveats.append(f"It leaves out {counted(int((~used).sum()), 'task')} with too few answers.")
                estimate = stats.mean(chances, design.subset(used), bounds=(0.0, 1.0))
                trials = f"{word} of {k} trials" if k > 1 else "one trial"
                yield Finding.described(
                    estimate,
                    statistic=f"pass_{word}_{k}",
                    label=f"chance of a yes in {trials}",
                    unit="share",
                    question=f"What was the chance of a yes in {trials} of a task?",
                    summary=sentence(
                        f"{whose}over {counted(int(used.sum()), 'task')}, it was {amount(estimate.value, 'share')}."
                    ),
                    n_missing=n_missing,
                    worst_case=worst_case,
                    caveats=caveats,
                    **where,
                )
