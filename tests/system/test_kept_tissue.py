"""A second preview of a slide takes its tissue from the cache."""

import drawing
import pytest
from program import ENVIRONMENT, run, slidemill


@pytest.mark.heavy
def test_the_cache_serves_only_the_same_slide_and_settings(discs_yaml, tmp_path, monkeypatch):
    monkeypatch.setitem(ENVIRONMENT, "XDG_CACHE_HOME", str(tmp_path / "cache"))
    pixels = drawing.field(4200, 4100, drawing.GLASS)
    pixels[:480, :720] = drawing.discs()
    slide = drawing.write_svs(tmp_path / "a.svs", pixels)

    def preview(*flags):
        slidemill("preview", discs_yaml, slide, "--region", "0,0,1400,480", "-o", tmp_path / "look", *flags)
        return (tmp_path / "look/objects.csv").read_text()

    def kept():
        return {path: path.stat().st_mtime_ns for path in (tmp_path / "cache/slidemill/tissue").glob("*")}

    run(discs_yaml, slide, tmp_path / "out")
    assert not kept()
    first, files = preview(), kept()
    assert first.count("\n") == 97 and len(files) == 1
    assert preview("--set", "dark.below=129") == first and kept() == files
    next(iter(files)).write_text("damaged")
    assert preview() == first and kept() != files
    assert preview("--set", "exclude_marks=false") == first and len(kept()) == 2
    pixels[:480, 720:1440] = drawing.discs()
    drawing.write_svs(slide, pixels)
    assert preview().count("\n") > 180
