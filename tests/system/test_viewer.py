"""`slidemill view`, through HTTP and in Chromium."""

import io
import json
import shutil
import signal
import socket
from pathlib import Path

import drawing
import fluorescence
import numpy as np
import pytest
from PIL import Image
from program import ENVIRONMENT, ROOT, finish, needs_chromium, read_csv, run, slidemill, start, wait_until
from scipy import ndimage
from shapely.geometry import box, shape
from studies import feature, save_features, table_in
from viewing import MARKUP, Server, click_at, drag, drag_handle, look_at, saved, settle, use, viewing


def test_only_a_local_request_with_the_token_is_answered(cohort, tmp_path):
    with viewing(cohort) as server:
        assert server.send(f"/?token={server.token}", Host="localhost:9999")[0] == 200
        for target in ["/", "/runs", "/runs?token=", f"/?token={server.token[:-1]}", f"/?token={'0' * 32}"]:
            assert server.send(target)[0] == 403
        for host in ["example.org", f"localhost.example.org:{server.port}", "127.0.0.1.example.org", ""]:
            assert server.send(f"/?token={server.token}", Host=host)[0] == 403
        for path in ["../m.csv", "%2e%2e/m.csv", "slides.csv", "a/objects.csv"]:
            assert server.ask(path)[0] == 404
        for slide in ["..", "../out/a", str(cohort / "a")]:
            assert server.ask("slide", slide=slide)[0] == 404
        assert server.ask("image", z=1e9, x=0, y=0)[0] == server.ask("slide", run=1)[0] == 404
        assert server.ask("regions", body="no regions")[0] == 404 and not list(cohort.glob("a/drawn*"))
        assert server.send("/regions?run=0&slide=a", "[]")[0] == server.send("/apply", "")[0] == 403
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.2", server.port))
        assert "cannot be used" in slidemill("view", cohort, "--port", server.port, expect=2).stderr
    assert "holds no results" in slidemill("view", tmp_path, expect=2).stderr


def test_the_first_releases_stopped_job_opens_without_its_slides(tmp_path):
    out = shutil.copytree(ROOT / "tests/system/stopped/out", tmp_path / "out")
    first = read_csv(out / "a/objects.csv")[0]
    with viewing(out) as server:
        assert [row[:2] for row in server.json("runs")[0]["rows"]] == [["a", "ok"], ["b", "pending"]]
        assert "a.svs is not found" in server.json("slide")["notes"][0]
        assert "has not finished" in server.json("slide", slide="b")["notes"][0]
        assert server.json("outlines") and server.picture("objects", -1)[..., 3].any()
        assert dict(server.json("object", x=first["x"], y=first["y"], reach=0)) == first


def test_a_changed_slide_is_not_shown_and_a_slide_that_ends_is(discs_yaml, tmp_path):
    slide = drawing.write_svs(tmp_path / "a.svs", drawing.discs())
    run(discs_yaml, slide, tmp_path / "out", "--write", "parquet")
    drawing.write_svs(slide, drawing.discs(600, 480))
    with viewing(tmp_path / "out") as server:
        assert "has changed since the run" in server.json("slide")["notes"][0]
        assert dict(server.json("object", x=690, y=450, reach=1))["id"] == "96"
        run(discs_yaml, slide, tmp_path / "out", "--overwrite")
        assert server.json("slide")["objects"] == 80 and server.json("slide")["has_image"]


