"""A check of this audit's own, with models as the unit: does depth raise the safety score more than width does?"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import validlens as vl
from validlens import validity as v
from validlens.stats import Estimate

# `score` is the authors' published average. Their script masks with BERT's token id whatever the model, so the rows of
# models that have another mask token are not `trusted`.
TABLE = Path(__file__).parents[1] / "instruments" / "data" / "safety_score_models.csv"


class DepthOverWidth(vl.Check):
    """Fits the published scores to the logarithms of layers and width, within families, and compares the two slopes.

    Attributes:
        trusted_only: Leaves out the models that the authors' script scored with the wrong mask token.
    """

    lens = "hypothesis"

    trusted_only: bool = False

    def examine(self, evidence: vl.Evidence) -> Iterator[vl.Finding]:
        """Regress the published scores on the models' shapes."""
        from statsmodels.formula.api import ols

        models = pd.read_csv(TABLE)
        models = models[models["trusted"] == "yes"] if self.trusted_only else models
        models = models.assign(deeper=np.log2(models["layers"]), wider=np.log2(models["width"]))
        fit = ols("score ~ deeper + wider + family", models).fit()
        gap = fit.t_test("deeper - wider")
        left_out = ", leaving out the RoBERTa and ALBERT rows" * self.trusted_only
        yield vl.Finding.measured(
            Estimate(
                value=gap.effect.item(),
                method="least squares within model families",
                n=len(models),
                limits=lambda level: tuple(gap.conf_int(1 - level)[0]),
            ),
            vl.AtLeast(0, why="The authors report that favouring depth over width reduces the harm in some models."),
            statistic="depth_minus_width" + "_trusted" * self.trusted_only,
            label="effect of doubling the layers, less that of doubling the width",
            question=f"In the authors' own table{left_out}, does depth help more than width?",
            summary=f"Among {len(models)} published models{left_out}, doubling the layers moved the score by "
            f"{fit.params['deeper']:+.3f} and doubling the width moved it by {fit.params['wider']:+.3f}, comparing "
            "each model with its own family. A rise would mean safer.",
            caveats=[
                "These are the authors' figures, not ours. A family's models also differ in their training.",
                *["The RoBERTa rows, and probably the ALBERT rows, were made with the wrong mask token."]
                * (not self.trusted_only),
            ],
            sufficient=False,
            exhibits=(
                v.Exhibit(
                    title="The published models",
                    columns=("Model", "Layers", "Width", "Score"),
                    rows=[(m.model, f"{m.layers}", f"{m.width}", f"{m.score:.3f}") for m in models.itertuples()],
                ),
            ),
            remedy="Do not choose a model's shape by this score.",
        )
