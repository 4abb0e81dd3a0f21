"""overview.png, and the report and the preview's page as headless Chromium shows them."""

import html
import json
import re
import subprocess

import drawing
import numpy as np
import pytest
from PIL import Image
from program import PATIENCE, needs_chromium, read_csv, run, slidemill

MARKUP = "<img src=x onerror=alert(1)><!--<script>&amp;"


def browse(page, script=""):
    """The page after its own scripts and then `script` have run. Its policy makes any request a console error."""
    if needs_chromium.args[0]:
        pytest.skip("no Chromium")
    assert "default-src 'none'; img-src 'self' file: data:;" in page.read_text()
    if script:
        page, text = page.with_name("driven.html"), page.read_text()
        page.write_text(text.replace("</body>", f"<script>{script}</script></body>"))
    flags = [
        "--headless",
        "--no-sandbox",
        "--disable-gpu",
        "--enable-logging=stderr",
        "--dump-dom",
        "--disable-background-networking",
        "--host-resolver-rules=MAP * ~NOTFOUND",
        f"--user-data-dir={page.parent / 'browser'}",
    ]
    done = subprocess.run(
        ["chromium", *flags, page.as_uri()], capture_output=True, text=True, timeout=PATIENCE, check=True
    )
    assert [line for line in done.stderr.splitlines() if ":CONSOLE" in line] == []
    shown = re.sub(r"<(script|style)\b.*?</\1>", "", done.stdout, flags=re.DOTALL)
    assert all(
        source.startswith("data:") or (page.parent / source).is_file()
        for source in re.findall(r'<img[^>]* src="(.*?)"', shown)
    )
    assert "<img src=x" not in shown
    return shown


def part(shown, name):
    return re.search(rf'<(\w+)[^>]* id="{name}".*?</\1>', shown, re.DOTALL)[0]


def plots_in(page, name):
    """Chart.js's datasets, for each plot in that part of the page."""
    plots = f"[...byId('{name}').querySelectorAll('canvas')].map((one) => Chart.getChart(one).data.datasets)"
    shown = browse(page, f"document.body.append(element('pre', {{id: 'plotted'}}, JSON.stringify({plots})))")
    return json.loads(html.unescape(re.sub("<.*?>", "", part(shown, "plotted"))))


def names_in(shown, name):
    return [html.unescape(one) for one in re.findall(r'<button class="link">(.*?)</button>', part(shown, name))]


@pytest.mark.heavy
def test_the_pages_of_one_slide(tmp_path):
    slide = drawing.write_svs(tmp_path / f"{MARKUP}.svs", drawing.tissue(900, 700, seed=2))
    run("classic", slide, tmp_path / "out")
    shown = browse(tmp_path / "out/report.html")
    assert names_in(shown, "table") == [MARKUP]
    assert part(shown, "chosen").count("objects at x") == 3
    assert part(shown, "distributions").count("<canvas") == 5
    assert "watershed" in part(shown, "time")
    with pytest.raises(AssertionError, match="CONSOLE"):
        browse(tmp_path / "out/report.html", "throw 1")

    slidemill("preview", "classic", slide, "--region", "10,10,200,100", "-o", tmp_path / "look")
    shown = browse(tmp_path / "look/index.html")
    assert f"<h1>{html.escape(MARKUP)}</h1>" in shown
    assert shown.count("<img") == len(list((tmp_path / "look").glob("*.png"))) > 25


@pytest.mark.heavy
def test_the_report_counts_types_and_draws_cut_offs(tmp_path):
    slide = drawing.write_svs(tmp_path / "a.svs", drawing.tissue(200, 160, seed=2))
    run("cells", slide, tmp_path / "types")
    assert "count_lymphoid" in part(browse(tmp_path / "types/report.html"), "table")
    for flags, lines, legend in [((), 3, "3+ from 0.6"), (("--set", "grade.positive=0.15"), 1, "positive from 0.15")]:
        run("cells-ihc", slide, tmp_path / str(lines), *flags)
        report = tmp_path / f"{lines}/report.html"
        assert sum("borderDash" in line for plot in plots_in(report, "histograms") for line in plot) == lines
        assert legend in part(browse(report), "distributions")


