import os
import shutil
import signal
from pathlib import Path

import drawing
import pytest
from program import ROOT, run

# A shell's background job ignores Ctrl-C and passes that on, so the tests that send it would wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def shared():
    """The folder of real slides and reference tools, which a clone of the project does not have."""
    folder = Path(os.environ.get("SLIDEMILL_SHARED", ROOT.parent / "shared")).resolve()
    if not (folder / "data").is_dir():
        message = f"no real data in {folder}; set SLIDEMILL_SHARED"
        pytest.fail(message) if os.environ.get("SLIDEMILL_REQUIRE_SHARED") else pytest.skip(message)
    return folder


@pytest.fixture(scope="session")
def discs_yaml(tmp_path_factory):
    path = tmp_path_factory.mktemp("pipeline") / "discs.yaml"
    path.write_text(drawing.DISCS_PIPELINE)
    return path


@pytest.fixture(scope="session")
def tissue_slide(tmp_path_factory):
    """Touching nuclei of many shapes, in a JPEG SVS that is larger than most test tiles."""
    path = tmp_path_factory.mktemp("slide") / "tissue.svs"
    drawing.write_svs(path, drawing.tissue(1700, 1300, seed=1))
    return path


@pytest.fixture(scope="session")
def cohort(tmp_path_factory):
    """Four slides of three patients, with cell types and grades. One is glass, and a fifth is missing."""
    folder = tmp_path_factory.mktemp("cohort")
    for seed, name in enumerate("abc"):
        drawing.write_svs(folder / f"{name}.svs", drawing.tissue(700, 600, seed))
    drawing.write_svs(folder / "glass.svs", drawing.field(300, 300, drawing.GLASS))
    rows = ["a.svs,P1,=x", 'b.svs,P1,"y, z"', "c.svs,P2,=x", "glass.svs,P3,", "gone.svs,P2,=x"]
    (folder / "m.csv").write_text("path,patient,arm\n" + "\n".join(rows))
    (folder / "typed.yaml").write_text(drawing.TYPED_PIPELINE)
    run("typed.yaml", "m.csv", "out", "--write", "table,geojson,labels", expect=1, cwd=folder)
    return folder / "out"


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)


@pytest.fixture
def page(browser):
    page = browser.new_page(viewport={"width": 1100, "height": 640})
    complaints = []
    page.on("pageerror", lambda complaint: complaints.append(complaint))
    page.on("dialog", lambda complaint: complaints.append(complaint))
    yield page
    page.close()
    assert complaints == []
