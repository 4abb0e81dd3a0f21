"""`slidemill tma` names the cores of a tissue microarray."""

import io

import cv2
import drawing
import fluorescence
import numpy as np
import pandas as pd
import pytest
from program import needs_chromium, run, slidemill
from viewing import click_at, saved, use, viewing

MPP, PITCH, RADIUS = 8, 110, 38  # Cores are 0.6 mm across.


def microarray(tissue, rows, columns, degrees, seed, missing=0.2, gap_after=None):
    """Gives the pixels, and each present core's centre by its name. Cores are shifted by up to a sixth of their
    spacing each way, and one in six is torn. No outer row or column is wholly missing."""
    random = np.random.default_rng(seed)
    while True:
        is_there = random.permutation(np.arange(rows * columns) >= round(missing * rows * columns)).reshape(
            rows, columns
        )
        if is_there[[0, -1]].any(axis=1).all() and is_there[:, [0, -1]].any(axis=0).all():
            break
    pixels = drawing.field((columns + 4) * PITCH, (rows + 3) * PITCH, drawing.GLASS)
    turn, centres = np.exp(1j * np.radians(degrees)), {}
    for row, column in np.argwhere(is_there):
        place = complex(column - columns / 2 + (gap_after is not None and column > gap_after), row - rows / 2 + 0.5)
        at = (place + complex(*random.uniform(-1 / 6, 1 / 6, 2))) * PITCH * turn + complex(*pixels.shape[1::-1]) / 2
        x, y = centres[f"{chr(65 + row)}{column + 1}"] = round(at.real), round(at.imag)
        disc = cv2.circle(
            np.zeros((2 * RADIUS + 1,) * 2, np.uint8), (RADIUS, RADIUS), RADIUS - random.integers(4), 1, -1
        )
        if random.random() < 1 / 6:
            cut = random.integers(15, 60)
            disc[:, cut : cut + random.integers(6, 30)] = 0
        top, left = random.integers(np.subtract(tissue.shape[:2], len(disc)))
        patch = tissue[top : top + len(disc), left : left + len(disc)]
        pixels[y - RADIUS : y + RADIUS + 1, x - RADIUS : x + RADIUS + 1][disc > 0] = patch[disc > 0]
    return pixels, centres


def assert_names(table, centres):
    present = table[table.status == "present"].set_index("core")
    assert set(present.index) == set(centres)
    assert all(np.hypot(present.x[name] - x, present.y[name] - y) < 0.6 * RADIUS for name, (x, y) in centres.items())


def write_grid(path, rows, columns, separator=","):
    lines = [
        ["", *range(1, columns + 1)],
        *([chr(65 + row), *(f"P{row}-{column // 2}" for column in range(columns))] for row in range(rows)),
    ]
    path.write_text("".join(separator.join(map(str, line)) + "\n" for line in lines))
    return path


@pytest.mark.heavy
def test_arrays_of_real_tissue_that_are_turned_and_lack_a_fifth(shared, tmp_path):
    fields = [
        cv2.resize(cv2.imread(str(path))[..., ::-1], (62, 62), interpolation=cv2.INTER_AREA)
        for path in sorted((shared / "data/nuclei").glob("*.jpg"))
    ]
    tissue = np.vstack([np.hstack(fields[first : first + 6]) for first in range(0, 30, 6)])
    truths = {}
    for seed in range(18):
        rows, columns = [(5, 7), (8, 12), (13, 9)][seed % 3]
        pixels, truths[str(seed)] = microarray(tissue, rows, columns, np.linspace(-5, 5, 18)[seed], seed)
        cv2.imwrite(str(tmp_path / f"{seed}.jpg"), pixels[..., ::-1])
    slidemill("tma", tmp_path, "--mpp", MPP, "-o", tmp_path / "cores")
    table = pd.read_csv(tmp_path / "cores/cores.csv", dtype={"id": str})
    for name, centres in truths.items():
        assert_names(table[table.id == name], centres)


@pytest.fixture(scope="module")
def array(tmp_path_factory):
    pixels, centres = microarray(drawing.tissue(300, 300, seed=1), 4, 6, 4, seed=2, gap_after=2)
    return drawing.save(tmp_path_factory.mktemp("array") / "a.png", pixels), centres


