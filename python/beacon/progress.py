"""A bar for statements that take a while, in a notebook or on a terminal."""

import sys
import time
from typing import Any

_DELAY_SECONDS = 1.0
_WIDTH = 30


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")


def can_show() -> bool:
    return _in_notebook() or (sys.stderr is not None and sys.stderr.isatty())


class Progress:
    def __init__(self) -> None:
        self._since: float | None = None
        self._display: Any = None
        self._is_printed = False

    def __call__(self, fraction: float) -> None:
        """`fraction` is negative where it is unknown."""
        self._since = self._since or time.monotonic()
        seconds = time.monotonic() - self._since
        if seconds < _DELAY_SECONDS:
            return
        label = f"{seconds:.0f} s" if fraction < 0 else f"{fraction:.0%}, {seconds:.0f} s"
        if _in_notebook():
            self._show_html(f"<progress{'' if fraction < 0 else f' value={fraction:.3f}'}></progress> {label}")
        else:
            print(f"\r[{'#' * round(max(fraction, 0) * _WIDTH):{_WIDTH}}] {label}", end="", file=sys.stderr, flush=True)
            self._is_printed = True

    def end(self) -> None:
        if self._display is not None:
            self._show_html("")
        if self._is_printed:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
        self._since, self._display, self._is_printed = None, None, False

    def _show_html(self, html: str) -> None:
        if self._display is None:
            self._display = sys.modules["IPython.display"].display({"text/html": html}, raw=True, display_id=True)
        else:
            self._display.update({"text/html": html}, raw=True)
