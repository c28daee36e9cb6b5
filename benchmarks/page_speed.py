#!/usr/bin/env python3
"""Time a pan and a zoom step of `draw`'s web page in headless Chromium. The arguments are passed to `draw`.

A step's time is all that the page's main thread does from the event until the next frame is done: script,
layout, and painting the canvases in software. It needs the `test` extra, for Playwright.
"""

from __future__ import annotations

import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median

from playwright.sync_api import Page, sync_playwright

TARGET_MS = 30
STEPS = 40
WINDOWS = {
    "desktop": {"viewport": {"width": 1920, "height": 1080}},
    "phone": {"viewport": {"width": 390, "height": 664}, "device_scale_factor": 3},
}
NEXT_FRAME = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"


def rest(page: Page) -> None:
    page.evaluate(NEXT_FRAME)
    page.wait_for_function("() => !document.querySelector('[aria-busy=true]')")


def timed(page: Page, step: Callable[[int], None]) -> list[float]:
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable")

    def busy() -> float:
        metrics = tools.send("Performance.getMetrics")["metrics"]
        return 1000 * next(it["value"] for it in metrics if it["name"] == "TaskDuration")

    times = []
    for number in range(STEPS):
        before = busy()
        step(number)
        page.evaluate(NEXT_FRAME)
        times.append(busy() - before)
    return times


def measure(page: Page, name: str) -> None:
    box = page.locator("#drawing").bounding_box()
    assert box
    x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def drag(number: int) -> None:
        page.mouse.move(x + 4 * (number + 1), y + 2 * (number + 1))

    def scroll(number: int) -> None:
        page.mouse.wheel(0, -50 if number < STEPS / 2 else 50)

    for kind, step in ("pan", drag), ("zoom", scroll):
        page.click("#fit")
        page.mouse.move(x, y)
        if step is drag:
            page.mouse.down()
        rest(page)
        times = timed(page, step)
        page.mouse.up()
        began = time.perf_counter()
        rest(page)
        over = sum(taken > TARGET_MS for taken in times)
        figures = f"median {median(times):4.1f} ms, slowest {max(times):4.1f} ms, {over} of {STEPS} too slow"
        print(f"{name:28}{kind:6}{figures}; links sharp after {time.perf_counter() - began:.1f} s")


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        picture = Path(folder, "picture.html")
        command = [sys.executable, "-m", "kiterank", "draw", *sys.argv[1:], "--output", str(picture)]
        began = time.perf_counter()
        subprocess.run(command, check=True)
        print(f"drawn in {time.perf_counter() - began:.1f} s, {picture.stat().st_size / 1e6:.1f} MB")
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for name, window in WINDOWS.items():
            page = browser.new_page(**window)
            page.goto(picture.as_uri())
            measure(page, name)
            page.locator("#list .row").first.click()
            measure(page, f"{name}, top page selected")
            page.close()
        print(f"Chromium {browser.version}; the target is {TARGET_MS} ms")


if __name__ == "__main__":
    main()
