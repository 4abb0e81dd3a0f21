"""`slidemill register` aligns serial sections, and a run carries its maps on."""

import json

import cv2
import drawing
import numpy as np
import pandas as pd
import pytest
from program import needs_chromium, read_csv, run, slidemill
from scipy import interpolate
from shapely.geometry import Point, Polygon, shape
from studies import feature, save_features, summarize, table_in
from viewing import click_at, saved, use, viewing

MPP = 4
TUMOUR = Polygon([(130, 120), (330, 140), (300, 300), (150, 280)])


def block(seed):
    """A blob of tissue with structure at several scales, from 0 to 1."""
    random = np.random.default_rng(seed)
    noise = sum(
        cv2.resize(random.normal(size=(side, side)), (480, 420), interpolation=cv2.INTER_CUBIC) for side in (12, 30, 90)
    )
    y, x = np.indices(noise.shape)
    return np.clip(0.5 + 0.2 * noise, 0.1, 1) * (np.hypot((x - 240) / 200, (y - 210) / 170) < 1)


def on_reference(places):
    """Where the places of the bent, turned and flipped section lie, which has pixels of 5 um."""
    z = (places[..., 0] - 220 - 1j * (places[..., 1] - 220)) * np.exp(0.9j) * 5 / MPP + 240 + 210j
    return np.stack([z.real + 5 * np.sin(z.imag / 70), z.imag + 5 * np.cos(z.real / 80)], -1)


def cut_sections(folder):
    density = block(1)
    places = on_reference(np.dstack(np.meshgrid(np.arange(440), np.arange(440))) + 0.5) - 0.5
    bent = cv2.remap(density.astype(np.float32), places.astype(np.float32), None, cv2.INTER_LINEAR)
    drawing.save(folder / "he.png", drawing.light(density[..., None] * (0.3, 0.8, 0.4)))
    drawing.save(folder / "ihc.png", drawing.light(bent[..., None] ** 2 * drawing.HEMATOXYLIN))
    drawing.save(folder / "other.png", drawing.light(block(2)[..., None] * drawing.HEMATOXYLIN))
    drawing.save(folder / "glass.png", drawing.field(400, 400, drawing.GLASS))
    save_features(folder / "tumour.geojson", [feature(TUMOUR, "front", "Tumor")])


def to_section(file, points):
    map = json.loads(file.read_text())
    axes = [map["origin"][i] + map["spacing"][i] * np.arange(map[count]) for i, count in ((1, "rows"), (0, "columns"))]
    places = np.reshape(map["places"], (map["rows"], map["columns"], 2))
    return interpolate.interpn(axes, places, points[:, ::-1], bounds_error=False, fill_value=None)


@pytest.fixture(scope="module")
def aligned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sections")
    cut_sections(folder)
    rows = ["he.png,4,B1,HE,tumour.geojson", "ihc.png,5,b1,CD8,", "other.png,4,B1,CD3,", "glass.png,4,B1,CD4,"]
    (folder / "m.csv").write_text("\n".join(["path,mpp,block,marker,roi", *rows]))
    slidemill("register", folder / "m.csv", "-o", folder / "aligned", expect=1)
    return folder / "aligned"


@pytest.mark.heavy
def test_a_bent_section_is_aligned_and_others_fail_with_a_reason(aligned):
    table = pd.read_csv(aligned / "registration.csv", index_col="id")
    assert table.status.tolist() == ["ok", "ok", "failed", "failed"] and table.error_um["ihc"] < 15
    assert "matches the reference's in no position" in table.message["other"] and "no tissue" in table.message["glass"]
    points = np.array(TUMOUR.exterior.coords)
    assert np.abs(on_reference(to_section(aligned / "ihc.transform.json", points)) - points).max() < 1.5
    (carried,) = json.loads((aligned / "ihc.geojson").read_text())["features"]
    back = Polygon(on_reference(np.array(shape(carried["geometry"]).exterior.coords)))
    assert back.symmetric_difference(TUMOUR).area < 0.015 * TUMOUR.area
    assert (carried["properties"]["name"], carried["properties"]["classification"]["name"]) == ("front", "Tumor")


@pytest.mark.heavy
def test_the_manifest_runs_as_it_is_and_cells_meet(aligned, tmp_path):
    (tmp_path / "p.yaml").write_text(drawing.DISCS_PIPELINE.replace("resolution: 0.5um", "max_object_size: 400"))
    results = run(tmp_path / "p.yaml", aligned / "manifest.csv", tmp_path / "out", expect=1)
    assert [row["status"] for row in results.rows] == ["ok", "ok", "failed", "failed"]
    own, other = table_in(results.folder / "he"), table_in(results.folder / "ihc")
    assert np.allclose(own[["x_reference", "y_reference"]], own[["x", "y"]], atol=1e-3) and len(other) > 20
    found = other[["x_reference", "y_reference"]].to_numpy()
    assert np.abs(found - on_reference(other[["x", "y"]].to_numpy())).max() < 2
    assert np.allclose(to_section(aligned / "ihc.transform.json", found), other[["x", "y"]], atol=0.01)
    table = (
        summarize(results.folder, "--by", "region_class", "--across", "marker").set_index("region_class").loc["Tumor"]
    )
    assert table["CD8.tissue_area_mm2"] == pytest.approx(table["HE.tissue_area_mm2"], 0.06)


