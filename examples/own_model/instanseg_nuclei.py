"""InstanSeg's model for nuclei in brightfield, for {op: python}. It needs `pip install instanseg-torch`."""

import os
from typing import Any

import numpy as np
import torch
from instanseg import InstanSeg
from numpy.typing import NDArray

# This runs once on each worker. A cluster's nodes may be offline, so a file can take the place of the download.
WEIGHTS = os.environ.get("INSTANSEG_WEIGHTS")
MODEL = InstanSeg(torch.jit.load(WEIGHTS) if WEIGHTS else "brightfield_nuclei", verbosity=0)


def segment(pixels: NDArray[np.uint8], mpp: float) -> Any:
    # The model would otherwise stretch each patch by its own percentiles, and so see a nucleus differently in each.
    with torch.no_grad():
        return MODEL.eval_small_image(pixels / np.float32(255), mpp, normalise=False, return_image_tensor=False)
