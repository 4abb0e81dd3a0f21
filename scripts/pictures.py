"""Draws the manual's pictures of cell types and of the viewer. scripts/docs.sh runs it in a folder with skin.svs."""

import shutil
import subprocess
import sys
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright
from skimage import data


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


def draw_viewer(path: Path) -> None:
    for pipeline in ("cells", "nuclei"):
        subprocess.check_call(["slidemill", "run", pipeline, "skin.svs", "-o", f"by-{pipeline}"])
    command = ["slidemill", "view", "by-cells", "by-nuclei", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        assert server.stdout is not None
        try:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page(
                viewport={"width": 1200, "height": 640}
            )
            page.goto(f"{server.stdout.readline().strip()}#skin")
            page.wait_for_selector(".swatch")
            page.evaluate("state.panes[0].outlines")
            page.evaluate("void state.panes[0].map.setView(toMap([1120, 900]), 1, { animate: false })")
            page.evaluate("state.panes[0].pick({ latlng: toMap([1180, 883]) }).then(showRow)")
            page.wait_for_timeout(1000)
            page.screenshot(path=path, type="jpeg", quality=85)
        finally:
            server.terminate()


draw_cells(Path(sys.argv[1]) / "cells.jpg")
draw_viewer(Path(sys.argv[1]) / "viewer.jpg")
