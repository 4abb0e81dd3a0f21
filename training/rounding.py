#!/usr/bin/python3
"""Shows what the 8-bit model has lost: the mean AJI with it, and with the real weights in MODEL.pt."""

import argparse
import csv
import json
import subprocess
import tempfile
from pathlib import Path

import cv2
import numpy as np
import torch
from fields import MPP, Pixels
from manifest import read_image
from model_file import STEPS_PER_LOGIT
from network import Network
from train import read_start

# The steps of `cells` from the maps on, in a form that also takes those as an image.
PIPELINE = """
resolution: 0.5um
resampling: blocks
tissue: all
stages:
  - steps:
      - {FIRST, out: maps}
      - {op: channel, channel: red}
      - {op: threshold, above: 128, out: mask}
      - {op: channel, in: maps, channel: green, out: core}
      - {op: threshold, above: 96, out: likely}
      - {op: h_maxima, in: core, h: 8, out: summits}
      - {op: and, in: [summits, likely]}
      - {op: label, out: markers}
      - {op: watershed, in: [core, markers, mask]}
      - {op: area_threshold, min: 4um2, out: nuclei}
outputs: {objects: nuclei}
"""


def real_maps(network: Network, image: Pixels, factor: int) -> Pixels:
    """At level 0, in blocks that the program's reduction gives back as they are."""
    small = cv2.resize(image, None, fx=1 / factor, fy=1 / factor, interpolation=cv2.INTER_AREA)
    stride = 2 ** max(layer.level for layer in network.layers)
    padded = np.pad(small, ((0, -small.shape[0] % stride), (0, -small.shape[1] % stride), (0, 0)), "edge")
    with torch.no_grad():
        logits = network(torch.from_numpy(padded).permute(2, 0, 1)[None] / 255)[0, :3].permute(1, 2, 0).numpy()
    maps: Pixels = (128 + STEPS_PER_LOGIT * logits).round().clip(0, 255).astype(np.uint8)
    return maps.repeat(factor, 0).repeat(factor, 1)[: image.shape[0], : image.shape[1]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("model", type=Path)
    parser.add_argument("--program", default="build/slidemill")
    options = parser.parse_args()
    network = read_start(f"{options.model}.pt", torch.zeros(2, 3, 64, 64))

    def aji(*arguments: str | Path) -> float:
        report = json.loads(subprocess.check_output([options.program, "evaluate", "--json", *arguments]))
        return float(report["mean"]["aji"])

    with tempfile.TemporaryDirectory() as name:
        folder, lines = Path(name), ["path,mpp,labels"]
        for i, row in enumerate(csv.DictReader(options.manifest.read_text().splitlines())):
            image = read_image(options.manifest.parent / row["path"], cv2.IMREAD_COLOR)[..., ::-1].copy()
            maps = real_maps(network, image, max(1, round(MPP / float(row["mpp"]))))
            cv2.imwrite(str(folder / f"{i}.png"), maps[..., ::-1])
            lines.append(f'{i}.png,{row["mpp"]},"{(options.manifest.parent / row["labels"]).resolve()}"')
        (folder / "maps.csv").write_text("\n".join(lines))
        (folder / "rest.yaml").write_text(PIPELINE.replace("FIRST", "op: unsharp_mask, size: 1"))
        (folder / "whole.yaml").write_text(PIPELINE.replace("FIRST", "op: network"))
        print(f"real weights {aji(folder / 'rest.yaml', folder / 'maps.csv'):.4f}")
        rounded = aji(folder / "whole.yaml", options.manifest, "--set", f"maps.model={options.model}")
        print(f"8 bits       {rounded:.4f}")


if __name__ == "__main__":
    main()
