"""Random tensors for a batch of crops."""

import math

import torch
from torch import Tensor
from torch.nn import functional


class Chance:
    """Draws one value for each crop, in the shape (crop, 1, 1, 1), unless another shape is named."""

    def __init__(self, count: int) -> None:
        self.count = count

    def uniform(self, low: float, high: float, shape: tuple[int, ...] = (1, 1, 1)) -> Tensor:
        return torch.empty(self.count, *shape).uniform_(low, high)

    def log_uniform(self, low: float, high: float) -> Tensor:
        return self.uniform(math.log(low), math.log(high)).exp()

    def normal(self, deviation: float, shape: tuple[int, ...]) -> Tensor:
        return torch.empty(self.count, *shape).normal_(0, deviation)

    def happens(self, share: float) -> Tensor:
        return self.uniform(0, 1) < share

    def smooth_noise(self, side: int, cells: int) -> Tensor:
        return functional.interpolate(self.normal(1.2, (1, cells, cells)), (side, side), mode="bilinear")
