"""The Chat Completions API of OpenAI, which Azure, vLLM, llama.cpp and Ollama also speak."""

import json
import re
from typing import Any, ClassVar

from typing_extensions import override

from validlens.errors import InstrumentError
from validlens.instruments.backends.base import Reply, Request
from validlens.instruments.backends.hosted import HostedModel, Usage, token_count, with_images
from validlens.tables.images import Image

_TOP_LOGPROBS = 20
_OUTSIDE_THE_TOP = -9999
_CUT_OFF = ("length", "model_length", "max_tokens")
_FILTERED = re.compile(r"content_filter|safety|recitation|prohibited_content|blocklist|spii|sensitive|guardrail", re.I)


class OpenAIModel(HostedModel):
    """A model on OpenAI's API, or on any server that is compatible with it.

    Example:
        `OpenAIModel(id="gpt-4.1-2025-04-14")`, or `OpenAIModel(id="qwen3:8b", url="http://localhost:11434/v1")`.
    """

    url: str = "https://api.openai.com/v1"
    key_env: str = "OPENAI_API_KEY"

    path: ClassVar[str] = "/chat/completions"
    takes_images: ClassVar[bool] = True

    @override
    def headers(self, key: str) -> dict[str, str]:
        if not key:
            return {}
        # Azure's dated API takes the key in a header of its own.
        return {"api-key": key} if "api-version=" in self.url else {"authorization": f"Bearer {key}"}

    @override
    def body(self, request: Request) -> dict[str, Any]:
        body = {
            "model": self.id,
            "messages": with_images(request, _image_block),
            "max_tokens": request.max_tokens,
            **self.options,
        }
        if request.temperature is not None:
            body["temperature"] = request.temperature
        if request.schema:
            held = {"name": "answers", "strict": True, "schema": json.loads(request.schema)}
            body["response_format"] = {"type": "json_schema", "json_schema": held}
        if request.labels:
            body |= {"logprobs": True, "top_logprobs": self.options.get("top_logprobs", _TOP_LOGPROBS)}
        elif not body.get("logprobs"):
            body.pop("top_logprobs", None)  # Servers reject it without logprobs.
        return body

    @override
    def read(self, request: Request, payload: Any) -> tuple[Reply, int | None]:
        choice = payload["choices"][0]
        message = choice.get("message") or {}
        content = message.get("content") or ""
        text = content if isinstance(content, str) else "".join(part.get("text") or "" for part in content)
        finish = choice.get("finish_reason")
        reply = Reply(text=text, cut_off=finish in _CUT_OFF, model=str(payload.get("model") or ""))
        usage = self.usage(payload)
        tokens_read = usage.input
        if _FILTERED.match(finish or "") or _FILTERED.match(choice.get("native_finish_reason") or ""):
            reply = reply._replace(failure="filtered", note="The server's content filter withheld the reply.")
        elif message.get("refusal"):
            refusal = str(message["refusal"])
            reply = reply._replace(text=text or refusal, failure="refused", note=refusal)
        elif not message or finish in ("error", "abort"):
            raise LookupError("message")
        elif _was_cut_to_fit(request, tokens_read, is_ollama=payload.get("system_fingerprint") == "fp_ollama"):
            note = f"The server read only {tokens_read:,} tokens of the prompt. Give it a longer context."
            reply = reply._replace(failure="too_long", note=note)
        elif request.labels and text:
            reply = reply._replace(logprobs=self._logprobs(choice))
        return reply, usage.input + usage.output or None

    @override
    def usage(self, payload: Any) -> Usage:
        usage = payload.get("usage")
        read = token_count(usage, "prompt_tokens")
        # Gemini counts hidden reasoning in the total alone.
        written = max(token_count(usage, "completion_tokens"), token_count(usage, "total_tokens") - read)
        details = usage.get("prompt_tokens_details") if isinstance(usage, dict) else None
        cache_read = min(read, token_count(details, "cached_tokens"))
        return Usage(read, written, cache_read, min(read - cache_read, token_count(details, "cache_write_tokens")))

    def _logprobs(self, choice: Any) -> list[tuple[str, list[tuple[str, float]]]]:
        written = (choice.get("logprobs") or {}).get("content") or []
        if not any(entry.get("top_logprobs") for entry in written):
            raise InstrumentError(
                f"{self.url} returns no log-probabilities for {self.id!r}, so the judge cannot give the form 'probs'. "
                "Ask for 'choice' with repeats and a temperature, or use a LocalModel, vLLM or llama.cpp."
            )
        return [
            (
                entry["token"],
                [
                    (other["token"], other["logprob"])
                    for other in entry.get("top_logprobs") or []
                    if other["logprob"] is not None and other["logprob"] > _OUTSIDE_THE_TOP
                ],
            )
            for entry in written
        ]


def _image_block(image: Image) -> dict[str, Any]:
    return {"type": "image_url", "image_url": {"url": image.data_url()}}


def _was_cut_to_fit(request: Request, tokens_read: int, *, is_ollama: bool) -> bool:
    """Tell whether a server dropped part of a long prompt without saying so, as Ollama does.

    The sign is that it read exactly what such a cut leaves of a window of the usual size, and that this is too few
    tokens for so much text. Ollama used to fill the window. Since 0.30.11 it keeps 4 or 5 tokens and half of the rest.
    """

    def is_window(size: int) -> bool:
        return size >= 2048 and (size.bit_count() == 1 or (is_ollama and 0 in (size % 1000, size % 1024)))

    text = "".join(content for _, content in request.messages)
    if is_window(tokens_read) or is_window(tokens_read + 1):
        return len(text) > 5 * tokens_read
    halved = is_window(2 * (tokens_read - 2)) or is_window(2 * (tokens_read - 3))
    return halved and len(text.encode(errors="replace")) > 5 * tokens_read