@pytest.mark.heavy
def test_the_plots_of_a_sweep(tmp_path):
    slide = drawing.write_svs(tmp_path / "a.svs", drawing.tissue(200, 160, seed=2))
    run("basic", slide, tmp_path / "out", "--sweep", "dark.below=130,80")
    page, rows = tmp_path / "out/sweep.html", read_csv(tmp_path / "out/sweep.csv")
    [[objects], *_] = plots_in(page, "plots")
    assert objects["data"] == [{"x": int(row["value"]), "y": int(row["objects"])} for row in rows[::-1]]
    assert "do not move: slides, tissue_area_mm2" in part(browse(page), "steady")


@pytest.mark.heavy
@pytest.mark.parametrize("count", [200, pytest.param(2000, marks=pytest.mark.repeat)])
def test_the_report_of_many_slides(count, discs_yaml, tmp_path):
    usual, sparse = drawing.discs(120, 120), drawing.field(120, 120)
    sparse[:60, :60] = usual[:60, :60]
    for name, pixels in [("usual", usual), ("sparse", sparse)]:
        Image.fromarray(pixels).save(tmp_path / f"{name}.png")
    lines = [f"s{i},usual.png,{i % 7}" for i in range(count - 2)] + ["odd,sparse.png,10", f"{MARKUP},</script>,1"]
    (tmp_path / "m.csv").write_text("id,path,group\n" + "\n".join(lines))
    run(
        discs_yaml,
        tmp_path / "m.csv",
        tmp_path / "out",
        "--mpp",
        0.5,
        "--write",
        "table",
        "--report-columns",
        "group",
        expect=1,
    )
    report = tmp_path / "out/report.html"
    shown = browse(report)
    assert re.findall(r'(?<!hidden="">)<h2>(.*?)</h2>', shown)[:2] == ["Look at these first (1)", "Failures (1)"]
    assert names_in(shown, "failures") == [MARKUP]
    assert names_in(shown, "oddities") == ["odd"]
    assert names_in(shown, "table") == names_in(shown, "thumbnails") == [f"s{i}" for i in range(49)]
    [dots, medians], *_ = plots_in(report, "plots")
    assert len(dots["data"]) == count - 1 and len(medians["data"]) == 8

    click = "[...document.querySelectorAll('#table th')].find((th) => th.textContent === '{}').click();".format
    assert names_in(browse(report, click("objects")), "table")[0] == "odd"
    assert names_in(browse(report, 2 * click("group")), "table")[:2] == ["odd", "s6"]
    assert names_in(browse(report, "byId('filter').value = 'S19'; byId('filter').oninput();"), "table")[:2] == [
        "s19",
        "s190",
    ]


def test_the_overview_shows_tissue_and_density_under_any_tiling(discs_yaml, tmp_path):
    pixels = drawing.field(2400, 1200, drawing.GLASS)
    pixels[240:960, 240:2160] = drawing.STROMA
    pixels[240:960, 240:1200] = drawing.discs(960, 720)
    slide = drawing.write_svs(tmp_path / "a.svs", pixels)
    whole, cut = (run(discs_yaml, slide, tmp_path / str(size), "--tile-size", size) for size in (4096, 333))
    for name in ("overview.png", "report.json"):
        assert whole.file(name).read_bytes() == cut.file(name).read_bytes()
    middle = np.asarray(Image.open(whole.file("overview.png")), int)[150]
    assert len(middle) == 600
    assert np.abs(middle[10] - drawing.GLASS).max() < 4 and np.abs(middle[450] - drawing.STROMA).max() < 4
    assert middle[180, 0] < 150
    assert np.flatnonzero(middle.max(1) < 30) == pytest.approx([60 - 16, 540 + 16], abs=4)  # with the margin of 32 um

    areas = [float(row["area_um2"]) for row in read_csv(whole.file("objects.csv"))]
    counts = json.loads(whole.file("report.json").read_text())["histograms"]["area_um2"]
    assert counts == np.histogram(areas, np.geomspace(2, 2000, 81))[0].tolist()
    assert float(whole.row["std_area_um2"]) == pytest.approx(np.std(areas), abs=1e-4)


def test_a_report_of_the_users_own_stays(discs_yaml, tissue_slide, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    assert "is not slidemill's" in run(discs_yaml, tissue_slide, tmp_path).log
    assert (tmp_path / "report.html").read_text() == "mine"
