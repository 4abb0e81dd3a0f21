"""Runs pipelines. Other threads go on meanwhile, and Ctrl-C stops the work in good order."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from slidemill._arguments import (
    AnyPath,
    Words,
    as_assignments,
    as_bytes,
    as_image,
    as_path,
    as_paths,
    as_words,
    as_yaml,
)
from slidemill._library import core
from slidemill._listener import Listener
from slidemill.errors import JobStopped
from slidemill.results import Analysis, Study

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike

_CONVERSIONS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("pipeline", "out", "roi", "labels", "objects", "corrections", "with_"), as_path),
    **dict.fromkeys(("write", "devices", "report_columns"), as_words),
    **dict.fromkeys(("recursive", "skip_damaged", "overwrite"), bool),
    "set": as_assignments,
    "memory": as_bytes,
}


def analyze(
    pipeline: AnyPath,
    pixels: ArrayLike,
    mpp: float | None = None,
    *,
    set: Mapping[str, Any] | None = None,
    threads: int | None = None,
    progress: bool | None = None,
) -> Analysis:
    """Finds and measures the objects of an image in memory, and writes no file.

    Args:
        pipeline: A built-in pipeline's name, such as "cells", or a YAML file.
        pixels: Red, green and blue as uint8, in the shape (height, width, 3). It may be any view of an array.
        mpp: Microns per pixel. Every built-in pipeline needs it.
        set: Changes to the pipeline, such as {"weak.above": 90}.
        threads: How many cores to use. By default it takes all.
        progress: Whether to show a bar. By default it does in a terminal and in a notebook.
    """
    image = as_image(pixels)
    with Listener(progress) as listener:
        scale = None if mpp is None else float(mpp)
        return Analysis(core.analyze(as_path(pipeline), image, scale, as_assignments(set), threads, listener))


def _run_job(
    pipeline: AnyPath, inputs: AnyPath | Iterable[AnyPath], progress: bool | None = None, **flags: Any
) -> None:
    options, slides = core.JobOptions(), as_paths(inputs)
    flags |= {"pipeline": pipeline, "inputs": slides, "command": ["slidemill.run", as_path(pipeline), *slides]}
    for name, value in flags.items():
        if value is None:
            continue
        converted = _CONVERSIONS[name](value) if name in _CONVERSIONS else value
        try:
            setattr(options.listing if hasattr(options.listing, name) else options, name, converted)
        except TypeError:
            raise TypeError(f"{name} cannot be {value!r}") from None
        except AttributeError:
            raise TypeError(f"there is no argument {name!r}") from None
    with Listener(progress) as listener:
        reason = core.run_job(options, listener)
    if reason is not None:
        raise JobStopped(f"the job has stopped early: {reason}. What is finished is kept; run it again to go on")


def run(
    pipeline: AnyPath,
    inputs: AnyPath | Iterable[AnyPath],
    out: AnyPath,
    *,
    write: Words = (),
    set: Mapping[str, Any] | None = None,
    mpp: float | None = None,
    series: int | None = None,
    recursive: bool = False,
    with_: AnyPath | None = None,
    roi: AnyPath | None = None,
    labels: AnyPath | None = None,
    objects: AnyPath | None = None,
    corrections: AnyPath | None = None,
    of: str | None = None,
    jpeg_quality: int | None = None,
    tile_size: int | None = None,
    threads: int | None = None,
    memory: int | str | None = None,
    devices: Words = (),
    report_columns: Words = (),
    skip_damaged: bool = False,
    overwrite: bool = False,
    progress: bool | None = None,
) -> Study:
    """Does what `slidemill run` does, in this process, and opens the results. The same call resumes a stopped job.

    A slide that fails raises nothing: it is logged, and has its status and its reason in `Study.slides`.

    Args:
        pipeline: A built-in pipeline's name, such as "cells", or a YAML file.
        inputs: One or more slides, folders of them, manifests, or earlier output folders.
        out: The output folder.
        write: The data files, such as ["parquet"]. By default they are "table" and "geojson".
        set: Changes to the pipeline, such as {"weak.above": 90}.
        with_: A table that gives the slides more columns, as `--with` does.
        jpeg_quality: That of an image which the pipeline writes. By default it is lossless.
        memory: A number of bytes, or a text such as "8G".
        progress: Whether to show a bar. By default it does in a terminal and in a notebook.

    The other arguments are the flags of those names, which `slidemill run --help` describes.

    Raises:
        UsageError: An argument, the pipeline or a manifest has a mistake.
        JobStopped: The job could not go on.
    """
    _run_job(**locals())
    return Study(out)


def sweep(
    pipeline: AnyPath,
    inputs: AnyPath | Iterable[AnyPath],
    out: AnyPath,
    parameter: str,
    values: Iterable[Any],
    **arguments: Any,
) -> pd.DataFrame:
    """Runs the pipeline with each value of a parameter, as `--sweep` does, and gives the table of sweep.csv.

    Args:
        parameter: As for `set`, such as "grade.positive".
        values: Numbers, or texts such as "8um2". Each gets a folder in `out`.
        arguments: Those of `run`.
    """
    import pandas as pd

    if isinstance(values, str):
        raise TypeError(f"values takes a list, such as [0.1, 0.2], not the text {values!r}")
    values = list(values)
    texts = [
        value if isinstance(value, str) and re.fullmatch(r"[\w.-]+", value) else as_yaml(value) for value in values
    ]
    _run_job(pipeline, inputs, out=out, sweep=f"{parameter}={','.join(texts)}", **arguments)
    return pd.read_csv(Path(as_path(out)) / "sweep.csv").assign(value=values)