@pytest.mark.heavy
def test_a_stopped_command_goes_on_with_the_same_map_on_any_threads(aligned, tmp_path):
    (aligned.parent / "two.csv").write_text("path,mpp,block\nhe.png,4,1\nihc.png,5,1\n")
    slidemill("register", aligned.parent / "two.csv", "-o", tmp_path, "--threads", 1)
    file = tmp_path / "ihc.transform.json"
    assert file.read_bytes() == (aligned / file.name).read_bytes()
    made = file.stat().st_mtime_ns
    (tmp_path / "registration.csv").unlink()
    slidemill("register", aligned.parent / "two.csv", "-o", tmp_path)
    assert file.stat().st_mtime_ns == made and read_csv(tmp_path / "registration.csv")[1]["status"] == "ok"


def test_mistakes_in_the_manifest_and_the_users_files_stop_it(tmp_path):
    (tmp_path / "manifest.csv").write_text("path\na.png\n")
    assert (
        "needs the column block"
        in slidemill("register", tmp_path / "manifest.csv", "-o", tmp_path / "out", expect=2).stderr
    )
    (tmp_path / "manifest.csv").write_text("path,block\na.png,1\n")
    assert "is an input" in slidemill("register", tmp_path / "manifest.csv", "-o", tmp_path, expect=2).stderr


@needs_chromium
@pytest.mark.heavy
def test_clicked_landmarks_mend_a_failed_map_and_the_sections_then_move_together(page, tmp_path):
    cut_sections(tmp_path)
    (tmp_path / "m.csv").write_text("path,mpp,block\nhe.png,4,1\nother.png,4,1\n")
    arguments = ("register", tmp_path / "m.csv", "-o", tmp_path / "out")
    slidemill(*arguments, expect=1)
    with viewing(tmp_path / "out") as server:
        page.goto(server.url + "#other")
        use(page, "Landmarks")
        for count, (x, y) in enumerate([(100, 100), (380, 120), (360, 330), (120, 300)], start=1):
            click_at(page, x, y)
            click_at(page, 480 - x, y + 20, pane=1)
            saved(page, tmp_path / "out/other/drawn/landmarks.geojson", count)
        assert "rests on the 4 pairs of landmarks alone" in slidemill(*arguments).stderr
        page.reload()
        page.wait_for_selector("#tools button")
        for pane, place, wanted in [(0, [200, 150], [280, 170]), (1, [100, 320], [380, 300])]:
            page.evaluate(f"void state.panes[{pane}].map.setView(toMap({place}), 1, {{animate: false}})")
            centre = page.evaluate(f"state.panes[{1 - pane}].map.getCenter()")
            assert [centre["lng"], centre["lat"]] == pytest.approx(wanted, abs=3)
    save_features(
        tmp_path / "out/other/drawn/landmarks.geojson",
        [feature(Point(i * i, 9 * i), class_name=str(i)) for i in range(1, 5)],
    )
    assert (
        "do not agree" in slidemill(*arguments, expect=1).stderr
        and not (tmp_path / "out/other.transform.json").exists()
    )


@pytest.mark.heavy
def test_real_sections_in_two_stains(shared, tmp_path):
    serial = shared / "data/labelled/serial"
    rows = [f"{stain},{serial}/images/lung-lesion-3_{stain}.jpg,3.48,1" for stain in ("He", "CD31", "Ki67")]
    (tmp_path / "m.csv").write_text("\n".join(["id,path,mpp,block", *rows]))
    slidemill("register", tmp_path / "m.csv", "-o", tmp_path / "out")

    def landmarks(stain):
        return pd.read_csv(serial / f"points/lung-lesion-3_{stain}.csv").sort_values("class")[["x", "y"]].to_numpy()

    fixed = np.column_stack([landmarks("He"), np.ones(len(landmarks("He")))])
    for stain in ("CD31", "Ki67"):
        by_affine = fixed @ np.linalg.lstsq(fixed, landmarks(stain), rcond=None)[0]
        by_map = to_section(tmp_path / f"out/{stain}.transform.json", landmarks("He"))
        errors = [np.median(np.linalg.norm(places - landmarks(stain), axis=1)) for places in (by_map, by_affine)]
        assert errors[0] < errors[1]
