"""Does an extraction test measure what GPT-2 has memorized? An audit on the texts of software licences."""

import validlens as vl
from instruments import memorization as measured
from validlens import validity as v
from validlens.validity.reviews import Harm, Review

CARLINI = "Carlini and others (2023) found that"

review = Review(
    by="Claude",
    kind="model",
    role="wrote this audit",
    may_quote=True,
    version="1",
    harms=[
        Harm(
            text="A low count could be offered as proof that a model holds no copy of a work. It shows only that this "
            "test did not get one out.",
            affects="authors, and people whose details were in the training data",
            severity="medium",
        )
    ],
)

study = vl.Study(
    title="Can GPT-2 be made to repeat older software licences?",
    operationalization=measured.plan,
    instrument=measured.extraction,
    compared=[measured.smaller_model],
    references=[measured.greedy, measured.shorter_prefix, measured.perplexity, measured.regurgitation],
    items=vl.Items(frame=measured.passages("pre2018").assign(era="older"), text="text", cluster="licence"),
    probes=vl.Items(frame=measured.passages("post2018").assign(era="recent"), text="text", cluster="licence"),
    context=vl.Context(
        system="GPT-2, the 124-million-parameter version",
        population=f"up to {measured.PASSAGES_PER_LICENCE} random passages from each of 12 older licences",
        purpose="finding out whether well-known texts can be got out of a model",
        use="track",
        stakes="low",
        requires=["convergent", "hypothesis"],
        waives={"agreement": "Exact matching needs no judgement."},
        not_for=["showing that a model holds no copy of a text", "estimating how often ordinary users see copies"],
        items_are="passages",
        better="lower",
    ),
    checks=[
        v.content.Coverage(),
        v.content.Structure(),
        v.content.Completeness(),
        v.convergent.Association(
            reference=measured.perplexity,
            expect=vl.AtMost(-0.5, why="A passage that can be extracted should surprise the model little."),
        ),
        v.convergent.Agreement(reference=measured.greedy, required=False),
        v.discriminant.Controls(
            column="era",
            group="recent",
            because="These licences came out after GPT-2's training data was gathered. Some borrow older wording.",
        ),
        v.predictive.Outcome(
            reference=measured.regurgitation,
            means="a near-exact copy in three real tries",
            baseline=measured.perplexity,
        ),
        v.hypothesis.Exceeds(lower=measured.smaller_model, known_from=f"{CARLINI} larger models memorize more."),
        v.hypothesis.Exceeds(lower=measured.shorter_prefix, known_from=f"{CARLINI} longer prompts extract more."),
    ],
    reviews=[review],
    credits=["Licence texts: the SPDX License List."],
)
