"""The two kinds of failure that reach a user as a message and an exit status, never as a traceback."""


class KiterankError(Exception):
    """A failure whose message says where, what, and what to do."""

    status = 3


class InputError(KiterankError):
    """The input or the command line is wrong; running again cannot help."""

    status = 2


class EngineError(KiterankError):
    """A process, Hadoop, Spark or a server failed."""
