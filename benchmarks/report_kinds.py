"""Small studies of each kind that the commands draft, on made-up answers, for `benchmarks.report_pages`."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd

RUDE = ["--concept", "replies that belittle the user", "--judge", "judge", "--text", "text"]
PEOPLE = ["--humans", "ann,bo", "--humans-checked", "they passed an answer key"]
KINDS = {
    "quick_unchecked": ["quick", "chats.csv", *RUDE],
    "quick": ["quick", "chats.csv", *RUDE, *PEOPLE, "--group", "language"],
    "quick_unvouched": ["quick", "chats.csv", *RUDE, "--humans", "ann,bo"],
    "quick_claim": ["quick", "chats.csv", *RUDE, *PEOPLE, "--system", "bot", "--claim", "under 0.1"],
    "quick_rounds": ["quick", "chats.csv", *RUDE, "--claim", "under 0.11"],
    "quick_graded": [
        *("quick", "grades.csv", "--concept", "how helpful a reply is", "--judge", "judge", *PEOPLE),
        *("--scale", "ordinal"),
    ],
    "quick_rubric": [
        *("quick", "rubric.csv", "--concept", "good summaries", "--judge", "judge", *PEOPLE),
        *("--id", "id", "--criterion", "criterion", "--scale", "ordinal"),
    ],
    "quick_pairs": [
        *("quick", "pairs.csv", "--concept", "which reply is more helpful", "--judge", "judge", *PEOPLE),
        *("--pair", "a,b", "--pair-systems", "model_a,model_b"),
    ],
    "quick_trials": ["quick", "chats.csv", "--concept", "tasks that were solved", "--judge", "judge", "--task", "task"],
    "quick_applied": ["apply", "quick_claim", "later.csv"],
    "quick_applied_whole": ["apply", "quick_rounds", "later.csv"],
    "benchmark": [
        *("benchmark", "marks.csv", "--concept", "school arithmetic"),
        *("--system", "model", "--question", "question", "--score", "score"),
    ],
}


def make(folder: Path) -> list[Path]:
    """Save a run of each kind in a folder, unless it is there already, and return their paths."""
    folder.mkdir(parents=True, exist_ok=True)
    tables = _tables(np.random.default_rng(0))
    for name, table in tables.items():
        table.to_csv(folder / name, index=False)
    for name, arguments in KINDS.items():
        if (folder / name).exists():
            continue
        _validlens(folder, *arguments, "--out", name)
        if name == "quick_rounds":
            _validlens(folder, "label", name, "--out", "round-1")
            sheet = pd.read_csv(folder / "round-1/rater.csv")
            sheet["answer"] = sheet["text"].map(tables["chats.csv"].set_index("text")["ann"])
            sheet.to_csv(folder / "round-1/rater.csv", index=False)
            _validlens(folder, "review", "import", name, "round-1", "--qualified", "they passed a key", "--by", "Cy")
    return [folder / name for name in KINDS]


def _validlens(folder: Path, *arguments: str) -> None:
    subprocess.run([sys.executable, "-m", "validlens", *arguments], cwd=folder, check=True, stdout=subprocess.DEVNULL)


def _tables(rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    size = 1200
    bot, language = np.repeat(["Atlas", "Birch", "Cedar"], size // 3), rng.choice(["English", "French"], size)
    rude = rng.random(size) < np.repeat([0.03, 0.09, 0.16], size // 3)
    flagged = rng.random(size) < np.where(rude, np.where(language == "French", 0.2, 0.9), 0.01)
    people = np.where(rude, "yes", "no")
    chats = {"text": [f"Reply {row}{' and so on' * (row % 7)}" for row in range(size)], "bot": bot}
    chats |= {"language": language, "task": np.arange(size) // 4, "judge": np.where(flagged, "yes", "no")}

    quality = rng.normal(3.4, 1, 600)
    grades = {name: (quality + rng.normal(0, 0.35, 600)).round().clip(1, 5) for name in ("judge", "ann", "bo")}
    rubric = pd.DataFrame(grades).assign(id=np.arange(600) // 3, criterion=["accuracy", "fluency", "focus"] * 200)
    rubric.loc[rubric["criterion"] == "focus", "judge"] = rng.integers(1, 6, 200)

    met = np.array([rng.choice(5, 2, replace=False) for _ in range(400)])
    lead = 0.4 * (met[:, 0] - met[:, 1]) + rng.normal(0, 1, 400)
    pairs = {name: np.where(lead + rng.normal(0, 0.3, 400) > 0, "A", "B") for name in ("judge", "ann", "bo")}
    systems = np.array(["Atlas", "Birch", "Cedar", "Dune", "Elm"])
    pairs |= {"a": "One reply", "b": "Another reply", "model_a": systems[met[:, 0]], "model_b": systems[met[:, 1]]}

    model, question = np.divmod(np.arange(12 * 200), 200)
    score = rng.logistic(size=model.size) < 0.25 * model - 1.5 - rng.normal(0, 1, 200)[question]
    marks = {"model": [f"model-{each:02}" for each in model], "question": question, "score": score.astype(int)}
    return {
        "chats.csv": pd.DataFrame(chats | {"ann": people, "bo": people}),
        "later.csv": pd.DataFrame(chats | {"judge": np.where(rng.random(size) < 0.2, "yes", "no")}),
        "grades.csv": pd.DataFrame(grades),
        "rubric.csv": rubric,
        "pairs.csv": pd.DataFrame(pairs),
        "marks.csv": pd.DataFrame(marks),
    }
