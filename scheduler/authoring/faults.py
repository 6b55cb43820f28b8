"""Says what went wrong in a plugin, and on which of its lines."""

import traceback

# A plugin that calls sys.exit must not end the scheduler either.
FAULTS = (Exception, SystemExit)
MAX_MESSAGE_LENGTH = 500


def describe(error: BaseException, file: str = "", otherwise: str = "") -> str:
    """With the innermost line that is in `file`; failing that `otherwise`, or else the innermost line of all."""
    if isinstance(error, SyntaxError) and error.filename:
        return f"SyntaxError: {error.msg} ({error.filename}:{error.lineno})"
    frames = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    inside = [f"{name}:{line}" for name, line in frames if name == file]
    place = inside[-1] if inside else otherwise or "{}:{}".format(*frames[-1])
    text = traceback.format_exception_only(error)[0].strip()[:MAX_MESSAGE_LENGTH]
    return f"{text} ({place})".encode(errors="replace").decode()
