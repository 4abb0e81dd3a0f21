"""The loss, and the steps that lower it."""

import sys
import time

import numpy as np
import torch
from crops import Crops
from network import SHAPE_MAPS, Network
from torch import Tensor
from torch.nn import functional

BATCH = 8
WEIGHT_DECAY = 0.03


def draw_batch(crops: Crops, count: int) -> list[Tensor]:
    """The parts of a crop, each with the image first and the pixels last."""
    parts = [torch.from_numpy(np.stack(part)) for part in zip(*(crops.draw() for _ in range(count)))]
    return [part.permute(0, 3, 1, 2).contiguous() if part.dim() == 4 else part for part in parts]


def loss_of(logits: Tensor, targets: Tensor, classes: Tensor, class_weights: Tensor) -> Tensor:
    """Cross-entropy for the maps of shape and of class, and Dice for the two that are masks."""
    truth, trust = (targets / 255).split([3, 1], 1)
    shape, kinds = logits[:, :SHAPE_MAPS], logits[:, SHAPE_MAPS:]
    entropy = functional.binary_cross_entropy_with_logits(shape, truth, trust, reduction="sum") / (trust.sum() + 1)
    guess, masks = torch.sigmoid(shape[:, :2]) * trust, truth[:, :2]
    dice = (2 * (guess * masks).sum((0, 2, 3)) + 1) / ((guess + masks * trust).sum((0, 2, 3)) + 1)
    loss = entropy + 0.5 * (1 - dice).sum()
    if kinds.shape[1] > 0:
        confusion = functional.cross_entropy(kinds, classes.long().clamp(min=0), reduction="none", label_smoothing=0.05)
        loss = loss + 0.2 * (confusion * class_weights).sum() / (class_weights.sum() + 2)
    return loss


def orthogonalised(matrix: Tensor) -> Tensor:
    """Brings all singular values near 1, by the Newton-Schulz steps of Muon (Jordan and others, 2024)."""
    matrix = matrix / (matrix.norm() + 1e-7)
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (-4.7750 * gram + 2.0315 * gram @ gram) @ matrix
    return matrix


def classes_by(teacher: Network, images: Tensor, targets: Tensor) -> tuple[Tensor, Tensor]:
    """What an earlier network calls the nuclei, so that labels without classes do not make it forget them."""
    usual_area = 400  # in the pixels of a field
    with torch.no_grad():
        return teacher(images)[:, SHAPE_MAPS:].argmax(1), targets[:, 0] / 255 / usual_area


def learn(network: Network, crops: Crops, steps: int, rate: float, bfloat16: bool, teacher: Network | None) -> None:
    """The hidden weights follow Muon, which Debian's PyTorch lacks, and the rest Adam. The rate falls to zero."""
    hidden = [convolution.weight for convolution in network.convolutions[:-1]]
    momenta = [torch.zeros_like(weights) for weights in hidden]
    adam = torch.optim.Adam([one for one in network.parameters() if not any(one is other for other in hidden)])
    began, losses = time.monotonic(), []
    network.train()
    for step in range(1, steps + 1):
        images, targets, classes, class_weights = draw_batch(crops, BATCH)
        if teacher is not None:
            classes, class_weights = classes_by(teacher, images, targets)
        with torch.autocast("cpu", enabled=bfloat16):
            logits = network(images)
        loss = loss_of(logits, targets, classes, class_weights)
        network.zero_grad(set_to_none=True)
        loss.backward()

        now = rate * min(step / 50, 1, 1.25 * (steps + 1 - step) / steps)
        adam.param_groups[0]["lr"] = now / 4
        adam.step()
        with torch.no_grad(), torch.autocast("cpu", enabled=bfloat16):
            for weights, momentum in zip(hidden, momenta):
                momentum.lerp_(weights.grad, 0.05)
                update = orthogonalised(weights.grad.lerp(momentum, 0.95).flatten(1))
                weights.mul_(1 - now * WEIGHT_DECAY).sub_(update.view_as(weights), alpha=now)

        losses.append(loss.item())
        if step % 200 == 0:
            print(f"step {step}: loss {np.mean(losses[-200:]):.4f}, {time.monotonic() - began:.0f} s", file=sys.stderr)
    network.eval()
