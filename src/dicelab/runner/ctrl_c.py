"""How the command hears Ctrl-C.

Python would raise KeyboardInterrupt wherever the program happens to be. Inside a library that
error can be swallowed, or leave a lock held for ever. So our handler raises nothing. It ends the
process at once; or, while there are kernels and files to clear up, it leaves a note for `check`.
"""

import os
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

INTERRUPTED = 130  # the exit status
PATIENCE = 5  # seconds for which a further Ctrl-C lets the clearing up go on

_is_put_off = False
_pressed_at: float | None = None


def listen(farewell: str) -> None:
    """Take over Ctrl-C for the rest of this process. A polite kill counts as one too."""

    def leave_at_once() -> None:
        # Not print, which must not be called from the middle of another print.
        os.write(sys.stderr.fileno(), f"{farewell}\n".encode())
        os._exit(INTERRUPTED)

    def hear(*_: object) -> None:
        global _pressed_at
        if _pressed_at is not None:
            # A double tap lets the clearing up finish. A later press means that it is stuck.
            if time.monotonic() - _pressed_at > PATIENCE:
                leave_at_once()
        elif _is_put_off:
            _pressed_at = time.monotonic()
        else:
            leave_at_once()

    signal.signal(signal.SIGINT, hear)
    signal.signal(signal.SIGTERM, hear)


@contextmanager
def put_off() -> Iterator[None]:
    """In this block, Ctrl-C takes effect at the next `check`, or else at the end."""
    global _is_put_off
    _is_put_off = True
    try:
        yield
    finally:
        _is_put_off = False
        check()


def check() -> None:
    """Raise KeyboardInterrupt if Ctrl-C has been pressed. Call this where it is safe to stop."""
    if _pressed_at is not None:
        raise KeyboardInterrupt
