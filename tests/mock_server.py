"""A chat server on loopback that answers, or fails, as a test tells it to.

Run as a script, it prints its URL and answers "yes" after a delay, for the benchmark.
"""

import contextlib
import json
import socket
import sys
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Call:
    path: str
    headers: dict
    body: dict
    time: float

    @property
    def prompt(self):
        return "\n".join(message["content"] for message in self.body["messages"])


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


HANG_UP = Response(None)
AT_ONCE = {"retry-after-ms": "1"}


def completion(text, finish="stop", *, refusal=None, logprobs=None, prompt_tokens=90):
    """A Chat Completions response. `logprobs` lists (token written, {token: log-probability})."""
    choice = {
        "index": 0,
        "message": {"role": "assistant", "content": text, "refusal": refusal},
        "finish_reason": finish,
    }
    if logprobs:
        entries = [
            {
                "token": token,
                "logprob": top[token],
                "top_logprobs": [{"token": t, "logprob": p} for t, p in top.items()],
            }
            for token, top in logprobs
        ]
        choice["logprobs"] = {"content": entries}
    usage = {"prompt_tokens": prompt_tokens, "completion_tokens": 10, "total_tokens": prompt_tokens + 10}
    return Response({"object": "chat.completion", "model": "mock-2026", "choices": [choice], "usage": usage})


def message(text, stop="end_turn"):
    """A response of Anthropic's Messages API."""
    blocks = [{"type": "thinking", "thinking": "Answer: no", "signature": ""}, {"type": "text", "text": text}]
    usage = {"input_tokens": 90, "output_tokens": 10}
    return Response({"type": "message", "model": "mock-2026", "content": blocks, "stop_reason": stop, "usage": usage})


def error(status, text="Something went wrong.", code=None, headers=AT_ONCE):
    return Response({"error": {"message": text, "code": code}}, status, headers)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def do_POST(self):
        mock = self.server
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        call = Call(self.path, {name.lower(): value for name, value in self.headers.items()}, body, time.monotonic())
        with mock.lock:
            mock.calls.append(call)
            mock.in_flight += 1
            mock.most_in_flight = max(mock.most_in_flight, mock.in_flight)
        response = mock.respond(call)
        with mock.lock:
            mock.in_flight -= 1
        if response is HANG_UP:
            self.close_connection = True
            return
        response = completion(response) if isinstance(response, str) else response
        data = response.body.encode() if isinstance(response.body, str) else json.dumps(response.body).encode()
        self.send_response(response.status)
        for name, value in {"content-length": len(data), **response.headers}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


class MockServer(ThreadingHTTPServer):
    """Calls `respond(call)`, which returns a reply's text or a Response, and keeps every call."""

    request_queue_size = 256

    def __init__(self, respond, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.respond = respond
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.lock = threading.Lock()
        self.calls = []
        self.in_flight = self.most_in_flight = 0
        self._connections = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def process_request(self, request, client_address):
        self._connections.append(request)
        super().process_request(request, client_address)

    def handle_error(self, request, client_address):
        if not isinstance(sys.exception(), OSError):  # Clients time out and are killed on purpose.
            super().handle_error(request, client_address)

    def stop(self):
        self.shutdown()
        self.server_close()
        for connection in self._connections:
            with contextlib.suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


if __name__ == "__main__":
    latency = float(sys.argv[1])
    print(MockServer(lambda _: time.sleep(latency) or "yes").url, flush=True)
    sys.stdin.read()
