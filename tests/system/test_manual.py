"""The manual says what the program does."""

import json
import re
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest
import yaml
from program import ENVIRONMENT, ROOT, SLIDEMILL, read_csv, run, slidemill

SCHEMA = json.loads((ROOT / "docs/pipeline.schema.json").read_text())


@pytest.mark.parametrize(("command", "page"), [("columns", "reference/columns.md"), ("schema", "pipeline.schema.json")])
def test_generated_pages_are_current(command, page):
    assert slidemill(command).stdout == (ROOT / "docs" / page).read_text(), "run scripts/docs.sh"


def test_every_column_is_defined(tissue_slide, tmp_path):
    defined = set(re.findall(r"^\| `(\w+)` \| \S", (ROOT / "docs/reference/columns.md").read_text(), re.MULTILINE))
    results = run("ihc", tissue_slide, tmp_path)
    columns = list(read_csv(results.file("objects.csv"))[0])
    assert {*results.row, *columns} <= defined
    assert re.findall(r"^\| `(\w+)`", slidemill("columns", "ihc").stdout, re.MULTILINE)[:-2] == columns


def test_the_schema_takes_the_built_in_pipelines():
    jsonschema.Draft7Validator.check_schema(SCHEMA)
    for path in (ROOT / "configs").glob("*.yaml"):
        jsonschema.validate(yaml.safe_load(path.read_text()), SCHEMA)


@pytest.mark.parametrize(
    "step",
    ["{op: opne}", "{op: open}", "{op: open, radius: 1um2}", "{op: label, connectivity: 6}", "{op: invert, radius: 1}"],
)
def test_the_schema_refuses_a_wrong_step(step):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(f"{{stages: [{{steps: [{step}]}}], outputs: {{image: slide}}}}"), SCHEMA)


def test_every_command_has_an_example():
    commands = re.findall(r"^  ([a-z]+)  ", slidemill("--help").stdout, re.MULTILINE)
    assert len(commands) >= 12
    for command in commands:
        assert f"Examples:\n  slidemill {command}" in slidemill(command, "--help").stdout


def test_links_lead_somewhere():
    for page in [ROOT / "README.md", *(ROOT / "docs").rglob("*.md")]:
        prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.DOTALL)
        for name, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / name if name else page
            assert target.exists(), (page.name, name)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
                assert anchor in [re.sub(r"[^\w-]", "", one.lower().replace(" ", "-")) for one in headings], page.name


def follow(page, folder):
    """Runs the page's commands, and returns its text."""
    text = (ROOT / "docs" / page).read_text()
    script = "".join(re.findall(r"^```sh\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    environment = ENVIRONMENT | {"PATH": f"{SLIDEMILL.parent}:{Path(sys.executable).parent}:/usr/bin:/bin"}
    subprocess.run(["bash", "-euo", "pipefail", "-c", script], cwd=folder, env=environment, check=True)
    return text


@pytest.mark.heavy
def test_the_guide_runs_as_written(shared, tmp_path, monkeypatch):
    (tmp_path / "skin.svs").symlink_to(shared / "data/slides/CMU-1-Small-Region.svs")
    (tmp_path / "panel.qptiff").symlink_to(shared / "data/slides/vectra-3-channels.qptiff")
    pages = yaml.safe_load((ROOT / "mkdocs.yml").read_text())["nav"][1]["Guide"]
    text = "".join(follow(page, tmp_path) for page in pages)

    def table(name):
        return read_csv(tmp_path / name)

    assert len(table("larger/objects.csv")) < len(table("look/objects.csv"))
    assert [(row["status"], row["message"]) for row in table("found/slides.csv")] == 5 * [("ok", "")]
    assert float(table("corrected.csv")[0]["stroma.lymphoid_per_mm2"]) > 0
    assert [(row["months"], row["failed_slides"]) for row in table("patients.csv")] == [
        (months, "") for months in "14 52 31 40".split()
    ]
    assert {"stroma.lymphoid_per_mm2", "epithelium.area_um2_median"} <= table("patients.csv")[0].keys()
    outside = [row for row in table("margin.csv") if row["band_Tumor"] == "from 0 to 50 um"]
    assert [row["slides"] for row in outside if row["lymphoid_per_mm2"]] == ["2", "1", "1", "1"]
    for index, strict, spot in zip(
        table("index.csv"), table("strict/slides.csv"), table("spots/slides.csv"), strict=True
    ):
        assert float(strict["positive_share"]) < float(index["positive_share"]) < float(spot["hotspot_share"])
        assert index["epithelial_positive_share"] and index["h_score"]
    assert 0 < float(table("phenotypes.csv")[0]["share_marked"]) < 1

    monkeypatch.chdir(tmp_path)
    exec(re.findall(r"^```python\n(.*?)^```", text, re.M | re.S)[0], names := {})  # The second needs lifelines.
    assert len(names["density"]) == 4 and 0 < names["test"].pvalue <= 1


@pytest.mark.heavy
def test_the_examples_of_fluorescence_run_as_written(shared, tmp_path):
    (tmp_path / "panel.qptiff").symlink_to(shared / "data/slides/vectra-3-channels.qptiff")
    follow("reference/fluorescence.md", tmp_path)
    assert "Cy3_median" in read_csv(tmp_path / "measured/panel/objects.csv")[0]


@pytest.mark.heavy
def test_the_example_of_a_users_model_runs_as_written(tmp_path):
    follow("reference/models.md", tmp_path)
    assert int(read_csv(tmp_path / "out/slides.csv")[0]["objects"]) > 1000


@pytest.mark.heavy
def test_the_examples_in_python_run_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec(
        "".join(re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/reference/python.md").read_text(), re.M | re.S)),
        names,
    )
    assert len(names["found"].objects) == len(names["outlines"]) == names["cells"].n_obs > 100
