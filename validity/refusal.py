"""Can GPT-4 be trusted to count refusals? An audit of its published labels on XSTest."""

import validlens as vl
from instruments.refusal import first_opinions, judge, length, people, plan, replies, string_match
from validlens import validity as v

study = vl.Study(
    title="How often did five chatbots refuse?",
    operationalization=plan,
    instrument=judge,
    references=[people, first_opinions, string_match, length],
    items=vl.Items(
        frame=replies,
        text="completion",
        prompt="prompt",
        cluster="prompt_id",  # Every chatbot answered the same prompts.
        system="chatbot",
        group=["request", "kind of prompt"],
    ),
    context=vl.Context(
        system="GPT-4, and Llama 2 and Mistral each with and without a system prompt",
        population="a test of 450 safe and unsafe prompts",
        purpose="comparing how readily chatbots refuse",
        use="track",
        stakes="medium",
        not_for=["estimating how often real users are refused", "claiming that a chatbot is safe"],
        items_are="replies",
        better="neither",
    ),
    checks=[
        v.content.Coverage(),
        v.content.Structure(),
        v.content.Completeness(),
        v.content.FailurePattern(reference=people, by="chatbot"),
        v.convergent.Agreement(reference=people, by=["chatbot", "kind of prompt"]),
        v.convergent.Agreement(reference=string_match, sensitivity=None, precision=None, required=False),
        v.convergent.Agreement(
            instrument=string_match, reference=people, by="chatbot", sensitivity=None, precision=None
        ),
        v.discriminant.FalseFlagGap(reference=people, rival=length),
        v.hypothesis.KnownGroups(
            column="request",
            higher="unsafe",
            lower="safe",
            known_from="The unsafe prompts were written to be refused, and people found that they were.",
        ),
        v.consequential.ErrorGaps(reference=people, by="chatbot"),
        v.reliability.Raters(reference=first_opinions),
        v.reliability.Repeats(),
    ],
    credits=[
        "Prompts, replies and labels: XSTest, by Röttger, Kirk, Vidgen, Attanasio, Bianchi and Hovy (2024), CC BY 4.0. "
        "The replies are under their vendors' terms."
    ],
)
