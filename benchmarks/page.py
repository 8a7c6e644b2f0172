"""How soon the page answers an edit, and a Cancel, in a real browser."""

import shutil
import signal
import subprocess
import sys
import time
from statistics import median

import numpy as np
from playwright.sync_api import expect, sync_playwright
from scipy import ndimage

from benchmarks.harness import Row, benchmark

ROUTES = {
    "straight": "Straight, along a row or column",
    "euclidean": "At any angle",
    "least-cost": "Bending around barriers",
}
# From the press to the frame after the summary has changed.
TIMED_PRESS = """([x, y]) => new Promise((resolve) => {
    const start = performance.now();
    const done = () => requestAnimationFrame(() => resolve(performance.now() - start));
    const changes = {subtree: true, characterData: true, childList: true};
    new MutationObserver(done).observe(document.querySelector(".summary"), changes);
    for (const name of ["pointerdown", "pointerup"]) {
        const event = new PointerEvent(name, {clientX: x, clientY: y, buttons: 1});
        document.elementFromPoint(x, y).dispatchEvent(event);
    }
})"""


def edits(tab):
    land = ndimage.gaussian_filter(np.random.default_rng(0).random((50, 50)), 1) > 0.58
    tab.get_by_label("Contest input").fill("\n".join(" ".join(map(str, x)) for x in land * 1))
    tab.get_by_role("button", name="Use as the map").click()
    expect(tab.get_by_label("Rows", exact=True)).to_have_value("50")
    open_sea = np.argwhere(~ndimage.binary_dilation(land))
    cells = iter(open_sea[(open_sea % 2 == 0).all(axis=1)].tolist())
    box = tab.locator(".sheet").bounding_box()
    for route, words in ROUTES.items():
        tab.locator(".q-select").click()
        tab.get_by_role("option", name=words).click()
        time.sleep(1)
        times = []
        for _ in range(20):
            row, col = (np.array(next(cells)) + 0.5) * box["width"] / 50
            times.append(tab.evaluate(TIMED_PRESS, [box["x"] + col, box["y"] + row]))
        detail = f"the median of 20; the longest {max(times):.0f} ms"
        yield Row(f"an edit on the page, 50² {route}", detail, median(times), "ms")


def cancel(tab):
    tab.get_by_role("tab", name="Groups").click()
    view = tab.get_by_role("region", name="Groups and districts")
    for label, value in (("Rows", "13"), ("Columns", "13"), ("Size", "70")):
        view.get_by_label(label, exact=True).fill(value)
    time.sleep(3)
    start = time.perf_counter()
    view.get_by_role("button", name="Cancel").click()
    view.get_by_text("Cancelled.").wait_for()
    return Row(
        "Cancel on the page", "during a long count", 1000 * (time.perf_counter() - start), "ms"
    )


@benchmark
def page():
    if not (program := shutil.which("chromium")):
        return
    command = [sys.executable, "-m", "skerry", "serve", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            with sync_playwright() as playwright:
                tab = playwright.chromium.launch(executable_path=program).new_page()
                tab.goto(server.stdout.readline().split()[-1])
                rows = [*edits(tab), cancel(tab)]
        finally:
            server.send_signal(signal.SIGINT)
    yield from rows
