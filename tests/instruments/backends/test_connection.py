"""Faults between us and a server: certificates, proxies and replies that never end. All is on loopback."""

import contextlib
import os
import socket
import ssl
import subprocess
import sys
import threading
import time

import pytest

import validlens as vl

# Proxies are passed by for the usual names of this machine, and not for its other addresses.
BEHIND_A_PROXY = "http://127.0.0.2:9/v1"


@pytest.fixture(autouse=True)
def _no_proxy_or_certificates(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)


def reply(url, **settings):
    return vl.Chatbot(model=vl.OpenAIModel(id="m", url=url, retries=0, **settings)).reply(["Hi"])[0]


def test_an_untrusted_certificate_is_named_and_can_be_trusted(serve, tmp_path, monkeypatch):
    pem, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    subject = ["-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1"]
    make = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-keyout", key, "-out", pem, *subject]
    subprocess.run(make, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(pem, key)
    server = serve(lambda _: "yes")
    server.get_request = lambda: (context.wrap_socket(server.socket.accept()[0], server_side=True), ("", 0))
    url = server.url.replace("http:", "https:")

    with pytest.raises(vl.InstrumentError, match=r"not trusted \(self.signed certificate\).*SSL_CERT_FILE"):
        reply(url)
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "absent.pem"))
    with pytest.raises(vl.InstrumentError, match="Set SSL_CERT_FILE to a PEM file"):
        reply(url)
    monkeypatch.setenv("SSL_CERT_FILE", str(pem))
    assert reply(url).text == "yes"


def test_a_proxy_is_used_and_is_named_when_it_fails(serve, monkeypatch):
    proxy = serve(lambda call: call.path)
    monkeypatch.setenv("HTTP_PROXY", proxy.url.removesuffix("/v1"))
    assert reply(BEHIND_A_PROXY).text == f"{BEHIND_A_PROXY}/chat/completions"
    proxy.stop()
    with pytest.raises(vl.InstrumentError, match="the proxy in HTTPS_PROXY"):
        reply(BEHIND_A_PROXY, options={"seed": 1})


@pytest.mark.parametrize(("scheme", "fix"), [("socks5", r'pip install "httpx\[socks\]"'), ("socks4", "socks5://")])
def test_a_proxy_that_cannot_be_spoken_to_has_its_fix(serve, monkeypatch, scheme, fix):
    monkeypatch.setitem(sys.modules, "socksio", None)
    monkeypatch.setenv("ALL_PROXY", f"{scheme}://me:secret@127.0.0.1:{serve(str).server_port}")
    with pytest.raises(vl.InstrumentError, match=fix) as raised:
        reply(BEHIND_A_PROXY)
    assert "secret" not in str(raised.value)


@pytest.mark.parametrize("begun", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n"], ids=["headers", "body"])
def test_a_response_that_trickles_times_out(begun):
    def trickle():
        with contextlib.suppress(OSError), listener.accept()[0] as connection:
            connection.recv(65536)
            connection.sendall(begun)
            for _ in range(1200):
                time.sleep(0.05)
                connection.sendall(b" ")

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=trickle, daemon=True).start()
        start = time.monotonic()
        found = reply(f"http://127.0.0.1:{listener.getsockname()[1]}/v1", timeout=0.5)
    assert (found.failure, found.note) == ("error", "No reply came within the timeout of 0.5 s.")
    assert time.monotonic() - start < 20
