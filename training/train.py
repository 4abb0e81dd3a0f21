#!/usr/bin/python3
"""Trains the network of `nuclei-net` on a manifest with the columns path, mpp and labels, and exports it.

It needs Debian's python3-torch, python3-opencv and python3-scipy: scripts/packages.sh train
The same seed, steps and threads give the same model on one kind of processor.
"""

import argparse
import sys
import time
from pathlib import Path

import cv2
import numpy as np
import torch
from fields import Field, draw_example, read_fields
from network import Network, export
from torch import Tensor
from torch.nn import functional

SIDE = 96
BATCH = 12


def draw_batch(fields: list[Field], count: int, plain: float, random: np.random.Generator) -> tuple[Tensor, Tensor]:
    images, targets = zip(*(draw_example(fields, SIDE, plain, random) for _ in range(count)), strict=True)
    as_tensors = [torch.from_numpy(np.stack(stack)).permute(0, 3, 1, 2) for stack in (images, targets)]
    return as_tensors[0], as_tensors[1] / 255


def loss_of(logits: Tensor, targets: Tensor) -> Tensor:
    """Cross-entropy for all three maps, and Dice for the two that are masks."""
    guess, truth = torch.sigmoid(logits[:, :2]), targets[:, :2]
    dice = (2 * (guess * truth).sum((0, 2, 3)) + 1) / ((guess + truth).sum((0, 2, 3)) + 1)
    return 3 * functional.binary_cross_entropy_with_logits(logits, targets) + 0.5 * (1 - dice).sum()


def train(
    network: Network, fields: list[Field], steps: int, rate: float, plain: float, random: np.random.Generator
) -> None:
    optimizer = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, rate, total_steps=steps, pct_start=0.05)
    began, losses = time.monotonic(), []
    for step in range(1, steps + 1):
        images, targets = draw_batch(fields, BATCH, plain, random)
        loss = loss_of(network(images), targets)
        optimizer.zero_grad(set_to_none=True)
        loss.backward()
        optimizer.step()
        schedule.step()
        losses.append(loss.item())
        if step % 200 == 0:
            print(f"step {step}: loss {np.mean(losses[-200:]):.4f}, {time.monotonic() - began:.0f} s", file=sys.stderr)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("manifest", type=Path)
    parser.add_argument("-o", "--out", type=Path, required=True, help="the model file; OUT.pt gets the real weights")
    parser.add_argument("--steps", type=int, default=24000)
    parser.add_argument("--start", type=Path, help="goes on from the real weights of an earlier run")
    parser.add_argument("--rate", type=float, default=6e-3, help="the highest learning rate")
    parser.add_argument(
        "--plain", type=float, default=0.35, help="the share of crops that are not restained or degraded"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--threads", type=int, default=1)
    options = parser.parse_args()

    torch.manual_seed(options.seed)
    torch.set_num_threads(options.threads)
    torch.set_flush_denormal(True)
    cv2.setNumThreads(0)
    random = np.random.default_rng(options.seed)
    network = Network().to(memory_format=torch.channels_last)
    try:
        if options.start:
            network.load_state_dict(torch.load(options.start, weights_only=True))
        fields = read_fields(options.manifest)
        if not fields:
            raise ValueError(f"{options.manifest} lists no images")
        options.out.touch()  # before the long wait
    except (OSError, ValueError) as error:
        parser.error(str(error))
    train(network, fields, options.steps, options.rate, options.plain, random)
    torch.save(network.state_dict(), f"{options.out}.pt")
    options.out.write_bytes(export(network, draw_batch(fields, 256, 0, random)[0]))


if __name__ == "__main__":
    main()