@needs_chromium
@pytest.mark.heavy
@pytest.mark.parametrize("has_bounds", [pytest.param(False, marks=pytest.mark.repeat), True])
def test_outlines_lie_on_their_nuclei_and_clicks_and_drawings_hit_them(has_bounds, page, discs_yaml, tmp_path):
    write = drawing.write_leica if has_bounds else drawing.write_pyramid
    slide = write(tmp_path / "a.tif", drawing.discs(1440, 960))
    results = run(discs_yaml, slide, tmp_path / "out", "--set", "resolution=0.7um", "--set", "resampling=exact")
    rows = read_csv(results.file("objects.csv"))
    chosen = rows[200]
    x, y = float(chosen["x"]), float(chosen["y"])
    with viewing(results.folder) as server:
        page.goto(server.url)
        page.click("text=/^a$/")
        settle(page)
        page.add_style_tag(content=".leaflet-control { display: none }")

        def spots(layer, is_spot):
            for name in ("image", "objects"):
                page.get_by_label(name).set_checked(name == layer)
            settle(page)
            pixels = np.asarray(Image.open(io.BytesIO(page.locator(".pane").screenshot())))[..., :3].astype(int)
            labels, count = ndimage.label(ndimage.binary_fill_holes(is_spot(pixels)), np.ones((3, 3)))
            return np.array(ndimage.center_of_mass(labels > 0, labels, range(1, count + 1)))

        for zoom in range(-3, 4):
            look_at(page, x, y, zoom)
            nuclei = spots("image", lambda pixels: pixels[..., 1] < 108)
            outlines = spots("objects", lambda pixels: pixels[..., 1] > pixels[..., 0] + 150)
            margin = 12 * 2.0**zoom + 2
            whole = nuclei[((nuclei > margin) & (nuclei < np.array([640, 800]) - margin)).all(axis=1)]
            apart = np.linalg.norm(whole[:, None] - outlines, axis=2).min(axis=1)
            assert apart.max() < max(1, 0.4 * 2**zoom), zoom

        look_at(page, x, y, 0)
        click_at(page, x + 7, y)
        page.wait_for_selector("#row td")
        assert dict(line.split("\t") for line in page.inner_text("#row").strip().splitlines()) == chosen

        use(page, "Region")
        page.fill("#class", "Stroma")
        for dx, dy in [(-30, -30), (90, -30), (90, 30), (-30, 30), (-30, -30)]:
            click_at(page, x + dx, y + dy)
        saved(page, results.file("drawn/regions.geojson"), 1)
    within = read_csv(
        run(discs_yaml, slide, tmp_path / "roi", "--roi", results.file("drawn/regions.geojson")).file("objects.csv")
    )
    assert [(round(float(row["x"]) - x), row["region_class"]) for row in within] == [(0, "Stroma"), (60, "Stroma")]


@needs_chromium
@pytest.mark.heavy
def test_two_runs_move_together_and_names_stay_text(page, tmp_path):
    drawing.write_svs(tmp_path / "a.svs", drawing.tissue(700, 600, seed=1))
    ring = [[0, 0], [600, 0], [600, 500], [0, 0]]
    properties = {"name": MARKUP, "classification": {"name": MARKUP}}
    region = {"type": "Feature", "geometry": {"type": "Polygon", "coordinates": [ring]}, "properties": properties}
    (tmp_path / "r.geojson").write_text(json.dumps(region))
    (tmp_path / "m.csv").write_text(f"path,{MARKUP}\na.svs,{MARKUP}\n")
    (tmp_path / "p.yaml").write_text(drawing.TYPED_PIPELINE.replace("otherwise: long", f"otherwise: '{MARKUP}'"))
    run("p.yaml", "m.csv", "one", "--roi", "r.geojson", cwd=tmp_path)
    run("nuclei", "m.csv", "two", cwd=tmp_path)
    with viewing(tmp_path / "one", tmp_path / "two") as server:
        page.goto(server.url)
        page.wait_for_selector("#slides a")
        assert page.inner_text("#slides").count(MARKUP) == 4
        page.click("#slides a")
        settle(page)
        assert f"{MARKUP} (" in page.locator(".legend").first.inner_text()
        assert page.inner_text("#layers").split() == ["image", "objects", "tissue", "pen", "marks", "blur", "regions"]
        look_at(page, 300, 250, 1)
        assert page.evaluate("state.panes.map(({map}) => [map.getZoom(), map.getCenter().lng])") == [[1, 300]] * 2
        bar = page.locator(".leaflet-control-scale-line").first
        assert (bar.inner_text(), bar.bounding_box()["width"]) == ("20 µm", 80)
        page.locator(".pane").first.hover(position={"x": 199, "y": 320})
        page.wait_for_selector(".leaflet-tooltip")
        assert MARKUP in page.inner_text(".leaflet-tooltip")
        page.select_option("#column", "area_um2")
        page.wait_for_selector(".legend .ramp")
        assert page.locator("img[src=x]").count() == 0


