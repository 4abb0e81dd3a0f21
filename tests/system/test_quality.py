"""The survey's verdicts on stain, focus and ink."""

import json

import cv2
import drawing
import numpy as np
import pandas as pd
import pytest
from PIL import Image
from program import read_csv, run, slidemill
from scipy import ndimage

SURVEY_ALONE = "stages: [{steps: [{op: grayscale}, {op: threshold, below: 1}, {op: label, out: none}]}]\n"


@pytest.fixture(scope="module")
def survey_yaml(tmp_path_factory):
    path = tmp_path_factory.mktemp("pipeline") / "survey.yaml"
    path.write_text(SURVEY_ALONE + "outputs: {objects: none}")
    return path


def blurred_from(pixels, column, mpp):
    soft = cv2.GaussianBlur(pixels, (0, 0), 1.5 / mpp)
    return np.hstack([pixels[:, :column], soft[:, column:]])


def mask_of(results, name, size):
    stored = json.loads(results.file("layout.json").read_text())[name]
    cells = np.zeros((stored["rows"], stored["columns"]), bool)
    for y, x0, x1 in np.reshape(stored["runs"], (-1, 3)):
        cells[y, x0:x1] = True
    rows, columns = (np.arange(side) + 0.5 for side in size)
    return cells[np.ix_((rows / stored["cell_height"]).astype(int), (columns / stored["cell_width"]).astype(int))]


def test_blur_is_reported_and_can_be_left_out(discs_yaml, tmp_path):
    slide = drawing.write_svs(tmp_path / "a.svs", blurred_from(drawing.tissue(1200, 900, seed=2), 720, 0.5))
    found = run(discs_yaml, slide, tmp_path / "all")
    assert abs(float(found.row["blurred_share"]) - 0.4) < 0.05 and "exclude_blur=true" in found.row["message"]
    assert "% blurred" in (tmp_path / "all/report.html").read_text()
    sharp = run(discs_yaml, slide, tmp_path / "sharp", "--set", "exclude_blur=true")
    assert abs(float(sharp.row["tissue_area_mm2"]) / float(found.row["tissue_area_mm2"]) - 0.6) < 0.05
    every, kept = (pd.read_csv(one.file("objects.csv")) for one in (found, sharp))
    assert kept.x.max() < 760 and list(kept.x[kept.x < 690]) == list(every.x[every.x < 690])
    assert (
        run(discs_yaml, slide, tmp_path / "tiled", "--set", "exclude_blur=true", "--tile-size", 300).data()
        == sharp.data()
    )


def test_another_stain_gets_a_warning_and_a_manifest_keeps_its_own_column(tissue_slide, tmp_path):
    (tmp_path / "m.csv").write_text(f"path,stain\n{tissue_slide},Ki-67\n")
    found = run("ihc", tmp_path / "m.csv", tmp_path / "out")
    assert "the stain looks like H&E, but the pipeline is made for H-DAB; use cells" in found.row["message"]
    assert list(found.row.items())[-2:] == [("slidemill_stain", "he"), ("blurred_share", "0")]
    assert slidemill("summarize", tmp_path / "out", "--by", "stain").stdout.splitlines()[1].startswith("Ki-67,")


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("folder", "stain"),
    [("nuclei", "he"), ("labelled/nuinsseg", "he"), ("labelled/bcdata", "hdab"), ("labelled/bsst265", "fluorescence")],
)
def test_real_fields(folder, stain, shared, survey_yaml, tmp_path):
    fields = pd.read_csv(shared / "data" / folder / "manifest.csv")
    fields = fields.iloc[:: len(fields) // 13].assign(path=lambda table: f"{shared}/data/{folder}/" + table.path)
    fields[["path", "mpp"]].to_csv(tmp_path / "sharp.csv", index=False)
    rows = pd.DataFrame(run(survey_yaml, tmp_path / "sharp.csv", tmp_path / "sharp").rows)
    assert (rows.stain == stain).mean() >= 0.9
    if stain == "fluorescence":
        return
    assert rows.blurred_share.astype(float).max() < 0.1
    path, mpp = fields.iloc[0][["path", "mpp"]]
    pixels = np.asarray(Image.open(path))
    half = drawing.save(tmp_path / "half.png", blurred_from(pixels, pixels.shape[1] // 2, mpp))
    assert abs(float(run(survey_yaml, half, tmp_path / "half", "--mpp", mpp).row["blurred_share"]) - 0.5) < 0.1


@pytest.mark.parametrize("color", ["green", "red"])
def test_real_ink_is_left_out_and_tissue_kept(color, shared, survey_yaml, tmp_path):
    path = shared / f"data/pen-marks/histoqc_{color}.jpg"
    ink = np.asarray(Image.open(path.with_suffix(".ink.png"))) > 0
    marks = mask_of(run(survey_yaml, path, tmp_path, "--mpp", 16), "marks", ink.shape)
    red, green, blue = np.asarray(Image.open(path)).astype(int).transpose(2, 0, 1)
    tissue = (red > green + 12) & (blue > green) & ~ndimage.binary_dilation(ink, iterations=2)
    assert marks[ink].mean() >= 0.9 and marks[tissue].mean() <= 0.03


def test_blood_beside_blue_ink_stays_tissue(shared, survey_yaml, tmp_path):
    path = shared / "data/pen-marks/mskcc_00001.jpg"
    red, green, blue = np.asarray(Image.open(path)).astype(int).transpose(2, 0, 1)
    marks = mask_of(run(survey_yaml, path, tmp_path, "--mpp", 16), "marks", red.shape)
    blood = (red > 170) & (red > green + 80) & (red > blue + 55)
    assert blood.sum() > 500 and marks[blood].mean() < 0.01 and marks[(blue > red + 80)].mean() > 0.95


@pytest.mark.parametrize("color", [(225, 110, 175), (190, 70, 95), (120, 75, 40), (130, 145, 200)])
def test_a_needle_core_of_eosin_blood_dab_or_hematoxylin_is_no_stroke(color, survey_yaml, tmp_path):
    pixels = drawing.field(600, 200, drawing.GLASS)
    pixels[80:120, 40:560] = color
    rows = read_csv(
        run(survey_yaml, drawing.save(tmp_path / "a.png", pixels), tmp_path / "out", "--mpp", 16).folder / "slides.csv"
    )
    assert float(rows[0]["marks_area_mm2"]) == 0
