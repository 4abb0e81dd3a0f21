"""Shows the library's messages and its progress."""

from __future__ import annotations

import logging
import sys
from typing import Any

LOGGER = logging.getLogger("slidemill")
LEVELS = (logging.INFO, logging.WARNING, logging.ERROR)


class Listener:
    """The library calls `message` and `progress`. The latter runs on the caller's thread, and so notices Ctrl-C."""

    def __init__(self, shows_progress: bool | None) -> None:
        if shows_progress is None:
            shows_progress = "ipykernel" in sys.modules or (sys.stderr is not None and sys.stderr.isatty())
        self.bar: Any = None
        if shows_progress:
            from tqdm import tqdm

            self.bar = tqdm(unit="tile", delay=0.2)

    def __enter__(self) -> Listener:
        return self

    def __exit__(self, *exception: object) -> None:
        if self.bar is not None:
            self.bar.close()

    def message(self, level: int, text: str) -> None:
        if self.bar is not None and LOGGER.isEnabledFor(LEVELS[level]):
            self.bar.clear()
        LOGGER.log(LEVELS[level], "%s", text)

    def progress(self, tiles_done: int, tiles: int, slides_done: int, slides: int) -> None:
        if self.bar is None:
            return
        self.bar.total = tiles or None
        self.bar.set_postfix_str(f"{slides_done} of {slides} slides" if slides > 1 else "", refresh=False)
        self.bar.update(tiles_done - self.bar.n)
