"""A program that runs beside a test."""

import subprocess
from contextlib import contextmanager

from tests.support.live import PATIENCE_SECONDS


@contextmanager
def running(*command, log, **options):
    """Keeps a program running, with its output in the file `log`."""
    with log.open("w") as output:
        process = subprocess.Popen(
            [*map(str, command)], stdin=subprocess.DEVNULL, stdout=output, stderr=output, **options
        )
    try:
        yield process
    except BaseException:
        print(log.read_text()[-4000:])
        raise
    finally:
        process.kill()
        process.wait(PATIENCE_SECONDS)