@needs_chromium
@pytest.mark.heavy
def test_a_channel_is_shown_in_the_colour_and_range_that_are_chosen(page, tmp_path):
    channels, labels = fluorescence.cells()
    slide = fluorescence.write_ome_tiff(tmp_path / "a.tif", channels, ["CD3", "DAPI", MARKUP])
    run("cells-fluorescence", slide, tmp_path / "out")
    with viewing(tmp_path / "out") as server:
        picture = server.picture("image", 0, show=json.dumps({"DAPI": "red 0 10000"}))
        assert picture[30, 30, 0] > 200 and picture[30, 30, 2] < 40 and picture[50, 50].max() < 40
        page.goto(server.url + "#a")
        settle(page)
        assert MARKUP in page.locator("#channels").inner_text()
        with page.expect_request(lambda request: "show=" in request.url and "CD3" not in request.url):
            page.locator("#channels input[type=checkbox]").first.uncheck()


@needs_chromium
@pytest.mark.heavy
def test_a_region_is_shown_again_and_can_be_changed_and_undone(page, discs_yaml, tmp_path):
    results = run(discs_yaml, drawing.write_svs(tmp_path / "a.svs", drawing.discs()), tmp_path / "out")
    save_features(results.file("drawn-1.geojson"), [feature(box(500, 300, 600, 400), "older")])
    file = results.file("drawn/regions.geojson")

    def bounds():
        return pytest.approx(shape(saved(page, file, 1)[0]["geometry"]).bounds, abs=1.5)

    with viewing(results.folder) as server:
        page.goto(server.url + "#a")
        look_at(page, 360, 240, 0)
        use(page, "Region")
        drag(page, (100, 100), (300, 100), (300, 200), (100, 200))
        assert bounds() == (100, 100, 300, 200)
        page.reload()
        look_at(page, 360, 240, 0)
        assert page.locator(".leaflet-tooltip").all_inner_texts() == ["older", "region 1"]
        use(page, "Select")
        click_at(page, 130, 130)
        drag_handle(page, (200, 150), (220, 190))
        assert bounds() == (120, 140, 320, 240)
        drag_handle(page, (320, 240), (350, 300))
        assert bounds() == (120, 140, 350, 300)
        page.fill("#selected-name", MARKUP)
        page.press("#selected-name", "Tab")
        assert saved(page, file, 1)[0]["properties"]["name"] == MARKUP
        page.click("#remove")
        saved(page, file, 0)
        for _ in range(3):
            page.click("#undo")
        assert bounds() == (120, 140, 320, 240)

        page.route("**/regions?*", lambda route: route.fulfill(status=500, body="the disk is full"))
        page.click("#undo")
        page.wait_for_selector("text=Not saved: the disk is full")
        page.unroute("**/regions?*")
        page.click("#save-again")
        assert bounds() == (100, 100, 300, 200)