def test_each_core_is_a_region_with_its_patient(array, discs_yaml, tmp_path):
    slide, centres = array
    slidemill(
        "tma", slide, "--mpp", MPP, "--map", write_grid(tmp_path / "map.csv", 4, 6, ";"), "-o", tmp_path / "cores"
    )
    table = pd.read_csv(tmp_path / "cores/cores.csv")
    assert_names(table, centres)
    assert len(table) == 24 and table.set_index("core").patient["B4"] == "P1-1"
    assert ">P1-1</text>" in (tmp_path / "cores/index.html").read_text()

    results = run(discs_yaml, tmp_path / "cores/manifest.csv", tmp_path / "out")
    objects = pd.read_csv(results.file("objects.csv"))
    assert len(objects) == int(run(discs_yaml, slide, tmp_path / "all", "--mpp", MPP).row["objects"])
    assert all(
        np.hypot(x - centres[core][0], y - centres[core][1]) < RADIUS + 1
        for x, y, core in objects[["x", "y", "region"]].values
    )
    pooled = pd.read_csv(
        io.StringIO(slidemill("summarize", results.folder, "--by", "region_class").stdout), index_col=0
    )
    assert pooled.objects["P1-1"] == objects.region.isin(["B3", "B4"]).sum() > 0


def test_a_list_is_as_good_as_a_grid(array, tmp_path):
    (tmp_path / "list.csv").write_text("Core,Patient\na-01,<b>\nD6,=1+1\n")
    slidemill("tma", array[0], "--mpp", MPP, "--map", tmp_path / "list.csv", "-o", tmp_path)
    table = pd.read_csv(tmp_path / "cores.csv")
    assert_names(table, array[1])
    assert table.patient.dropna().tolist() == ["<b>", "'=1+1"] and "<b>" not in (tmp_path / "index.html").read_text()
    assert "would be replaced" in slidemill("tma", array[0], "--mpp", MPP, "-o", tmp_path, expect=2).stderr


def test_no_regions_of_the_users_are_lost(array, tmp_path):
    arguments = ("tma", array[0], "--mpp", MPP, "-o", tmp_path, "--overwrite")
    regions = tmp_path / f"{array[0].stem}.geojson"
    regions.write_text("drawn")
    assert "not known to be slidemill's" in slidemill(*arguments, expect=2).stderr
    regions.unlink()
    slidemill(*arguments)
    regions.write_text("corrected")
    slidemill(*arguments, "--map", write_grid(tmp_path / "map.csv", 5, 6), expect=1)
    assert [path.read_text() for path in tmp_path.glob("*.geojson.*")] == ["corrected"]
    assert not regions.exists()


def test_a_doubt_about_the_names_is_told(array, discs_yaml, tmp_path):
    arguments = ("tma", array[0], "--mpp", MPP, "-o", tmp_path / "cores", "--overwrite")
    assert "1 of the columns have no core" in slidemill(*arguments).stderr
    log = slidemill(*arguments, "--map", write_grid(tmp_path / "map.csv", 5, 6), expect=1).stderr
    assert "the map has 5 rows, but the slide shows 4" in log
    assert run(discs_yaml, tmp_path / "cores/manifest.csv", tmp_path / "out", expect=1).row["status"] == "failed"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("core,patient\nA1,a\na01,b\n", "map.csv:3: the core A1 stands there twice"),
        ("core,patient\nfirst,a\n", '"first" is no name of a core'),
        ("P1,P2\nP3,P4\n", "expected the columns core and patient, or a grid"),
    ],
)
def test_a_bad_map_is_refused(text, message, array, tmp_path):
    (tmp_path / "map.csv").write_text(text)
    assert (
        message in slidemill("tma", array[0], "--map", tmp_path / "map.csv", "-o", tmp_path / "cores", expect=2).stderr
    )


def test_a_map_with_row_a_at_the_bottom_on_a_slide_in_fluorescence(tmp_path):
    pixels, centres = microarray(drawing.field(200, 200), 3, 4, 0, seed=1, missing=0)
    glow = np.where(pixels[..., 1] < 200, 3000, 100).astype(np.uint16)
    slide = fluorescence.write_ome_tiff(tmp_path / "a.tif", np.stack([0 * glow, glow]), ["CD3", "DAPI"])
    (tmp_path / "map.csv").write_text(",1,2,3,4\nC,top,,,\nB,,,,\nA,bottom,,,\n")
    slidemill("tma", slide, "--mpp", MPP, "--map", tmp_path / "map.csv", "-o", tmp_path / "cores")
    table = pd.read_csv(tmp_path / "cores/cores.csv")
    assert_names(table, {"CBA"["ABC".index(name[0])] + name[1]: centre for name, centre in centres.items()})
    assert table.dropna().sort_values("y").patient.tolist() == ["top", "bottom"]


