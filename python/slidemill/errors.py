"""What slidemill raises. Each has the message that the command would print."""


class Error(Exception):
    """The base of the others."""


class UsageError(Error, ValueError):
    """A mistake in an argument, a pipeline or a manifest. Nothing has run."""


class SlideError(Error):
    """An image or a stored result cannot be used. In `run`, a slide that fails raises nothing."""


class OutputError(Error):
    """Results cannot be written."""


class JobStopped(Error):
    """The job has stopped early, as on a full disk. The same call goes on with it."""
