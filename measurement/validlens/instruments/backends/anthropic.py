"""Anthropic's Messages API."""

import json
from typing import Any, ClassVar

from typing_extensions import override

from validlens.errors import InstrumentError
from validlens.instruments.backends.base import Reply, Request
from validlens.instruments.backends.hosted import HostedModel, Usage, token_count, with_images
from validlens.tables.images import Image

_COUNTED = ("input_tokens", "output_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class AnthropicModel(HostedModel):
    """A model on Anthropic's API. It gives no log-probabilities.

    Example:
        `AnthropicModel(id="claude-sonnet-4-5-20250929")`.
    """

    url: str = "https://api.anthropic.com/v1"
    key_env: str = "ANTHROPIC_API_KEY"

    path: ClassVar[str] = "/messages"
    takes_images: ClassVar[bool] = True

    @override
    def headers(self, key: str) -> dict[str, str]:
        return {"anthropic-version": "2023-06-01", **({"x-api-key": key} if key else {})}

    @override
    def body(self, request: Request) -> dict[str, Any]:
        if request.labels:
            raise InstrumentError(
                "Anthropic's API returns no log-probabilities, so the judge cannot give the form 'probs'. "
                "Ask for 'choice' with repeats, and read the share of each answer."
            )
        body: dict[str, Any] = {
            "model": self.id,
            "messages": [message for message in with_images(request, _image_block) if message["role"] != "system"],
            "max_tokens": request.max_tokens,
            **self.options,
        }
        if system := [content for role, content in request.messages if role == "system"]:
            # It holds the guidelines, which every call repeats. Reading them from Anthropic's cache costs a tenth.
            body["system"] = [{"type": "text", "text": "\n\n".join(system), "cache_control": {"type": "ephemeral"}}]
        if request.schema:
            held = {"format": {"type": "json_schema", "schema": json.loads(request.schema)}}
            body["output_config"] = body.get("output_config", {}) | held
        if request.temperature is not None:
            body["temperature"] = request.temperature
        return body

    @override
    def read(self, request: Request, payload: Any) -> tuple[Reply, int | None]:
        stop = payload.get("stop_reason")
        reply = Reply(
            text="".join(block["text"] for block in payload["content"] if block["type"] == "text"),
            cut_off=stop == "max_tokens",
            model=str(payload.get("model") or ""),
        )
        if stop == "refusal":
            reply = reply._replace(failure="refused", note="The model stopped with a refusal.")
        elif stop == "model_context_window_exceeded":
            reply = reply._replace(failure="too_long", note="The prompt and its answer do not fit the model's window.")
        elif stop in ("pause_turn", "schema_enforcement_failed"):
            reply = reply._replace(failure="error", note=f"The model stopped before its answer: {stop}.")
        usage = self.usage(payload)
        return reply, usage.input + usage.output or None

    @override
    def usage(self, payload: Any) -> Usage:
        fresh, written, cache_read, cache_write = (token_count(payload.get("usage"), name) for name in _COUNTED)
        return Usage(fresh + cache_read + cache_write, written, cache_read, cache_write)


def _image_block(image: Image) -> dict[str, Any]:
    return {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.base64()}}