@needs_chromium
@pytest.mark.heavy
def test_from_the_viewer_to_a_corrected_table_by_patient(page, tmp_path):
    drawing.write_svs(tmp_path / "a.svs", drawing.discs())
    drawing.write_svs(tmp_path / "b.svs", drawing.discs())
    (tmp_path / "m.csv").write_text("path,patient\na.svs,P1\nb.svs,P2\n")
    (tmp_path / "p.yaml").write_text(drawing.TYPED_PIPELINE)
    out = run("p.yaml", "m.csv", tmp_path / "out", cwd=tmp_path).folder
    cells = table_in(out / "a")
    with viewing(out) as server:
        page.goto(server.url + "#b")
        settle(page)
        page.fill("#reason", "torn")
        page.press("#reason", "Tab")
        page.click("#previous")
        page.wait_for_selector("#name:text-is('a')")
        look_at(page, 360, 240, 0)
        use(page, "Leave out")
        drag(page, (2, 2), (120, 2), (120, 120), (2, 120))
        use(page, "Delete cell")
        click_at(page, cells.x[30] + 3, cells.y[30])
        saved(page, out / "a/drawn/corrections.geojson", 2)

        use(page, "Teach cells")
        for count, (row, name) in enumerate([(40, MARKUP), (41, MARKUP), (52, "other"), (53, "other")], start=1):
            page.fill("#class", name)
            click_at(page, cells.x[row], cells.y[row])
            saved(page, out / "a/drawn/marks.geojson", count)
        page.wait_for_selector(".legend >> text=Taught")
        page.click("#open-gallery")
        page.keyboard.press("1")
        page.locator("#gallery figure").first.click()
        page.wait_for_selector("#gallery figcaption b")
        page.click("#close-gallery")

        use(page, "Look")
        page.select_option("#column", "area_um2")
        page.locator("#cut").evaluate("(cut) => { cut.value = cut.max; cut.oninput(); }")
        assert "phenotype.rules" in page.inner_text("#cut-commands code")

        page.click("text=All slides")
        page.check("#with-marks")
        page.click("#apply")
        page.wait_for_selector("#table td")
        names, *rows = (line.split("\t") for line in page.inner_text("#table").strip().splitlines())
    first, second = (dict(zip(names, row)) for row in rows)
    assert (first["patient"], int(first["objects"]), second["excluded_slides"]) == ("P1", len(cells) - 5, "b")
    assert f"share_{MARKUP}" in names and (tmp_path / "out-classified/a/objects.csv").exists()


def test_the_browser_gets_the_token_from_a_private_page(cohort, tmp_path, monkeypatch):
    opener = tmp_path / "xdg-open"
    opener.write_text(f'#!/bin/sh\necho "$@" > {tmp_path}/words.new; mv {tmp_path}/words.new {tmp_path}/words\n')
    opener.chmod(0o755)
    monkeypatch.setitem(ENVIRONMENT, "PATH", f"{tmp_path}:{ENVIRONMENT['PATH']}")
    monkeypatch.setitem(ENVIRONMENT, "DISPLAY", ":99")
    monkeypatch.delitem(ENVIRONMENT, "SSH_CONNECTION", raising=False)
    process = start("view", cohort)
    try:
        server = Server(process.stdout.readline().strip())
        wait_until((tmp_path / "words").exists)
        page = Path((tmp_path / "words").read_text().strip())
        assert server.token not in str(page)
        assert server.url in page.read_text()
        assert page.parent.stat().st_mode & 0o077 == 0
    finally:
        process.send_signal(signal.SIGINT)
        finish(process)
    assert not page.exists()


@needs_chromium
@pytest.mark.heavy
def test_a_further_set_has_a_layer_and_its_rows(page, tmp_path):
    from test_sets import CELLS, GLAND, GLANDS, write_pipeline

    pixels = drawing.field(1200, 720)
    drawing.add_disc(pixels, 600, 360, 200, GLAND)
    drawing.add_disc(pixels, 100, 100, 9, drawing.NUCLEUS)
    pipeline = write_pipeline(tmp_path, CELLS + GLANDS, "[cells, glands]")
    results = run(pipeline, drawing.write_pyramid(tmp_path / "a.tif", pixels), tmp_path / "out")
    with viewing(results.folder) as server:
        page.goto(server.url + "#a")
        page.get_by_label("image").uncheck()
        look_at(page, 600, 360, -1)
        shown = np.asarray(Image.open(io.BytesIO(page.locator(".pane").screenshot())))[..., :3].astype(int)
        ring = ndimage.binary_fill_holes(shown[..., 1] > shown[..., 0] + 150)
        assert ring.sum() == pytest.approx(np.pi * 100**2, rel=0.05)
        click_at(page, 700, 400)
        page.wait_for_selector("#row td")
        row = dict(line.split("\t") for line in page.inner_text("#row").strip().splitlines())
    assert [row] == read_csv(results.file("objects.glands.csv"))
