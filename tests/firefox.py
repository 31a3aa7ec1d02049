"""An installed Firefox, with the few calls of Playwright's that the tests of the marking pages use.

Playwright supports only its own build of Firefox, so this speaks the standard WebDriver BiDi.
"""

import atexit
import contextlib
import json
import os
import re
import signal
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import websocket

KEYS = {"Backspace": "\ue003", "Tab": "\ue004", "Enter": "\ue006", "\n": "\ue006", "Shift": "\ue008"}
KEYS |= {"Control": "\ue009", "Escape": "\ue00c"}
SECONDS = 30


class Firefox:
    """It is its own browser context: Firefox keeps each file's storage apart."""

    def __init__(self, path, profile):
        self.path = path
        profile.mkdir(exist_ok=True)
        (profile / "user.js").write_text('user_pref("network.dns.disabled", true);')
        self.process = subprocess.Popen(
            [path, "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0"],
            stdout=subprocess.DEVNULL,
            stderr=(log := profile / "stderr").open("w"),
            start_new_session=True,
        )
        atexit.register(self.kill)  # also after a failed start, or Ctrl+C
        address = until(lambda: re.search(r"ws://\S+(?=\n)", log.read_text()))[0]
        self.socket = websocket.create_connection(f"{address}/session", SECONDS, suppress_origin=True)
        self.downloads, self.pages = [], []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded", "browsingContext.downloadEnd"])
        downloads = {"type": "allowed", "destinationFolder": str(profile)}
        self.send("browser.setDownloadBehavior", downloadBehavior=downloads)
        self.send("emulation.setNetworkConditions", networkConditions={"type": "offline"})

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": 1, "method": method, "params": params}))
        while (reply := self.receive())["type"] == "event":
            pass
        assert reply["type"] == "success", reply
        return reply["result"]

    def receive(self):
        message = json.loads(self.socket.recv())
        assert message.get("params", {}).get("type") != "javascript", message  # an error in the page
        if message.get("method") == "browsingContext.downloadEnd":
            self.downloads.append(message["params"])
        return message

    def new_page(self):
        self.pages.append(Page(self))
        return self.pages[-1]

    def close(self):
        while self.pages:
            self.send("browsingContext.close", context=self.pages.pop().id)

    def kill(self):
        if self.process.poll() is None:
            os.killpg(self.process.pid, signal.SIGKILL)  # `firefox` may be a script that starts it
            self.process.wait()


class Page:
    def __init__(self, context):
        self.context, self.id = context, context.send("browsingContext.create", type="tab")["context"]
        self.keyboard = SimpleNamespace(type=self._type, press=self._press)

    def _send(self, method, **params):
        return self.context.send(method, context=self.id, **params)

    def add_init_script(self, script):
        self.context.send(
            "script.addPreloadScript", functionDeclaration=f"() => {{{script}}}", contexts=[self.id]
        )

    def goto(self, url):
        self._send("browsingContext.navigate", url=url, wait="complete")

    def bring_to_front(self):
        self._send("browsingContext.activate")

    def reload(self):
        self._send("browsingContext.reload", wait="complete")

    def evaluate(self, function, argument=None):
        code = f"(async () => JSON.stringify(await ({function})({json.dumps(argument)}) ?? null))()"
        done = self.context.send(
            "script.evaluate", expression=code, target={"context": self.id}, awaitPromise=True
        )
        assert done["type"] == "success", done
        return json.loads(done["result"]["value"])

    def eval_on_selector_all(self, selector, function):
        return self.evaluate(f"selector => ({function})([...document.querySelectorAll(selector)])", selector)

    def _first(self, selector, expression):
        return self.eval_on_selector_all(selector, f"([first]) => {expression}")

    def inner_text(self, selector):
        return self._first(selector, "first.innerText")

    def text_content(self, selector):
        return self._first(selector, "first.textContent")

    def input_value(self, selector):
        return self._first(selector, "first.value")

    def is_visible(self, selector):
        return self._first(selector, "first?.checkVisibility()")

    def wait_for_selector(self, selector):
        until(lambda: self.is_visible(selector))

    def fill(self, selector, text):
        self._first(selector, "{ first.focus(); first.select(); }")
        self._type(text)

    def click(self, selector, click_count=1):
        box = self._first(selector, "first.getBoundingClientRect()")
        move = {"type": "pointerMove", "x": box["x"] + box["width"] // 2, "y": box["y"] + box["height"] // 2}
        presses = [{"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}] * click_count
        self._act("pointer", [move, *presses])

    def _type(self, text):
        self._act("key", [_key(kind, key) for key in text for kind in ("keyDown", "keyUp")])

    def _press(self, chord):
        keys = chord.split("+")
        self._act("key", [*(_key("keyDown", key) for key in keys), *(_key("keyUp", key) for key in keys)])

    def _act(self, device, actions):
        self._send("input.performActions", actions=[{"type": device, "id": device, "actions": actions}])
        self._send("input.releaseActions")  # or two clicks could count as a double one

    @contextlib.contextmanager
    def expect_download(self):
        download = SimpleNamespace()
        yield download
        while not self.context.downloads:
            self.context.receive()
        path = Path(self.context.downloads.pop()["filepath"])
        download.value = SimpleNamespace(path=lambda: path)


def _key(kind, key):
    return {"type": kind, "value": KEYS.get(key, key)}


def until(condition):
    deadline = time.monotonic() + SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline, "Firefox did not get there in time"
        time.sleep(0.02)
    return found
