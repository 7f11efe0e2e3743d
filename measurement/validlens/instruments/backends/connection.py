"""One HTTP connection to a model's server, with a deadline on the whole of each call."""

import contextlib
import math
import socket
import ssl
import time
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies

import httpx

from validlens.errors import InstrumentError
from validlens.instruments.backends.faults import Fault
from validlens.instruments.backends.hosted import HostedModel

_CONNECT_TIMEOUT = 4.0
_PROXY_SETTINGS = "HTTPS_PROXY, HTTP_PROXY and ALL_PROXY"


def trusted_certificates(model: HostedModel) -> ssl.SSLContext | bool:
    """Return what a connection verifies its server by. Loading it is slow, so plain HTTP goes without."""
    if urlsplit(model.url).scheme != "https":
        return False
    try:
        return httpx.create_ssl_context()
    except OSError as error:
        raise InstrumentError(
            f"The trusted certificates could not be loaded ({error}). Set SSL_CERT_FILE to a PEM file, or unset it."
        ) from error


class Connection:
    """Makes one call at a time. Another thread must call `cut_if_late` now and then.

    httpx times each read by itself, so a server that trickles its headers or its body would never time out.
    """

    def __init__(self, model: HostedModel, key: str, certificates: ssl.SSLContext | bool) -> None:
        self._model = model
        self._endpoint = httpx.URL(model.endpoint)
        self._socket: socket.socket | None = None
        self._deadline = math.inf
        try:
            self._client = httpx.Client(
                headers={"content-type": "application/json", **model.headers(key)},
                timeout=httpx.Timeout(model.timeout, connect=min(model.timeout, _CONNECT_TIMEOUT)),
                verify=certificates,
                trust_env=self._endpoint.host not in ("localhost", "127.0.0.1", "::1"),
            )
        except ImportError:
            raise InstrumentError(
                f'One of {_PROXY_SETTINGS} names a SOCKS proxy, which needs: pip install "httpx[socks]". Or unset it.'
            ) from None
        except (ValueError, httpx.InvalidURL):  # Its message may quote the proxy's password.
            raise InstrumentError(
                f"One of {_PROXY_SETTINGS} is not an http://, https:// or socks5:// address. Correct it, or unset it."
            ) from None

    def post(self, body: str) -> httpx.Response | Fault:
        """Return the server's response, or why there is none.

        Raises:
            InstrumentError: The server's certificate is not trusted.
        """
        self._deadline = time.monotonic() + self._model.timeout
        try:
            outcome = self._post(body)
            if time.monotonic() > self._deadline and not (isinstance(outcome, Fault) and outcome.kind == "unreachable"):
                return Fault("passing", f"No reply came within the timeout of {self._model.timeout:g} s.")
            return outcome
        finally:
            self._deadline = math.inf

    def cut_if_late(self) -> None:
        """End a call that has passed its deadline."""
        if self._socket and time.monotonic() > self._deadline:
            with contextlib.suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def close(self) -> None:
        """Close the connection."""
        self._client.close()

    def _post(self, body: str) -> httpx.Response | Fault:
        try:
            return self._client.post(self._endpoint, content=body, extensions={"trace": self._note_socket})
        except httpx.ProxyError as error:
            return Fault("unreachable", f"The proxy would not connect to {self._model.url}: {error}. {self._remedy()}")
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            for cause in _causes(error):
                if isinstance(cause, ssl.SSLCertVerificationError):
                    raise InstrumentError(
                        f"The certificate of {self._model.url} is not trusted ({cause.verify_message.rstrip('.')}). If "
                        "your organisation issued it, set SSL_CERT_FILE to a PEM file of its authority's certificate."
                    ) from error
            said = str(error) or "timed out"
            return Fault("unreachable", f"Could not connect to {self._model.url}: {said}. {self._remedy()}")
        except httpx.RequestError as error:
            return Fault("passing", f"The connection broke: {error}")

    def _remedy(self) -> str:
        if self._client.trust_env and getproxies().keys() & {"all", self._endpoint.scheme}:
            return f"Check the URL, and the proxy in {_PROXY_SETTINGS}. NO_PROXY lists hosts to reach without it."
        return "Check that the server is running, and the URL."

    def _note_socket(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith(("connect_tcp.complete", "start_tls.complete")):
            self._socket = details["return_value"].get_extra_info("socket")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__
