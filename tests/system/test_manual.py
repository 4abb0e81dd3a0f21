"""The manual says what the program does."""

import json
import re
import subprocess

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


@pytest.mark.heavy
def test_the_tutorial_runs_as_written(tmp_path):
    text = (ROOT / "docs/tutorial.md").read_text()
    script = "".join(re.findall(r"^```sh\n(.*?)^```", text, re.MULTILINE | re.DOTALL))
    environment = ENVIRONMENT | {"PATH": f"{SLIDEMILL.parent}:/usr/bin:/bin"}
    subprocess.run(["bash", "-euo", "pipefail", "-c", script], cwd=tmp_path, env=environment, check=True)
    assert "above: 100, out: weak" in (tmp_path / "mine.yaml").read_text()
    assert set(re.findall(r"pictures/(.*?)\)", text)) <= {path.name for path in tmp_path.rglob("*.png")}
    found, measured = (read_csv(tmp_path / folder / "demo/objects.csv") for folder in ("out", "measured"))
    assert {row["region_class"] for row in found} == {"Tumor", "Stroma"}
    assert [(row["id"], row["area_um2"]) for row in found] == [(row["source_id"], row["area_um2"]) for row in measured]
