"""Times the viewer in Chromium on a slide of two million objects, from text and from Parquet, and its teaching."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any

from harness import ROOT, SLIDEMILL, make_slide, measure

sys.path.append(str(ROOT / "build" / "playwright" / "lib"))

IS_DRAWN = "state.panes[0]?.objects && [...document.querySelectorAll('.leaflet-tile')].every((tile) => tile.complete)"
# It moves by half of the view, and gives the milliseconds until every new tile is there.
PAN = f"""async () => {{
  const began = performance.now();
  state.panes[0].map.panBy([550, 0], {{ animate: false }});
  while (!({IS_DRAWN})) await new Promise((done) => setTimeout(done, 2));
  return performance.now() - began;
}}"""

# It clicks on the first cell below a place, and gives the milliseconds until all is learnt and drawn.
MARK = f"""async ([x, y]) => {{
  const [pane] = state.panes;
  while ((await pane.pick({{ latlng: toMap([x, y]) }})).length === 0) y += 5;
  const [began, lesson] = [performance.now(), teaching.lesson];
  const wait = () => new Promise((done) => setTimeout(done, 2));
  pane.map.fire("click", {{ latlng: toMap([x, y]) }});
  while (teaching.lesson === lesson) await wait();
  await pane.colorBy(teaching.lesson.has_model ? {{ lesson: teaching.lessons }} : {{ column: "" }});
  while (!({IS_DRAWN})) await wait();
  return performance.now() - began;
}}"""


def time_teaching(page: Any) -> None:
    """Each mark is timed until the cells in view have their new colours."""
    page.evaluate("void state.panes[0].map.setView(toMap([20000, 20000]), 0, { animate: false })")
    page.get_by_role("button", name="Teach cells").click()
    page.wait_for_function("teaching.lesson.has_model !== undefined")
    times = []
    for i in range(8):
        page.fill("#class", "ab"[i % 2])
        times.append(page.evaluate(MARK, [19700 + 60 * i, 20000]))
    print(f"  from a mark to new colours: {median(times[1:]):.0f} ms, at most {max(times):.0f}")
    began = time.perf_counter()
    page.click("#open-gallery")
    page.wait_for_selector("#gallery figure")
    print(f"  after {time.perf_counter() - began:.2f} s:", page.inner_text("#gallery-note"))


def multiply(out: Path, slide: str, count: int) -> None:
    """Makes a cohort of the one slide's results, as hard links."""
    header, row = (out / "slides.csv").read_text().splitlines()
    for i in range(1, count):
        shutil.copytree(out / slide, out / str(i), copy_function=os.link)
        summary = out / str(i) / "summary.json"
        text = summary.read_text().replace(json.dumps(slide), json.dumps(str(i)))
        summary.unlink()
        summary.write_text(text)
    rows = [row.replace(slide, str(i), 1) for i in range(1, count)]
    (out / "slides.csv").write_text("\n".join([header, row, *rows]))


def time_viewer(out: Path, slide: str, page: Any) -> None:
    began = time.perf_counter()
    server = subprocess.Popen(
        [SLIDEMILL, "view", out, "--no-browser"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    )
    assert server.stdout is not None
    page.goto(f"{server.stdout.readline().strip()}#{slide}")
    page.wait_for_function(IS_DRAWN)
    print(f"{out.name}: the first view, with its density, after {time.perf_counter() - began:.2f} s")
    page.evaluate("state.panes[0].outlines")
    print(f"  the outlines after {time.perf_counter() - began:.2f} s")
    for zoom in (-4, -2, 0, 2):
        page.evaluate(f"void state.panes[0].map.setView(toMap([0, 15000]), {zoom}, {{ animate: false }})")
        page.wait_for_function(IS_DRAWN)
        times = [page.evaluate(PAN) for _ in range(4)]
        print(f"  a pan at zoom {zoom}: {median(times):.0f} ms, at most {max(times):.0f}")
    began = time.perf_counter()
    page.locator(".pane").click()
    page.evaluate("state.panes[0].pick({ latlng: toMap([25000, 25000]) })")
    print(f"  a click: {1000 * (time.perf_counter() - began):.0f} ms")
    time_teaching(page)
    print(" ", next(line for line in Path(f"/proc/{server.pid}/status").read_text().splitlines() if "VmHWM" in line))
    server.terminate()
    server.wait()


def main() -> None:
    from playwright.sync_api import sync_playwright

    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        slide = make_slide(Path(name), 38400, 0.5, 29440)
        measure([SLIDEMILL, "run", "cells", slide, "-o", Path(name) / "text"])
        shutil.copytree(Path(name) / "text", Path(name) / "parquet")
        measure([SLIDEMILL, "export", Path(name) / "parquet", "--write", "parquet"])
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for out in ("text", "parquet"):
            multiply(Path(name) / out, slide.stem, 100)
            time_viewer(
                Path(name) / out, slide.stem, browser.new_page(bypass_csp=True, viewport={"width": 1400, "height": 900})
            )


if __name__ == "__main__":
    main()
