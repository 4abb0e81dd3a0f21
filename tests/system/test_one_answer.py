"""The data files are the same bytes however the work is cut up."""

import drawing
import pytest
from program import EVERYTHING, mpirun, run

# Tile size, threads and ranks, where 0 ranks means no launcher.
LAYOUTS = [(300, 2, 0), (512, 1, 0), (777, 2, 2), (300, 1, 3), (512, 2, 5), (4096, 2, 0), (4096, 1, 2)]


def assert_one_answer(pipeline, slide, folder, *flags):
    whole = run(pipeline, slide, folder / "whole", *flags, "--threads", 1)
    assert whole.data()
    for tile_size, threads, ranks in LAYOUTS:
        out = folder / f"{tile_size}-{threads}-{ranks}"
        cut = run(pipeline, slide, out, *flags, "--tile-size", tile_size, "--threads", threads, launcher=mpirun(ranks))
        assert cut.data() == whole.data(), out.name
        assert len(cut.record["ranks"]) == max(ranks, 1)
    return whole


@pytest.mark.parametrize("pipeline", ["classic", "basic"])
def test_drawn_tissue(pipeline, tissue_slide, tmp_path):
    assert int(assert_one_answer(pipeline, tissue_slide, tmp_path, *EVERYTHING).row["objects"]) > 1000


@pytest.mark.parametrize("pipeline", ["classic", "basic"])
@pytest.mark.heavy
def test_a_real_slide(pipeline, shared, tmp_path):
    slide = shared / "data/slides/CMU-1-Small-Region.svs"
    assert int(assert_one_answer(pipeline, slide, tmp_path, *EVERYTHING).row["objects"]) > 1000


@pytest.mark.heavy
def test_a_slide_wide_threshold_and_a_reduction_by_three(tmp_path):
    pixels = drawing.tissue(1100, 800, seed=2).repeat(3, 0).repeat(3, 1)[:-1, :-2]
    slide = drawing.write_svs(tmp_path / "fine.svs", pixels, "MPP = 0.17")
    whole = assert_one_answer("basic", slide, tmp_path, *EVERYTHING, "--set", "dark.below=otsu")
    assert int(whole.row["objects"]) > 500


def test_an_image(tissue_slide, tmp_path):
    assert list(assert_one_answer("sharpen", tissue_slide, tmp_path, "--set", "sharp.size=9").data()) == [
        "tissue/image.tif"
    ]


def test_instruction_sets(tissue_slide, tmp_path):
    best = run("classic", tissue_slide, tmp_path / "best", *EVERYTHING)
    message = run("classic", tissue_slide, tmp_path / "x", "--instruction-set", "?", expect=2).log
    for name in message.strip().split("choose from ")[1].split(", "):
        held = run("classic", tissue_slide, tmp_path / name, *EVERYTHING, "--instruction-set", name)
        assert held.record["ranks"][0]["instruction_set"] == name
        assert held.data() == best.data()