def names_with(text, array, folder):
    (folder / "map.csv").write_text(text)
    done = slidemill("tma", array, "--mpp", MPP, "--map", folder / "map.csv", "-o", folder / "cores", "--overwrite")
    return pd.read_csv(folder / "cores/cores.csv"), done.stderr


@pytest.mark.parametrize(("turn", "told"), [(np.flipud, "top to bottom"), (np.rot90, "anticlockwise"), (np.copy, "")])
def test_the_maps_empty_places_tell_how_the_block_lies(turn, told, tmp_path):
    pixels, centres = microarray(drawing.field(200, 200), 6, 6, 3, seed=5)
    rows = [[row, *(f"P-{row}{i}" if f"{row}{i}" in centres else "" for i in range(1, 7))] for row in "ABCDEF"]
    text = "\n".join(map(",".join, [["", *"123456"], *rows]))
    table, log = names_with(text, drawing.save(tmp_path / "a.png", turn(pixels)), tmp_path)
    height, width = pixels.shape[:2]
    moved = {np.flipud: lambda x, y: (x, height - y), np.rot90: lambda x, y: (y, width - x), np.copy: lambda *at: at}
    assert_names(table, {name: moved[turn](*centre) for name, centre in centres.items()})
    present = table[table.status == "present"]
    assert present.patient.equals("P-" + present.core) and told in log and ("the block lies" in log) == bool(told)


def test_sectors_a_bent_grid_a_control_and_the_slides_edge(tmp_path):
    pixels, centres = drawing.field(1500, 800, drawing.GLASS), {}
    for sector, row, column in np.ndindex(2, 4, 4):
        x = 300 + PITCH * (5 * sector + column) + 12 * row
        centres[f"{'LR'[sector]}:{'ABCD'[row]}{column + 1}"] = x, 130 + PITCH * row + round(70 * np.sin(x / 400))
    for centre in [*centres.values(), (70, 620)]:
        cv2.circle(pixels, centre, RADIUS, drawing.STROMA, -1)
    pixels[-60:] = 120
    text = "".join(f"{name[0]},{name[2]},{name[3]},P{name}\n" for name in centres)
    table, _ = names_with("Sector,Row,Column,Patient\n" + text, drawing.save(tmp_path / "a.png", pixels), tmp_path)
    assert_names(table, centres | {"control-1": (70, 620)})
    assert table.patient.fillna("Pcontrol-1").equals("P" + table.core)


@needs_chromium
@pytest.mark.heavy
def test_cores_that_are_corrected_in_the_viewer_are_those_of_the_run(page, discs_yaml, tmp_path):
    pixels, centres = microarray(drawing.tissue(300, 300, seed=1), 4, 6, 0, seed=2)
    slide, folder = drawing.save(tmp_path / "a.png", pixels), tmp_path / "cores"
    slidemill("tma", slide, "--mpp", MPP, "--map", write_grid(tmp_path / "map.csv", 4, 6), "-o", folder)
    missing = pd.read_csv(folder / "cores.csv").query("status == 'missing'").iloc[0]
    dropped, kept = list(centres)[:2]
    with viewing(folder) as server:
        page.goto(server.url + "#a")
        use(page, "Add core")
        click_at(page, missing.x, missing.y)
        added = saved(page, folder / "a.geojson", len(centres) + 1)[-1]["properties"]
        assert (added["name"], added["classification"]["name"]) == (missing.core, missing.map_patient)
        use(page, "Select")
        click_at(page, *centres[dropped])
        use(page, "Remove")
        saved(page, folder / "a.geojson", len(centres))
        use(page, "Turn by half")
        saved(page, folder / "a.geojson", len(centres))
    objects = pd.read_csv(run(discs_yaml, folder / "manifest.csv", tmp_path / "out").file("objects.csv"))
    near = {name: objects[np.hypot(objects.x - x, objects.y - y) < RADIUS] for name, (x, y) in centres.items()}
    row, column = 3 - "ABCD".index(kept[0]), 6 - int(kept[1])
    assert set(zip(near[kept].region, near[kept].region_class)) == {
        (f"{'ABCD'[row]}{column + 1}", f"P{row}-{column // 2}")
    }
    assert near[dropped].empty
