#!/usr/bin/python3
"""`embed` against timm on the same patches. Run it with a Python that has timm.

docs/reference/models.md has the figures.
"""

import argparse
import csv
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import ENVIRONMENT, SHARED, SLIDEMILL, measure
from PIL import Image

BATCH = 16


def embed_with_timm(encoder: str, image: Path, table: Path, out: Path) -> None:
    import timm
    import torch

    torch.set_num_threads(1)
    model = timm.create_model(f"hf-hub:{encoder}", pretrained=True, num_classes=0).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model) | {"crop_pct": 1})
    pixels = Image.open(image)
    boxes = [[int(row[f"patch_{key}"]) for key in ("x", "y", "size")] for row in csv.DictReader(table.open())]
    with torch.inference_mode():
        batches = (
            torch.stack([transform(pixels.crop((x, y, x + side, y + side))) for x, y, side in boxes[i : i + BATCH]])
            for i in range(0, len(boxes), BATCH)
        )
        np.save(out, torch.cat([model(batch) for batch in batches]).numpy())


def compare(encoder: str, folder: Path) -> None:
    fields = [np.asarray(Image.open(path).resize((448, 448))) for path in sorted(SHARED.glob("data/nuclei/*.jpg"))]
    image, table = folder / "a.tif", folder / "out/a/objects.csv"
    Image.fromarray(
        np.vstack([np.hstack([fields[(12 * y + x) % len(fields)] for x in range(12)]) for y in range(12)])
    ).save(image)
    ENVIRONMENT["SLIDEMILL_PYTHON"] = sys.executable
    flags = ["--mpp", "0.5", "--set", f"patches.encoder={encoder}", "--threads", "1", "--write", "table", "--quiet"]
    ours = measure([SLIDEMILL, "run", "embed", image, "-o", folder / "out", *flags]).seconds
    began = time.perf_counter()
    subprocess.check_call([sys.executable, "-B", __file__, encoder, "--peer", image, table, folder / "timm.npy"])
    theirs = time.perf_counter() - began
    rows = list(csv.DictReader(table.open()))
    found = np.array([[float(cell) for name, cell in row.items() if name.startswith("embedding_")] for row in rows])
    print(f"{found.shape} embeddings differ by at most {np.abs(found - np.load(folder / 'timm.npy')).max():.1e}")
    print(f"{ours:.1f} s against {theirs:.1f} s, which is {ours / theirs:.2f} times as long")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("encoder", nargs="?", default="timm/resnet18.a1_in1k")
    parser.add_argument("--peer", type=Path, nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peer:
        embed_with_timm(options.encoder, *options.peer)
    else:
        with tempfile.TemporaryDirectory() as name:
            compare(options.encoder, Path(name))
