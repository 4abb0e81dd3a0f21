"""Users' models through slidemill, against the same models alone.

It needs a Python with instanseg-torch, timm, onnx, onnxruntime, pandas and tifffile. INSTANSEG_WEIGHTS may name
InstanSeg's file.
"""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
import tifffile
import timm
import torch
from harness import ENVIRONMENT, ROOT, SHARED, SLIDEMILL, Command, measure, output_of

EXAMPLES = ROOT / "examples" / "own_model"
SLIDE = SHARED / "data" / "slides" / "CMU-1-Small-Region.svs"


def read_pixels(folder: Path) -> np.typing.NDArray[np.uint8]:
    measure([SLIDEMILL, "run", "convert", SLIDE, "-o", folder / "pixels", "-q"])
    return np.asarray(tifffile.imread(folder / "pixels" / SLIDE.stem / "image.tif", key=0))


def compare_instanseg(folder: Path, settings: list[str]) -> None:
    pixels = read_pixels(folder)
    tifffile.imwrite(folder / "pixels.tif", pixels)
    alone = (
        "import instanseg_nuclei as m, tifffile as t\n"
        "t.imwrite('{1}', m.segment(t.imread('{0}'), 0.5).numpy()[0, 0].astype('u4'))"
    )
    ENVIRONMENT["PYTHONPATH"] = str(EXAMPLES)
    whole = measure([sys.executable, "-B", "-c", alone.format(folder / "pixels.tif", folder / "whole.tif")])

    def run(name: str, *flags: str | int, launcher: tuple[str, ...] = ()) -> tuple[float, list[bytes]]:
        out = folder / name
        command: Command = [
            *launcher,
            SLIDEMILL,
            "run",
            EXAMPLES / "instanseg.yaml",
            SLIDE,
            "-o",
            out,
            "-q",
            "--mpp",
            "0.5",
        ]
        cost = measure([*command, "--write", "table,geojson,labels", "--set", "tissue=all", *settings, *flags])
        return cost.seconds, [path.read_bytes() for path in sorted(out.glob("*/objects.*"))]

    seconds, first = run("4096")
    print(f"{whole.seconds:.1f} s alone and {seconds:.1f} s through slidemill: {seconds / whole.seconds:.3f}")
    labels = folder / "4096" / SLIDE.stem / "labels.tif"
    print(output_of(["/usr/bin/python3", "-B", SHARED / "tools" / "score.py", folder / "whole.tif", labels]))
    print("the same bytes at 1500:", run("1500", "--tile-size", 1500)[1] == first)
    ranks = ("mpirun", "-n", "2")
    print("the same bytes at 700, on two ranks:", run("700", "--tile-size", 700, launcher=ranks)[1] == first)


def compare_resnet(folder: Path, settings: list[str]) -> None:
    network = timm.create_model("resnet18.a1_in1k", pretrained=True, num_classes=0).eval()
    torch.onnx.export(network, (torch.zeros(1, 3, 224, 224),), folder / "resnet18.onnx", dynamo=False)
    pipeline = folder / "embedding.yaml"
    pipeline.write_text((EXAMPLES / "embedding.yaml").read_text())
    measure([SLIDEMILL, "run", pipeline, SLIDE, "-o", folder / "out", "--mpp", 0.5, "--write", "table,parquet"])
    table = pd.read_csv(folder / "out" / SLIDE.stem / "objects.csv")
    pixels = np.pad(read_pixels(folder), ((0, 224), (0, 224), (0, 0)), constant_values=255)
    patches = np.stack([pixels[y : y + 224, x : x + 224] for x, y in zip(table.patch_x, table.patch_y)])
    scaled = (patches / 255 - [0.485, 0.456, 0.406]) / [0.229, 0.224, 0.225]
    with torch.no_grad():
        expected = network(torch.tensor(scaled, dtype=torch.float32).permute(0, 3, 1, 2)).numpy()
    difference = np.abs(table.filter(like="embedding_").to_numpy() - expected).max()
    print(f"{len(table)} patches of {expected.shape[1]} numbers; the largest difference is {difference:.2g}")


def main() -> None:
    comparisons = {"instanseg": compare_instanseg, "resnet": compare_resnet}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=comparisons)
    options, settings = parser.parse_known_args()
    ENVIRONMENT["SLIDEMILL_PYTHON"] = sys.executable
    with tempfile.TemporaryDirectory() as folder:
        comparisons[options.model](Path(folder), settings)


if __name__ == "__main__":
    main()
