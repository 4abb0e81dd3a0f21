"""Finds, types and measures every cell in whole-slide pathology images.

>>> found = slidemill.analyze("cells", pixels, mpp=0.25)  # an array in memory
>>> study = slidemill.run("cells", ["a.svs", "b.svs"], out="out")  # slides, into a folder
>>> study = slidemill.open("out")
>>> study.slides, study["a"].objects, study.summarize(by="id")
"""

from slidemill._library import core
from slidemill.analysis import analyze, run, sweep
from slidemill.errors import Error, JobStopped, OutputError, SlideError, UsageError
from slidemill.results import Analysis, Objects, Slide, Study, open
from slidemill.sections import Transform

__version__: str = core.version
__all__ = [
    "Analysis",
    "Error",
    "JobStopped",
    "Objects",
    "OutputError",
    "Slide",
    "SlideError",
    "Study",
    "Transform",
    "UsageError",
    "analyze",
    "open",
    "run",
    "sweep",
]
