"""`evaluate`: outlines, classes and marked points."""

import subprocess
import sys

import drawing
import numpy as np
import pytest
import tifffile
from drawing import save
from program import evaluate, read_csv, slidemill

GRADE = "      - {op: grayscale, in: slide, out: gray}\n      - {op: classify, in: [discs, gray], positive: 80}\n"
PALE = (110, 100, 140)


@pytest.fixture
def graded(tmp_path):
    """A pipeline that calls pale discs positive, and a.png with five discs, of which the first two are pale."""
    pixels, labels = drawing.field(300, 60), np.zeros((60, 300), np.uint16)
    for i in range(5):
        drawing.add_disc(pixels, 30 + 60 * i, 30, 12, PALE if i < 2 else drawing.NUCLEUS)
        drawing.add_disc(labels, 30 + 60 * i, 30, 12, i + 1)
    save(tmp_path / "a.png", pixels)
    tifffile.imwrite(tmp_path / "a.tif", labels)
    (tmp_path / "p.yaml").write_text(drawing.DISCS_PIPELINE.replace("outputs:", GRADE + "outputs:"))
    return tmp_path / "p.yaml"


def figures(of_class):
    return [of_class[name] for name in ("marked", "found", "correct", "share_error")]


@pytest.mark.parametrize(
    ("separator", "encoding", "ending"), [(",", "utf-8", "\n"), (";", "utf-8-sig", "\r\n"), ("\t", "utf-16", "\r\n")]
)
def test_points_by_arithmetic(separator, encoding, ending, graded, tmp_path):
    """One point lies near its disc's edge, one has the wrong class, one shares a disc, and one lies between discs."""
    points = ["X,y,Class", "41,30,positive", "90,30,Positive", "150,30,positive", "210,30,NEGATIVE"]
    points += ["212,30,negative", "240,30,negative", "270,30,negative", "180,5,negative"]
    (tmp_path / "a.csv").write_bytes(ending.join(points).replace(",", separator).encode(encoding))
    (tmp_path / "m.csv").write_text("path,mpp,points\na.png,0.5,a.csv\n")
    report = evaluate(graded, tmp_path / "m.csv")
    classes = report["classes"]
    assert "mean" not in report
    assert figures(classes["by_class"]["positive"]) == pytest.approx([3, 1, 2 / 3, 2 / 5 - 3 / 8])
    assert figures(classes["by_class"]["negative"]) == pytest.approx([5, 2 / 5, 1, 5 / 8 - 3 / 5])
    assert (classes["found"], classes["balanced_accuracy"]) == pytest.approx((5 / 8, 5 / 6))
    assert "found 0.6250, balanced accuracy 0.8333" in slidemill("evaluate", graded, tmp_path / "m.csv").stdout


def test_classes_of_outlines_under_other_names_and_with_an_ignore_mask(graded, tmp_path):
    labels = tifffile.imread(tmp_path / "a.tif")
    tifffile.imwrite(tmp_path / "four.tif", labels * (labels < 5))
    save(tmp_path / "ignore.png", np.tile(np.uint8(255) * (np.arange(300) >= 240), (60, 1)))
    (tmp_path / "a.csv").write_text("id,kind\n1,Brown\n2,Blue\n3,Blue\n4,Other\n")
    (tmp_path / "m.csv").write_text("path,mpp,labels,classes,ignore\na.png,0.5,four.tif,a.csv,ignore.png\n")
    flags = ("--class-column", "kind", "--rename", "Brown=positive,Blue=negative")
    report = evaluate(graded, tmp_path / "m.csv", *flags)
    assert report["mean"]["aji"] == 1
    assert report["classes"]["balanced_accuracy"] == 0.75
    assert figures(report["classes"]["by_class"]["Other"]) == [1, 1, None, None]
    assert report["classes"]["by_class"]["positive"]["share_error"] == pytest.approx(2 / 4 - 1 / 3)
    assert "marks of Other count only" in slidemill("evaluate", graded, tmp_path / "m.csv", *flags).stderr


