"""Work on connected regions gives one answer, however far a clump reaches beyond a tile."""

import json

import cv2
import drawing
import numpy as np
import pytest
import tifffile
from program import EVERYTHING, mpirun, read_csv, run, stop_and_resume
from scipy import ndimage

SNAKES = """\
tissue: all
max_object_size: 24px
stages:
  - steps:
      - {op: grayscale, in: slide, out: gray}
      - {op: threshold, below: 128, out: dark}
      - {op: threshold, in: gray, below: 40, out: black}
      - {op: reconstruct, in: [black, dark], out: marked}
      - {op: area_threshold, in: dark, max: 1500px2, out: small}
      - {op: xor, in: [marked, small], out: mixed}
      - {op: fill_holes}
      - {op: open, radius: 2px, out: mask}
      - {op: distance_transform, out: distance}
      - {op: h_maxima, h: 1px}
      - {op: label, out: markers}
      - {op: watershed, in: [distance, markers, mask], out: beads}
      - {op: shape_features, in: beads}
      - {op: ring, in: beads, width: 3px, out: ring}
      - {op: pixel_stats, in: [ring, distance]}
      - {op: classify, in: [beads, gray], positive: 70}
outputs: {objects: beads, stained: mixed%s}
"""


def chains(width, height, seed):
    """Beads on threads that wander for hundreds of pixels. One bead in sixty is black."""
    random = np.random.default_rng(seed)
    pixels = drawing.field(width, height)
    for _ in range(width * height // 9000):
        at, angle = random.uniform(0, [width, height]), random.uniform(0, 7)
        for _ in range(random.integers(1, 30)):
            angle += random.normal(0, 0.3)
            before, at = at, at + 13 * np.array([np.cos(angle), np.sin(angle)])
            cv2.line(pixels, before.astype(int), at.astype(int), drawing.NUCLEUS)
            cv2.circle(pixels, at.astype(int), 5, (0, 0, 0) if random.random() < 1 / 60 else drawing.NUCLEUS, -1)
    return pixels


def figures(results):
    summary = json.loads(results.file("summary.json").read_text())
    return {key: summary[key] for key in ("objects", "oversize_area_um2", "features", "steps", "message")}


@pytest.mark.parametrize("size", [(900, 700), (4700, 150), (150, 4700)], ids=["one block", "two across", "two down"])
def test_every_tiling_gives_the_same(size, tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", chains(*size, seed=1))
    (tmp_path / "p.yaml").write_text(SNAKES % "")
    arguments = (tmp_path / "p.yaml", tmp_path / "a.tif")
    whole = run(*arguments, tmp_path / "whole", "--mpp", 0.5, *EVERYTHING)
    assert int(whole.row["objects"]) > 200 and "clump" not in whole.row["message"]
    for tile_size, ranks in [(100, 0), (333, 2), (8192, 0)]:
        flags = ("--mpp", 0.5, *EVERYTHING, "--tile-size", tile_size)
        cut = run(*arguments, tmp_path / str(tile_size), *flags, launcher=mpirun(ranks))
        assert cut.data() == whole.data() and figures(cut) == figures(whole), tile_size


def test_a_stopped_job_resumes_with_the_same_clumps(tmp_path):
    tifffile.imwrite(tmp_path / "a.tif", chains(4700, 300, seed=3), tile=(64, 64))
    (tmp_path / "p.yaml").write_text(SNAKES % "")
    arguments, flags = (tmp_path / "p.yaml", tmp_path / "a.tif"), ("--mpp", 0.5, *EVERYTHING)
    whole = run(*arguments, tmp_path / "whole", *flags)
    resumed = stop_and_resume(*arguments, tmp_path / "resumed", *flags, "--tile-size", 48)
    assert resumed.data() == whole.data() and figures(resumed) == figures(whole)


def test_within_a_block_the_answer_is_that_of_the_whole_image(tmp_path):
    pixels = chains(1100, 800, seed=2)
    tifffile.imwrite(tmp_path / "a.tif", pixels)
    (tmp_path / "p.yaml").write_text(SNAKES % ", image: mixed")
    cut = run(tmp_path / "p.yaml", tmp_path / "a.tif", tmp_path / "out", "--mpp", 0.5, "--tile-size", 256)
    labels, _ = ndimage.label(pixels[..., 0] < 128, np.ones((3, 3)))
    is_marked, is_small = np.isin(labels, labels[pixels[..., 0] == 0]), np.bincount(labels.ravel())[labels] <= 1500
    expected = (is_marked ^ is_small) & (labels > 0)
    assert np.array_equal(tifffile.imread(cut.file("image.tif"), key=0)[..., 0] > 0, expected)
    assert float(cut.row["stained_share"]) == pytest.approx(expected.mean(), 1e-5)


@pytest.mark.heavy
def test_sheets_of_real_tissue(shared, tmp_path):
    fields = sorted((shared / "data/nuclei").glob("*.jpg"))[:12]
    (tmp_path / "m.csv").write_text("path\n" + "".join(f"{field}\n" for field in fields))
    flags = ("--mpp", 0.25, "--set", "dark.below=130", "--set", "max_object_size=24um", "--tile-size")
    whole, cut = (run("basic", tmp_path / "m.csv", tmp_path / str(size), *flags, size) for size in (4096, 200))
    assert whole.data() == cut.data() and read_csv(whole.folder / "slides.csv") == read_csv(cut.folder / "slides.csv")
