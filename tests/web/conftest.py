"""A real server, and a real browser to use its page."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import NamedTuple

import pytest
from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=60_000)


class Server(NamedTuple):
    process: subprocess.Popen
    address: str
    folder: Path  # For its temporary files.


@contextmanager
def running_server(folder, *options, opens_browser=False):
    command = [sys.executable, "-m", "skerry", "serve", *options]
    command += [] if opens_browser else ["--no-browser"]
    environment = {x: y for x, y in os.environ.items() if not x.startswith("PYTEST")}
    with subprocess.Popen(
        command,
        cwd=folder,
        env=environment | {"TMPDIR": str(folder)},
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            yield Server(process, process.stdout.readline().split()[-1], folder)
        finally:
            process.send_signal(signal.SIGINT)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with running_server(tmp_path_factory.mktemp("server")) as server:
        yield server


@pytest.fixture
def start_server(tmp_path_factory):
    return partial(running_server, tmp_path_factory.mktemp("server"))


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    if program is None:
        assert not os.environ.get("SKERRY_NEEDS_BROWSER"), "chromium is not installed"
        pytest.skip("the page's tests need chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


class User:
    """Does to one tab what a person would."""

    def __init__(self, tab, address):
        self.tab = tab
        self.view = tab.locator(".view:visible")
        tab.goto(address)
        self.sees("islands")

    def opens(self, title):
        self.tab.get_by_role("tab", name=title).click()
        expect(self.view).to_have_attribute("aria-label", title)

    def sees(self, words):
        expect(self.view.locator(".summary")).to_contain_text(words)
        expect(self.tab.locator(".view.stale:visible")).to_have_count(0)

    def is_told(self, words):
        expect(self.view.locator(".notes")).to_contain_text(words)

    def presses(self, name):
        self.view.get_by_role("button", name=name, exact=True).click()

    def types(self, label, text):
        self.view.get_by_label(label, exact=True).fill(str(text))

    def picks(self, label, option):
        self.view.locator(".q-select").filter(has=self.tab.get_by_text(label, exact=True)).click()
        self.tab.get_by_role("option", name=option, exact=True).click()
        expect(self.tab.get_by_role("listbox")).to_have_count(0)

    def tries(self, example):
        self.presses("Examples")
        self.tab.locator(".q-menu").get_by_text(example).click()
        expect(self.tab.locator(".q-menu")).to_have_count(0)

    def drops(self, name, content):
        file = {"name": name, "mimeType": "application/octet-stream", "buffer": content}
        self.view.locator("input[type=file]").set_input_files(file)

    def clicks(self, right, down):
        """Click the picture, at shares of its width and height."""
        box = self.view.locator(".sheet").bounding_box()
        self.tab.mouse.click(box["x"] + right * box["width"], box["y"] + down * box["height"])

    def drags(self, *points):
        """Move the pressed pointer through some (x, y), in the picture's own units."""
        box = self.view.locator(".sheet").bounding_box()
        scale = box["width"] / self.view.locator("svg svg").evaluate(
            "svg => svg.viewBox.baseVal.width"
        )
        for index, (x, y) in enumerate(points):
            self.tab.mouse.move(box["x"] + scale * x, box["y"] + scale * y)
            if not index:
                self.tab.mouse.down()
        self.tab.mouse.up()

    def takes(self, label):
        """Download a file into the working folder."""
        with self.tab.expect_download(timeout=120_000) as started:
            self.presses(label)
        path = Path(started.value.suggested_filename)
        started.value.save_as(path)
        return path

    def waits_for(self, flags):
        expect(self.view.locator(".command")).to_contain_text(flags)
        expect(self.tab.locator(".view.stale:visible")).to_have_count(0)

    @property
    def command(self):
        return shlex.split(self.view.locator(".command").inner_text())[1:]


@pytest.fixture
def visit(browser, run):
    """Open a server's page in a new tab. It must raise no error, and ask no other host."""
    faults = []
    permissions = ["clipboard-read", "clipboard-write"]
    with browser.new_context(
        viewport={"width": 1280, "height": 800}, permissions=permissions
    ) as context:

        def visit(server):
            home = server.address.partition("?")[0]
            tab = context.new_page()
            tab.on("pageerror", faults.append)
            tab.on(
                "request", lambda x: x.url.startswith((home, "data:", "blob:")) or faults.append(x)
            )
            return User(tab, server.address)

        yield visit
    assert not faults


@pytest.fixture
def user(visit, server):
    return visit(server)
