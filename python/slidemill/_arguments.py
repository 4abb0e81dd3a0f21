"""Turns what a caller passes into what the library takes."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from slidemill._library import core
from slidemill.errors import UsageError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import ArrayLike, NDArray

AnyPath = str | os.PathLike[str]
Words = str | Iterable[str]


def as_path(path: AnyPath) -> str:
    return os.path.expanduser(os.fsdecode(path))


def as_paths(paths: AnyPath | Iterable[AnyPath]) -> list[str]:
    return [as_path(paths)] if isinstance(paths, str | bytes | os.PathLike) else [as_path(one) for one in paths]


def as_words(words: Words) -> list[str]:
    """One text may hold several, with commas, as on the command line."""
    return words.split(",") if isinstance(words, str) else list(words)


def as_bytes(size: int | str) -> int:
    count = core.parse_byte_count(size) if isinstance(size, str) else size
    if count is None:
        raise UsageError(f'memory cannot be "{size}"; it takes a size such as 512M or 8G')
    return count


def as_yaml(value: Any) -> str:
    """JSON is also YAML. A text stays one value, whatever it holds."""
    return json.dumps(
        value, default=lambda one: one.tolist() if hasattr(one, "tolist") else as_path(one), ensure_ascii=False
    )


def as_assignments(settings: Mapping[str, Any] | None) -> list[str]:
    if settings is not None and not isinstance(settings, Mapping):
        raise TypeError('set takes a dictionary, such as {"weak.above": 90}')
    return [f"{key}={as_yaml(value)}" for key, value in (settings or {}).items()]


def as_image(pixels: ArrayLike) -> NDArray[np.uint8]:
    import numpy as np

    if isinstance(pixels, str | os.PathLike):
        raise TypeError("analyze takes an array of pixels; for a file, use slidemill.run")
    image = np.asarray(pixels)
    if image.dtype != np.uint8:
        raise TypeError(f"pixels must be of the type uint8, from 0 to 255, but are {image.dtype}")
    if image.ndim != 3 or image.shape[2] != 3 or image.size == 0:
        remedy = ""
        if image.ndim == 3 and image.shape[2] == 4:
            remedy = "; pixels[..., :3] leaves out the alpha channel"
        elif image.ndim == 3 and image.shape[0] == 3:
            remedy = "; pixels.transpose(1, 2, 0) puts the colours last"
        raise UsageError(f"pixels must have the shape (height, width, 3), but have {image.shape}{remedy}")
    return np.ascontiguousarray(image)
