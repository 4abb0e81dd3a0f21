"""Draws the manual's pictures of cell types and of the viewer. scripts/docs.sh runs it in a folder with skin.svs."""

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
from skimage import data

LOOPS = {
    "Leave out": [(1262, 745), (1290, 742), (1318, 775), (1315, 815), (1285, 825), (1262, 785)],
    "Paint epithelium": [(1160, 720), (1205, 725), (1235, 830), (1200, 875), (1135, 880), (1155, 800)],
}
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


def draw_cells(path: Path) -> None:
    Image.fromarray(data.immunohistochemistry()).save("colon.png")
    picture = Image.new("RGB", (1032, 400), "white")
    previews = [("cells", "skin.svs", "900,700,512,400"), ("cells-ihc", "colon.png", "0,60,512,400")]
    for i, (pipeline, slide, region) in enumerate(previews):
        subprocess.check_call(
            ["slidemill", "preview", pipeline, slide, "--region", region, "--mpp", "0.5", "-o", pipeline]
        )
        picture.paste(Image.open(f"{pipeline}/outlines.png").resize((512, 400)), (520 * i, 0))
    picture.save(path, quality=90, subsampling=0)


@contextmanager
def viewing(*outs: str) -> Iterator[Any]:
    """Gives the page, which shows the skin's surface."""
    command = ["slidemill", "view", *outs, "--no-browser"]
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
    for pipeline in ("cells", "nuclei"):
        subprocess.check_call(["slidemill", "run", pipeline, "skin.svs", "-o", f"by-{pipeline}"])
    with viewing("by-cells", "by-nuclei") as page:
        page.evaluate("state.panes[0].pick({ latlng: toMap([1180, 883]) }, true).then(showRow)")
        save(page, path)


def draw_corrections(folder: Path) -> None:
    with viewing("by-cells") as page:
        corner = page.locator(".pane").bounding_box()

        def move_to(x: float, y: float) -> None:
            point = page.evaluate(f"state.panes[0].map.latLngToContainerPoint(toMap([{x}, {y}]))")
            page.mouse.move(corner["x"] + point["x"], corner["y"] + point["y"])

        page.select_option("#column", "compartment")
        for tool, loop in LOOPS.items():
            page.get_by_role("button", name=tool).click()
            move_to(*loop[0])
            page.mouse.down()
            for place in loop:
                move_to(*place)
            page.mouse.up()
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


draw_cells(Path(sys.argv[1]) / "cells.jpg")
draw_viewer(Path(sys.argv[1]) / "viewer.jpg")
draw_corrections(Path(sys.argv[1]))
