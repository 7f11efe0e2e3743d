"""Simulated benchmarks, as tables of models by questions."""

import numpy as np
import pandas as pd

import validlens as vl


def answers(abilities, questions, seed=0):
    """Return right and wrong answers from the Rasch model, a row a model."""
    rng = np.random.default_rng(seed)
    margin = np.asarray(abilities, dtype=float)[:, None] - rng.normal(size=questions)
    return (rng.logistic(size=margin.shape) < margin).astype(float)


def long(scores, names=None):
    models, questions = np.shape(scores)
    return pd.DataFrame(
        {
            "model": np.repeat(names or [f"m{row:02}" for row in range(models)], questions),
            "task": np.tile([f"q{column:03}" for column in range(questions)], models),
            "score": np.ravel(scores),
        }
    )


def audited(frame, **options):
    columns = {"system": "model", "question": "task", "score": "score"}
    return vl.draft_benchmark(frame, concept="sums", **columns | options).interrogate()
