"""The loss, and the steps that lower it."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import torch
from crops import Batch
from network import PIXELS_PER_LOGIT, Network, Outputs
from torch import Tensor
from torch.nn import functional

WEIGHT_DECAY = 0.03
CORE_DEPTH = 0.45


@dataclass
class Schedule:
    steps: int
    rate: float
    bfloat16: bool
    last_share: float = 0  # of the rate, at the end
    class_weight: float = 0.3  # in the loss
    settled_share: float = 0  # of the steps, at the end, in which the norms keep their statistics

    def rate_at(self, step: int) -> float:
        falling = min(1, 1.25 * (self.steps + 1 - step) / self.steps)
        return self.rate * min(step / 50, self.last_share + (1 - self.last_share) * falling)


def mean_of(losses: Tensor, weights: Tensor, least: float = 100) -> Tensor:
    return (losses * weights).sum() / (weights.sum() + least)


def entropy_of(logits: Tensor, truth: Tensor, weights: Tensor) -> Tensor:
    return mean_of(functional.binary_cross_entropy_with_logits(logits, truth, reduction="none"), weights)


def mask_loss(logits: Tensor, truth: Tensor, trust: Tensor) -> Tensor:
    guess = torch.sigmoid(logits) * trust
    dice = (2 * (guess * truth).sum() + 1) / ((guess + truth * trust).sum() + 1)
    return entropy_of(logits, truth, trust) + 0.5 * (1 - dice)


def class_loss(logits: Tensor, batch: Batch, balance: Tensor) -> Tensor:
    """Large and small nuclei count alike."""
    shares = batch.classes * balance.view(-1, 1, 1) / batch.area.clamp(min=60)
    weights = shares.sum(1, keepdim=True)
    smoothed = 0.95 * shares + 0.05 / logits.shape[1] * weights
    return -(smoothed * logits.log_softmax(1)).sum() / (weights.sum() + 2)


def loss_of(maps: Tensor, batch: Batch, outputs: Outputs, balance: Tensor, class_weight: float) -> Tensor:
    nucleus, core, shape, epithelium, classes = outputs.split(maps)
    shape_trust = batch.trust * batch.has_shape
    loss = mask_loss(nucleus, batch.nucleus, batch.trust)
    loss = loss + 0.5 * mask_loss(core, torch.sigmoid(25 * (batch.depth - CORE_DEPTH)), shape_trust)
    if outputs.has_offsets:
        errors = functional.smooth_l1_loss(PIXELS_PER_LOGIT * shape, batch.offset, reduction="none", beta=0.7)
        weights = shape_trust * (batch.area > 0) * (100 / batch.area.clamp(min=50)).sqrt()
        loss = loss + 0.2 * mean_of(errors, weights)
    else:
        loss = loss + entropy_of(shape, batch.depth, shape_trust)
    if outputs.classes:
        loss = loss + class_weight * class_loss(classes, batch, balance)
    if outputs.has_epithelium:
        loss = loss + 0.45 * entropy_of(epithelium, 0.01 + 0.98 * batch.epithelium, batch.epithelium_trust)
    return loss


def class_balance(draw: Callable[[], Batch]) -> Tensor:
    """The weights that make all classes count alike."""
    batches = (draw() for _ in range(16))
    drawn = sum((batch.classes / batch.area.clamp(min=60)).sum((0, 2, 3)) for batch in batches) + torch.tensor(1e-3)
    return (drawn.mean() / drawn).clamp(max=10)


def orthogonalised(matrix: Tensor) -> Tensor:
    """Brings all singular values near 1, by the Newton-Schulz steps of Muon (Jordan and others, 2024).

    The steps are taken on the Gram matrix, which is far smaller. That needs the precision of 32 bits.
    """
    matrix = matrix / (matrix.norm() + 1e-7)
    gram, identity = matrix @ matrix.T, torch.eye(len(matrix))
    product = identity
    for _ in range(5):
        factor = torch.addmm(gram, gram, gram, beta=-4.7750, alpha=2.0315) + 3.4445 * identity
        product, gram = factor @ product, factor @ gram @ factor
    return product @ matrix


def settle(network: Network, draw: Callable[[], Batch]) -> None:
    """Fixes the norms' statistics. Those of the last few batches would shift the types by chance."""
    torch.optim.swa_utils.update_bn((torch.cat([draw().image for _ in range(4)]) for _ in range(25)), network)
    network.eval()


def learn(network: Network, draw: Callable[[], Batch], schedule: Schedule, balance: Tensor, checkpoint: Path) -> None:
    """The hidden weights follow Muon, which Debian's PyTorch lacks, and the rest Adam."""
    hidden = [convolution.weight for convolution in network.convolutions[:-1]]
    momenta = [torch.zeros_like(weights) for weights in hidden]
    adam = torch.optim.Adam([one for one in network.parameters() if not any(one is other for other in hidden)])
    began, losses = time.monotonic(), []
    network.train()
    for step in range(1, schedule.steps + 1):
        if step == schedule.steps + 1 - round(schedule.settled_share * schedule.steps):
            settle(network, draw)
        batch = draw()
        with torch.autocast("cpu", enabled=schedule.bfloat16):
            maps = network(batch.image)
        loss = loss_of(maps, batch, network.outputs, balance, schedule.class_weight)
        network.zero_grad(set_to_none=True)
        loss.backward()

        rate = schedule.rate_at(step)
        adam.param_groups[0]["lr"] = rate / 4
        adam.step()
        with torch.no_grad():
            for weights, momentum in zip(hidden, momenta):
                momentum.lerp_(weights.grad, 0.05)
                update = orthogonalised(weights.grad.lerp(momentum, 0.95).flatten(1))
                weights.mul_(1 - rate * WEIGHT_DECAY).sub_(update.view_as(weights), alpha=rate)

        losses.append(loss.item())
        if step % 200 == 0:
            print(
                f"step {step}: loss {sum(losses[-200:]) / 200:.4f}, {time.monotonic() - began:.0f} s", file=sys.stderr
            )
        if step % 1000 == 0:
            torch.save(network.state_dict(), checkpoint)
    torch.save(network.state_dict(), checkpoint)
    network.eval()
