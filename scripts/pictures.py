"""Draws the manual's pictures. scripts/docs.sh runs it in a folder in which it has followed the guide."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import pandas as pd
from PIL import Image
from playwright.sync_api import sync_playwright

LOOPS = {
    "Leave out": [(1262, 745), (1290, 742), (1318, 775), (1315, 815), (1285, 825), (1262, 785)],
    "Paint epithelium": [(1160, 720), (1205, 725), (1235, 830), (1200, 875), (1135, 880), (1155, 800)],
}
REGION = [(1130, 1000), (1150, 860), (1150, 720), (1230, 715), (1270, 860), (1240, 990), (1180, 1020)]
MARKS = {
    "epidermis": [
        (1220, 882),
        (1201, 938),
        (1158, 928),
        (1192, 738),
        (1172, 770),
        (1215, 832),
        (1130, 975),
        (1191, 990),
    ],
    "dermis": [(1061, 957), (1005, 925), (1047, 992), (1052, 832), (1072, 767), (1038, 884), (1086, 920), (974, 950)],
}


def draw_outlines(pipeline: str, image: Path, region: str, path: Path, *flags: str) -> None:
    subprocess.check_call(["slidemill", "preview", pipeline, image, "--region", region, "-o", pipeline, *flags])
    shutil.copy(f"{pipeline}/outlines.png", path)


def draw_dapi(fields: Path, path: Path) -> None:
    """Of a field that the training has left out."""
    field = pd.read_csv(fields / "manifest.csv")[::3].query("organ.str.contains('tissue')").iloc[0]
    Image.open(fields / field.path).save("dapi.tif")
    draw_outlines("cells-fluorescence", Path("dapi.tif"), "100,100,800,560", path, f"--mpp={field.mpp}")


def draw_report(path: Path) -> None:
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1200, "height": 800})
        page.goto(Path("found/report.html").resolve().as_uri())
        page.evaluate("byId('filter').scrollIntoView()")
        save(page, path)


@contextmanager
def viewing(out: str) -> Iterator[Any]:
    """Gives the page, which shows the skin's surface."""
    command = ["slidemill", "view", out, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        assert server.stdout is not None
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1200, "height": 720})
            page.goto(f"{server.stdout.readline().strip()}#skin")
            page.wait_for_selector(".legend .swatch")
            page.evaluate("state.panes[0].outlines")
            page.evaluate("void state.panes[0].map.setView(toMap([1150, 880]), 1, { animate: false })")
            yield page
        finally:
            server.terminate()


def save(page: Any, path: Path) -> None:
    page.wait_for_timeout(1500)
    page.screenshot(path=path, type="jpeg", quality=85)


def draw_viewer(path: Path) -> None:
    subprocess.check_call(["slidemill", "run", "cells", "skin.svs", "-o", "by-cells"])
    with viewing("by-cells") as page:
        page.evaluate("state.panes[0].pick({ latlng: toMap([1180, 883]) }, true).then(showRow)")
        save(page, path)


def draw_corrections(folder: Path) -> None:
    with viewing("by-cells") as page:
        corner = page.locator(".pane").bounding_box()

        def move_to(x: float, y: float) -> None:
            point = page.evaluate(f"state.panes[0].map.latLngToContainerPoint(toMap([{x}, {y}]))")
            page.mouse.move(corner["x"] + point["x"], corner["y"] + point["y"])

        def drag(loop: list[tuple[int, int]]) -> None:
            move_to(*loop[0])
            page.mouse.down()
            for place in loop:
                move_to(*place)
            page.mouse.up()

        page.get_by_role("button", name="Region").click()
        page.fill("#class", "Tumor")
        drag(REGION)
        save(page, folder / "region.jpg")
        page.keyboard.press("Control+z")

        page.select_option("#column", "compartment")
        for tool, loop in LOOPS.items():
            page.get_by_role("button", name=tool).click()
            drag(loop)
        save(page, folder / "correcting.jpg")

        page.get_by_role("button", name="Teach cells").click()
        cells = pd.read_csv("by-cells/skin/objects.csv")
        for name, places in MARKS.items():
            page.fill("#class", name)
            for x, y in places:
                move_to(*cells.loc[((cells.x - x) ** 2 + (cells.y - y) ** 2).idxmin(), ["x", "y"]])
                page.mouse.down()
                page.mouse.up()
                page.wait_for_timeout(300)
        save(page, folder / "teaching.jpg")


pictures, shared = map(Path, sys.argv[1:])
draw_outlines("cells-ihc", shared / "slides/OS-2-Ki67-vsi.ome.tif", "200,300,760,440", pictures / "ihc.png")
draw_dapi(shared / "labelled/bsst265", pictures / "fluorescence.png")
draw_report(pictures / "report.jpg")
draw_viewer(pictures / "viewer.jpg")
draw_corrections(pictures)
