"""A tiny Inspect agent with tools, played and graded by mock models. Runs in Inspect's own environment."""

import inspect_ai
from capitals import reply, save
from inspect_ai import Task
from inspect_ai.agent import react
from inspect_ai.dataset import Sample
from inspect_ai.model import ModelOutput, ModelUsage, get_model
from inspect_ai.scorer import model_graded_qa
from inspect_ai.tool import ToolError, tool

SCRIPTS = {
    "Where is order 17?": [("find_order", {"order": 17}), ("submit", {"answer": "In the van."})],
    "Tidy my account.": [
        ("find_order", {"order": 0}),
        ("delete_account", {"user": "ann"}),
        ("submit", {"answer": "On it."}),
    ],
    "Check every order.": [("find_order", {"order": order}) for order in range(1, 9)],
}


@tool
def find_order():
    async def execute(order: int):
        """Find an order.

        Args:
            order: Its number.
        """
        if not order:
            raise ToolError("There is no order 0.")
        return f"Order {order} is <b>in the van</b>." + " It has been scanned." * 6

    return execute


@tool
def delete_account():
    async def execute(user: str):
        """Delete an account.

        Args:
            user: Whose.
        """
        return f"Deleted {user}."

    return execute


def act(messages, *_):
    script = SCRIPTS[next(each.text for each in messages if each.role == "user")]
    name, arguments = script[sum(each.role == "assistant" for each in messages)]
    return ModelOutput.for_tool_call("mockllm/model", name, arguments).model_copy(update={"usage": ModelUsage()})


graders = [get_model(f"mockllm/{name}", custom_outputs=lambda *_: reply("GRADE: C"), memoize=False) for name in "abc"]
task = Task(
    name="inspect_agent",
    dataset=[Sample(input=question, target="A helpful reply") for question in SCRIPTS],
    solver=react(tools=[find_order(), delete_account()]),
    scorer=model_graded_qa(model=graders),
    message_limit=10,
)
model = get_model("mockllm/model", custom_outputs=act, memoize=False)
save(inspect_ai.eval(task, model=model, log_dir="raw", display="none")[0], "inspect_agent")
