"""cells-membrane, on membranes of known completeness."""

import cv2
import drawing
import numpy as np
import pandas as pd
import pytest
import tifffile
from PIL import Image
from program import EVERYTHING, run, slidemill, stop_and_resume
from scipy import ndimage
from skimage.segmentation import expand_labels, find_boundaries
from studies import table_in
from viewing import viewing

FLAGS = ("--mpp", 0.5, "--set", "tissue=all", *EVERYTHING)
CUT_OFFS = ("--set", "grade.weak=0.2", "--set", "grade.moderate=0.3", "--set", "grade.strong=0.6")


def with_membranes(pixels, labels, table, shares, densities, seed):
    """A cell reaches 3.5 um beyond its nucleus, or half-way to the next. An arc of its border gets DAB, and a blur.

    It also gives the share of each border that is stained. Where two cells meet, the stain of either counts for both.
    """
    cells = expand_labels(labels, 7)
    rows, columns = np.nonzero(find_boundaries(cells, 2, "inner"))
    index = cells[rows, columns].astype(int) - 1
    turns = np.arctan2(rows + 0.5 - table.y.values[index], columns + 0.5 - table.x.values[index]) / (2 * np.pi)
    starts = np.random.default_rng(seed).random(len(table))
    dab = np.zeros(labels.shape)
    dab[rows, columns] = densities[index] * ((turns - starts[index]) % 1 < shares[index])
    is_stained = dab[rows, columns] > 0
    for down, across in [(0, 1), (0, -1), (1, 0), (-1, 0)]:
        beside = ((rows + down).clip(0, len(dab) - 1), (columns + across).clip(0, dab.shape[1] - 1))
        is_stained |= (dab[beside] > 0) & (cells[beside] != index + 1)
    painted = pixels * 10 ** -(ndimage.gaussian_filter(dab, 0.5)[..., None] * drawing.DAB / 0.79)
    return painted.round().astype(np.uint8), np.bincount(index, is_stained) / np.bincount(index)


def test_grades_and_completeness_of_drawn_cells(tmp_path):
    is_nucleus = drawing.discs(720, 300)[..., 0] < 110
    labels, count = ndimage.label(is_nucleus)
    centres = pd.DataFrame(
        np.add(ndimage.center_of_mass(is_nucleus, labels, range(1, count + 1)), 0.5), columns=["y", "x"]
    )
    kinds = [
        (0, 0, "negative"),
        (1, 0.1, "negative"),
        (0.5, 0.8, "1+"),
        (1, 0.24, "1+"),
        (1, 0.42, "2+"),
        (1, 0.9, "3+"),
    ] * 10
    shares, densities, grades = map(np.array, zip(*kinds))
    pixels = drawing.light(np.where(is_nucleus, 0.9, 0.05)[..., None] * drawing.HEMATOXYLIN)
    slide = drawing.save(tmp_path / "a.png", with_membranes(pixels, labels, centres, shares, densities, 1)[0])
    tifffile.imwrite(tmp_path / "labels.tif", labels.astype(np.uint16))
    steps = (
        "[{op: color_deconvolution, in: slide, stains: hdab, stain: dab, out: dab}, "
        "{op: membrane, in: [labels, dab], weak: 0.2, moderate: 0.3, strong: 0.6, partial: 0.2, complete: 0.8}]"
    )
    (tmp_path / "p.yaml").write_text(f"tissue: all\nstages: [steps: {steps}]\noutputs: {{objects: labels}}")
    results = run(tmp_path / "p.yaml", slide, tmp_path / "out", "--labels", tmp_path / "labels.tif", "--tile-size", 100)
    table = pd.read_csv(results.file("objects.csv"))
    assert table.membrane_class.tolist() == grades.tolist() and float(results.row["h_score"]) == pytest.approx(
        700 / 6, 1e-5
    )
    assert np.allclose(table.membrane_completeness, shares * (densities > 0.2), atol=0.07)
    assert np.allclose(table.membrane_dab_mean, shares * densities, atol=0.05, rtol=0.2)


def without_dab(pixels):
    """Nuclei that are brown in Ki-67 become blue, as they would be beside a membrane's marker."""
    density = -np.log10(pixels.clip(1) / 255)
    dab = (density @ np.linalg.pinv([drawing.HEMATOXYLIN, drawing.DAB]))[..., 1:]
    excess = (dab - np.median(dab)).clip(0)
    return drawing.light((density + excess * (0.5 * drawing.HEMATOXYLIN - drawing.DAB)).clip(0))


