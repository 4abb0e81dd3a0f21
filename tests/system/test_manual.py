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


@pytest.mark.parametrize(("command", "page"), [("columns", "columns.md"), ("schema", "pipeline.schema.json")])
def test_generated_pages_are_current(command, page):
    assert slidemill(command).stdout == (ROOT / "docs" / page).read_text(), "run scripts/docs.sh"


def test_every_column_is_defined(tissue_slide, tmp_path):
    defined = set(re.findall(r"^\| `(\w+)` \| \S", (ROOT / "docs/columns.md").read_text(), re.MULTILINE))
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
    for page in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]:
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
def test_the_worked_studies_run_as_written(tmp_path, monkeypatch):
    text = follow("worked-studies.md", tmp_path)
    (usual,), (strict,) = (read_csv(tmp_path / folder / "slides.csv") for folder in ("ki67", "ki67-strict"))
    assert float(strict["positive_share"]) < float(usual["positive_share"]) < float(usual["hotspot_share"])
    outside = [row for row in read_csv(tmp_path / "margin.csv") if row["band_Tumor"] == "from 0 to 50 um"]
    assert [row["slides"] for row in outside] == ["2", "1", "1", "1"] and all(
        row["lymphoid_per_mm2"] for row in outside
    )
    patients = read_csv(tmp_path / "patients.csv")
    assert [(row["months"], row["failed_slides"]) for row in patients] == [
        (months, "") for months in "14 52 31 40".split()
    ]
    monkeypatch.chdir(tmp_path)
    exec(re.findall(r"^```python\n(.*?)^```", text, re.M | re.S)[0], names := {})  # The second needs lifelines.
    assert len(names["density"]) == 4 and 0 < names["test"].pvalue <= 1


@pytest.mark.heavy
def test_the_tutorial_runs_as_written(shared, tmp_path):
    (tmp_path / "skin.svs").symlink_to(shared / "data/slides/CMU-1-Small-Region.svs")
    text = follow("tutorial.md", tmp_path)
    assert "min: 10um2" in (tmp_path / "mine.yaml").read_text()
    assert set(re.findall(r"pictures/(.*?\.png)\)", text)) <= {path.name for path in tmp_path.rglob("*.png")}
    found, measured = (read_csv(tmp_path / folder / "skin/objects.csv") for folder in ("out", "measured"))
    assert {row["region_class"] for row in found} == {"Epidermis", "Dermis"}
    assert [row["id"] for row in found] == [row["source_id"] for row in measured]


@pytest.mark.heavy
def test_the_examples_of_fluorescence_run_as_written(shared, tmp_path):
    (tmp_path / "panel.qptiff").symlink_to(shared / "data/slides/vectra-3-channels.qptiff")
    follow("fluorescence.md", tmp_path)
    assert {row["phenotype"] for row in read_csv(tmp_path / "gated/panel/objects.csv")} == {"marked", "other"}
    assert "Cy3_median" in read_csv(tmp_path / "measured/panel/objects.csv")[0]


@pytest.mark.heavy
def test_the_example_of_a_users_model_runs_as_written(tmp_path):
    follow("models.md", tmp_path)
    assert int(read_csv(tmp_path / "out/slides.csv")[0]["objects"]) > 1000


@pytest.mark.heavy
def test_the_examples_in_python_run_as_written(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("".join(re.findall(r"^```python\n(.*?)^```", (ROOT / "docs/python.md").read_text(), re.M | re.S)), names)
    assert len(names["found"].objects) == len(names["outlines"]) == names["cells"].n_obs > 100
