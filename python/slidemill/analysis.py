"""Runs pipelines. Other threads go on meanwhile, and Ctrl-C stops the work in good order."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

from slidemill._arguments import AnyPath, Words, as_assignments, as_image, as_path, as_paths, as_words
from slidemill._library import core
from slidemill._listener import Listener
from slidemill.errors import JobStopped, UsageError
from slidemill.results import Analysis, Study

if TYPE_CHECKING:
    from numpy.typing import ArrayLike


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


def _assign(options: object, values: Mapping[str, Any]) -> None:
    for name, value in values.items():
        try:
            if value is not None:
                setattr(options, name, value)
        except TypeError:
            raise TypeError(f"{name} cannot be {value!r}") from None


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
    if isinstance(memory, str):
        text, memory = memory, core.parse_byte_count(memory)
        if memory is None:
            raise UsageError(f'memory cannot be "{text}"; it takes a size such as 512M or 8G')
    slides = as_paths(inputs)
    files = {
        "pipeline": pipeline,
        "out": out,
        "roi": roi,
        "labels": labels,
        "objects": objects,
        "corrections": corrections,
    }
    options = core.JobOptions()
    _assign(options, {name: as_path(path) for name, path in files.items() if path is not None})
    _assign(options, {"inputs": slides, "command": ["slidemill.run", as_path(pipeline), *slides]})
    _assign(options, {"write": as_words(write), "devices": as_words(devices), "set": as_assignments(set)})
    _assign(options, {"jpeg_quality": jpeg_quality, "tile_size": tile_size, "threads": threads, "memory": memory})
    _assign(options, {"skip_damaged": bool(skip_damaged), "overwrite": bool(overwrite)})
    _assign(options, {"report_columns": as_words(report_columns)})
    _assign(options.listing, {"mpp": mpp, "series": series, "recursive": bool(recursive)})
    _assign(options.listing, {"with_": None if with_ is None else as_path(with_)})
    with Listener(progress) as listener:
        reason = core.run_job(options, listener)
    if reason is not None:
        raise JobStopped(f"the job has stopped early: {reason}. What is finished is kept; run it again to go on")
    return Study(out)
