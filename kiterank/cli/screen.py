"""A job's progress on standard error: one changing line on a terminal, and plain lines otherwise."""

from __future__ import annotations

import os
import sys
import time

from kiterank.progress import Listener

BAR = 20
SECONDS_BETWEEN_STEPS = 1


class Screen(Listener):
    def __init__(self) -> None:
        super().__init__(self.keep)
        self.is_terminal = sys.stderr.isatty()
        self.shown, self.shown_at = "", time.monotonic()
        if self.is_terminal:
            self.report = self.mention

    def keep(self, text: str) -> None:
        self.show("", None)
        print(text, file=sys.stderr, flush=True)

    def mention(self, text: str) -> None:
        """In a run of tiny steps, one now and then shows that it goes on."""
        if time.monotonic() - self.shown_at > SECONDS_BETWEEN_STEPS:
            self.show(text.partition(":")[0], None)

    def show(self, text: str, share: float | None) -> None:
        if share is not None:
            text = f"[{'#' * int(share * BAR):-<{BAR}}] {share:4.0%} {text}"
        if self.is_terminal and text != self.shown:
            width = os.get_terminal_size(sys.stderr.fileno()).columns or 80
            print(f"\r\x1b[K{text[: width - 1]}", end="", file=sys.stderr, flush=True)
            self.shown, self.shown_at = text, time.monotonic()
