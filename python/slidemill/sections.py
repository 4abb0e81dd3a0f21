"""The maps between serial sections that `slidemill register` writes."""

from __future__ import annotations

from typing import TYPE_CHECKING

from slidemill._arguments import AnyPath, as_path
from slidemill._library import core

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray


class Transform:
    """A section's ID.transform.json. Points are pairs of x and y, in pixels of level 0."""

    def __init__(self, path: AnyPath) -> None:
        self.path = as_path(path)

    def to_reference(self, points: ArrayLike) -> NDArray[np.float64]:
        """Where points of the section lie on its block's reference."""
        return self._apply(points, True)

    def to_section(self, points: ArrayLike) -> NDArray[np.float64]:
        """Where points of the reference lie on the section."""
        return self._apply(points, False)

    def _apply(self, points: ArrayLike, is_to_reference: bool) -> NDArray[np.float64]:
        import numpy as np

        array = np.array(points, np.float64, order="C")
        if array.shape[-1:] != (2,):
            raise ValueError(f"points are pairs of x and y, but these have the shape {array.shape}")
        return core.apply_transform(self.path, is_to_reference, array.reshape(-1, 2)).reshape(array.shape)