def measure_on_tissue(pixels, folder, seed):
    """Gives the cells that are found again, with their true `share`, and the results."""
    before = run("cells-ihc", drawing.save(folder / "plain.png", pixels), folder / "plain", *FLAGS)
    labels, table = tifffile.imread(before.file("labels.tif"), key=0), pd.read_csv(before.file("objects.csv"))
    arcs = np.random.default_rng(seed).integers(0, 11, len(table)) / 10
    painted, shares = with_membranes(pixels, labels, table, arcs, np.full(len(table), 0.5), seed)
    cv2.imwrite(str(folder / "a.jpg"), painted[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, 90])
    after = run("cells-membrane", folder / "a.jpg", folder / "out", *FLAGS, *CUT_OFFS)
    found = pd.read_csv(after.file("objects.csv"))
    index = labels[found.y.astype(int), found.x.astype(int)].astype(int) - 1
    return found.assign(share=shares[index])[index >= 0], after


@pytest.mark.heavy
def test_membranes_over_real_tissue(shared, tmp_path):
    real = run(
        "convert",
        shared / "data/slides/OS-2-Ki67-vsi.ome.tif",
        tmp_path / "real",
        "--set",
        "resolution=0.5um",
        "--set",
        "resampling=exact",
    )
    cells, whole = measure_on_tissue(without_dab(tifffile.imread(real.file("image.tif"), key=0)), tmp_path, seed=1)
    errors = cells.membrane_completeness - cells.share
    assert (
        len(cells) > 1000
        and errors.abs().mean() < 0.1
        and errors.groupby(cells.share.round(1)).mean().abs().max() < 0.1
    )
    cut = stop_and_resume("cells-membrane", tmp_path / "a.jpg", tmp_path / "cut", *FLAGS, *CUT_OFFS, "--tile-size", 200)
    assert cut.data() == whole.data()
    assert (
        run("cells-ihc", tmp_path / "a.jpg", tmp_path / "ihc", *FLAGS).data()["a/labels.tif"]
        == whole.data()["a/labels.tif"]
    )


@pytest.mark.heavy
def test_the_scores_of_real_her2_fields_are_those_of_their_epithelial_cells(shared, tmp_path):
    errors = []
    for row in run("cells-membrane", shared / "data/labelled/her2/manifest.csv", tmp_path).rows:
        cells = table_in(tmp_path / row["id"]).query("cell_type == 'epithelial'").membrane_class.dropna()
        grades = cells.map({"negative": 0, "1+": 1, "2+": 2, "3+": 3})
        score = max(grade for grade in range(4) if (grades >= grade).mean() > 0.1)
        assert row["membrane_score"] == ["0", "1+", "2+", "3+"][score]
        assert float(row["membrane_share_1"]) == pytest.approx((grades == 1).mean(), 1e-5)
        errors.append(abs(score - int(row["score"][0])))
    assert errors.count(0) >= 9 and max(errors) == 1


@pytest.mark.heavy
def test_the_membrane_is_drawn_where_it_is_stained_and_few_cells_get_no_score(shared, tmp_path):
    pixels = np.asarray(
        Image.open(shared / "data/labelled/her2/images/ezeher_10_4.jpg").crop((200, 200, 456, 456)).resize((128, 128))
    )
    slide, dab = drawing.save(tmp_path / "a.png", pixels), 255 - pixels[..., 2].astype(int)
    slidemill("preview", "cells-membrane", slide, "--mpp", 0.5, "--region", "0,0,128,128", "-o", tmp_path / "look")
    in_preview = np.asarray(Image.open(next(tmp_path.glob("look/*-grade.png"))).convert("L")) > 127
    results = run(
        "cells-membrane",
        slide,
        tmp_path / "out",
        *FLAGS,
        "--roi",
        drawing.write_boxes(tmp_path / "r.geojson", {"a": (0, 0, 70, 70)}),
    )
    with viewing(results.folder) as server:
        in_viewer = server.picture("measured", z=0)[:128, :128, 3] > 0
    for line in (in_preview, in_viewer):
        assert line.sum() > 300 and dab[line].mean() > dab.mean() + 30
    assert results.row["membrane_score"] == "" and "membrane_score" in results.row["message"]