def test_an_image_that_fails_has_all_its_marks_missed(graded, tmp_path):
    (tmp_path / "a.csv").write_text("x,y,class\n30,30,positive\n")
    (tmp_path / "m.csv").write_text("path,mpp,points\na.png,0.5,a.csv\nmissing.png,0.5,a.csv\n")
    assert evaluate(graded, tmp_path / "m.csv", expect=1)["classes"]["found"] == 0.5


@pytest.mark.parametrize(
    ("column", "text", "said"),
    [
        ("points", "x,y,class\n30,up,positive\n", 'a.csv:2: y cannot be "up"'),
        ("points", "30,30,positive\n", 'no header with a column named "x"'),
        ("classes", "id,clas\n1,positive\n", 'no column "class"'),
        ("classes", "id,class\n1,positive\n1,negative\n", "a.csv:3: the id 1 has another class"),
    ],
)
def test_a_mistake_in_the_marks_is_named(column, text, said, graded, tmp_path):
    (tmp_path / "a.csv").write_text(text)
    (tmp_path / "m.csv").write_text(f"path,mpp,labels,{column}\na.png,0.5,a.tif,a.csv\n")
    assert said in slidemill("evaluate", graded, tmp_path / "m.csv", expect=2).stderr


def test_outlines_by_arithmetic(discs_yaml, tmp_path):
    pixels, truth = drawing.field(100, 60), np.zeros((60, 100), np.uint32)
    pixels[10:20, 10:20] = pixels[10:20, 40:50] = pixels[40:44, 80:90] = drawing.NUCLEUS
    truth[10:20, 12:20], truth[10:20, 47:57], truth[40:45, 10:20] = 70000, 5, 9
    save(tmp_path / "a.png", pixels)
    tifffile.imwrite(tmp_path / "a.tif", truth, tile=(16, 16))
    tifffile.imwrite(tmp_path / "small.tif", truth[1:])
    (tmp_path / "m.csv").write_text("id,path,mpp,labels\na,a.png,0.5,a.tif\nb,a.png,0.5,small.tif\nc,a.png,0.5,a.png\n")
    report = evaluate(discs_yaml, tmp_path / "m.csv", expect=1)
    good, small, colored = report["images"]
    assert good == pytest.approx(
        {"id": "a", "aji": 110 / (100 + 170 + 50 + 40), "dice": 220 / 470, "f1": 1 / 3, "pq": 0.8 / 3}
    )
    assert "the slide's 100 x 60 pixels" in small["error"] and "found 100 x 59" in small["error"]
    assert "labels need one channel" in colored["error"]
    assert report["mean"]["aji"] == pytest.approx(good["aji"] / 3)
    assert "names no label image" in slidemill("evaluate", discs_yaml, tmp_path / "a.png", expect=2).stderr


@pytest.mark.heavy
@pytest.mark.parametrize(("pipeline", "least"), [("nuclei", 0.47), ("cells", 0.58)])
def test_accuracy_on_the_labelled_fields(pipeline, least, shared, tmp_path):
    folder = shared / "data/nuclei"
    report = evaluate(pipeline, folder / "manifest.csv", "-o", tmp_path)
    assert report["mean"]["aji"] >= least
    for image, row in list(zip(report["images"], read_csv(folder / "manifest.csv")))[::12]:
        found = tifffile.imread(tmp_path / row["id"] / "labels.tif")
        factor = round(0.5 / float(row["mpp"]))
        tifffile.imwrite(tmp_path / "fine.tif", found.repeat(factor, 0).repeat(factor, 1))
        command = [sys.executable, "-B", shared / "tools/score.py", folder / row["labels"], tmp_path / "fine.tif"]
        ours = "  ".join(f"{name} {image[name]:.4f}" for name in ("aji", "dice", "f1", "pq"))
        assert subprocess.check_output(command, text=True).strip() == ours
