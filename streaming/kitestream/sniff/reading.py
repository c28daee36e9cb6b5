"""The outcome of guessing: a layout, and the checks that the rest of the input must pass for it to stand."""

from __future__ import annotations

from typing import Any, NamedTuple

from kitestream.formats.layout import Layout
from kitestream.formats.option_text import read_settings, write_settings
from kitestream.mapreduce import InputError

# These may mark a missing value, or be names: NA is Namibia.
NULL_LIKE_WORDS = frozenset([b"NULL", b"null", b"None", b"NA", b"NaN", b"nan"])


class Checks(NamedTuple):
    """What was guessed from the first lines, and so must be checked on all. Mappers get this as `--checks`."""

    # Edges, link lists or adjacency lists were chosen by the shape of the lines or by a template, and not by a header
    # or an option. A line that suggests another format then stops the run.
    guessed_format: bool = False
    # The header was known only by the whole numbers below it, so all ids must be such.
    header_above_ids: bool = False
    one_link_per_line: bool = False  # The first lines had one plain link each, but later ones may have lists.
    # The names on a first line that may yet prove to be a header or a count.
    first_line: tuple[bytes, ...] = ()
    counts: bool = False  # Two lines above the links were taken for the numbers of pages and of links.
    # A later line that looks like another header, or like a total, stops the run.
    later_headers: bool = False
    integer_ids: bool = False  # Pages are whole numbers, so the few other names are reported.
    float_targets: bool = False  # All the first targets ended in .0, so such ids are no surprise.
    appearance: str = ""  # What the first rows of each file must look like: see whole_input/file_start.py.
    konect_direction: str = ""  # What a KONECT header in any of the files must say.

    def __str__(self) -> str:
        return "/".join(write_settings(self._asdict(), self._field_defaults, {}))

    @staticmethod
    def parse(text: str) -> Checks:
        try:
            return Checks(**read_settings(text.split("/") if text else [], Checks._field_defaults, {}))
        except ValueError as cause:
            raise InputError(f"--checks {text}: {cause}; copy it from --dry-run, or leave it out") from None


class Reading(NamedTuple):
    """One way to read an input."""

    layout: Layout
    checks: Checks = Checks()

    def with_checks(self, **fields: Any) -> Reading:
        return self._replace(checks=self.checks._replace(**fields))

    def with_dialect(self, **fields: Any) -> Reading:
        return self._replace(layout=self.layout.with_dialect(**fields))

    @property
    def expects_one_line_per_page(self) -> bool:
        """True if the guess holds only as long as no page starts two lines."""
        are_lists = self.layout.format in ("links", "adjacency") and not self.layout.dialect.pattern
        return are_lists and self.checks.guessed_format

    @property
    def null_like_words(self) -> frozenset[bytes]:
        """The words that are names only if they occur both as a source and as a target."""
        dialect = self.layout.dialect
        is_users_pattern = dialect.pattern and not self.checks.guessed_format
        are_nulls_known = dialect.null or dialect.no_null or dialect.unquoted_na
        return frozenset() if are_nulls_known or is_users_pattern else NULL_LIKE_WORDS
