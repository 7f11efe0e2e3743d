"""Real Firefox, which Playwright cannot drive, through its own WebDriver BiDi server."""

import base64
import json
import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from websockets.sync.client import connect

KEYS = {"Enter": "\ue006", "Escape": "\ue00c"}
# Beside these, a Firefox that is driven remotely switches off its updates, telemetry and safe browsing by itself.
PREFERENCES = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "services.settings.server": "data:,#remote-settings-dummy/v1",
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
}


@contextmanager
def firefox(folder):
    """Start Firefox on the profile in a folder, which keeps its storage and its downloads, and yield its tab."""
    if (program := shutil.which("firefox-esr") or shutil.which("firefox")) is None:
        pytest.skip("install Firefox")
    downloads, address = folder / "downloads", folder / "WebDriverBiDiServer.json"
    downloads.mkdir(parents=True, exist_ok=True)
    address.unlink(missing_ok=True)
    preferences = PREFERENCES | {"browser.download.dir": str(downloads)}
    (folder / "user.js").write_text("".join(f"user_pref({json.dumps(each)[1:-1]});\n" for each in preferences.items()))
    command = [program, "--headless", "--no-remote", "--profile", folder, "--remote-debugging-port=0"]
    environment = os.environ | {"HOME": str(folder), "MOZ_REMOTE_SETTINGS_DEVTOOLS": "1"}
    with subprocess.Popen(command, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            port = json.loads(until(lambda: address.exists() and address.read_text()))["ws_port"]
            with connect(f"ws://127.0.0.1:{port}/session", proxy=None, max_size=None, ping_interval=None) as socket:
                tab = Tab(socket, downloads)
                yield tab
                tab.send("browser.close")
            process.wait(timeout=60)
        finally:
            process.kill()


def until(condition, seconds=120):
    end = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < end, "Firefox did not get there in time"
        time.sleep(0.05)
    return found


class Tab:
    def __init__(self, socket, downloads):
        self.socket, self.downloads = socket, downloads
        self.send("session.new", capabilities={})
        self.context = self.send("browsingContext.create", type="tab")["context"]

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        reply = json.loads(self.socket.recv(timeout=120))
        assert reply["type"] == "success", reply
        return reply["result"]

    def open(self, file, viewport):
        self.send("browsingContext.setViewport", context=self.context, viewport=viewport)
        self.send("browsingContext.navigate", context=self.context, url=Path(file).as_uri(), wait="complete")

    def evaluate(self, expression):
        found = self.send("script.evaluate", expression=expression, target={"context": self.context}, awaitPromise=True)
        assert found["type"] == "success", found
        return found["result"]

    def text(self, selector):
        return self.evaluate(f"document.querySelector({json.dumps(selector)}).innerText")["value"]

    def press(self, key):
        actions = [{"type": kind, "value": KEYS.get(key, key)} for kind in ("keyDown", "keyUp")]
        self._perform("key", actions)

    def click(self, selector):
        self.evaluate(f"document.querySelector({json.dumps(selector)}).scrollIntoView()")
        move = {"type": "pointerMove", "x": 0, "y": 0, "origin": {"type": "element", "element": self._find(selector)}}
        self._perform("pointer", [move, {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}])

    def upload(self, selector, file):
        self.send("input.setFiles", context=self.context, element=self._find(selector), files=[str(file)])

    def download(self, selector):
        before = set(self.downloads.glob("*.json"))
        self.click(selector)
        (file,) = until(lambda: [each for each in set(self.downloads.glob("*.json")) - before if each.stat().st_size])
        return file

    def screenshot(self, file):
        data = self.send("browsingContext.captureScreenshot", context=self.context)["data"]
        Path(file).write_bytes(base64.b64decode(data))

    def _find(self, selector):
        return {"sharedId": self.evaluate(f"document.querySelector({json.dumps(selector)})")["sharedId"]}

    def _perform(self, device, actions):
        sources = [{"type": device, "id": device, "actions": actions}]
        self.send("input.performActions", context=self.context, actions=sources)
