"""A real `nyc3dgeo serve`, and real Chromium to use it with."""

import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome")


class Server:
    def __init__(self, db):
        self.db, self.port = db, 0
        self.start()

    def start(self):
        """On the same port as before."""
        command = [
            sys.executable,
            "-m",
            "nyc3dgeo",
            "serve",
            "--db",
            self.db,
            f"--port={self.port}",
        ]
        self._process = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
        self.url = self._process.stdout.readline().strip()
        self.port = int(self.url.split("/")[2].split(":")[1])

    def stop(self, how=signal.SIGINT):
        self._process.send_signal(how)
        self._process.stdout.close()
        return self._process.wait(20)


@contextmanager
def chromium():
    """The system's, or else Debian's or Playwright's own, installed on first use."""

    def installed():
        return next(filter(None, map(shutil.which, _NAMES)), None)

    if not installed() and shutil.which("apt-get") and os.geteuid() == 0:
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-qqy", "chromium"], check=True)
    if not installed():
        subprocess.run([sys.executable, "-m", "playwright", "install", "chromium"], check=True)
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=installed())


class Tab:
    """One of our pages. Places on its canvases are asked of the page, then used with the mouse."""

    def __init__(self, context, url, name, anchor=""):
        self.page, self._name, self.errors = context.new_page(), name, []
        self.page.on("pageerror", lambda error: self.errors.append(error.message))
        self.page.on("dialog", lambda dialog: dialog.accept())
        self.page.goto(f"{url}{name}#{anchor}")
        self.wait()

    def wait(self):
        ready = {"review": "#flags section", "statistics": "#charts section"}
        self.page.wait_for_selector(ready.get(self._name, "#photos [aria-current=true]"))

    def js(self, expression, argument=None):
        """With what the page's module exports, and `it`, in scope."""
        return self.page.evaluate(
            f"""async (it) => {{
                const own = await import("./static/{self._name}/main.js");
                const {{ desk, map, view = desk?.view, plan = desk?.plan }} = own;
                return {expression};
            }}""",
            argument,
        )

    def on_screen(self, stage, point):
        x, y = self.js(f"{stage}.toScreen(it)", list(map(float, point)))
        box = self.js(f"{stage}.element.getBoundingClientRect().toJSON()")
        assert 0 < x < box["width"]
        assert 0 < y < box["height"]
        return box["x"] + x, box["y"] + y

    def click(self, stage, point):
        self.page.mouse.click(*self.on_screen(stage, point))

    def drag(self, stage, start, end):
        self.page.mouse.move(*self.on_screen(stage, start))
        self.page.mouse.down()
        self.page.mouse.move(*self.on_screen(stage, end), steps=8)
        self.page.mouse.up()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def until_saved(self):
        expect(self.page.locator("#status")).to_have_text("Saved")
