"""Cutting a line into fields, and reading a number, as people and spreadsheets write them."""

from __future__ import annotations

import csv
import re
from contextlib import suppress
from math import isfinite

from kitestream.formats.source import BadLine, check_text
from kitestream.mapreduce import quoted

# Those that are tried unasked, the likeliest first. Any other is known by its bytes, in hexadecimal.
SEPARATORS = {"tab": b"\t", "semicolon": b";", "bar": b"|", "comma": b",", "space": b" ", "ctrl-a": b"\1"}
QUOTE = b'"'
NUMBER = re.compile(rb"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eEdD][-+]?\d+)?")
THOUSANDS = re.compile(rb"[-+]?[1-9]\d{0,2},\d{3}")
UNICODE_MINUS = "\N{MINUS SIGN}".encode()
LITERAL = re.compile(rb"""u?("[^"\\]*(?:\\.[^"\\]*)*"|'[^'\\]*(?:\\.[^'\\]*)*')""")
ESCAPING = re.compile(
    rb'"[^"\\]*(?:(?:\\.|"")[^"\\]*)*"', re.S
)  # A quoted field with backslashes for escapes.


class OpenQuote(BadLine):
    """The line ends inside a quoted field."""


def mark_of(separator: str) -> bytes:
    return SEPARATORS.get(separator) or bytes.fromhex(separator)


def separator_of(mark: bytes) -> str:
    return next((name for name, known in SEPARATORS.items() if mark in (known, name.encode())), mark.hex())


def split_fields(line: bytes, separator: str, quote: bytes = b"", backslash: bool = False) -> list[bytes]:
    """A line's fields, without the blanks around them or the empty ones at its end."""
    mark = mark_of(separator)
    if separator == "bar" and line.startswith(mark) and line.rstrip().endswith(mark):
        line = line[1:]  # A table's frame.
    if quote and quote in line and len(mark) == 1:
        fields = split_escaped(line.strip(b" "), mark, quote, backslash)
    elif separator == "space":
        return line.split()
    else:
        fields = line.split(mark)
    fields = [field.strip() for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    # Several blanks stand for any longer run, as between aligned columns.
    return list(filter(None, fields)) if mark.startswith(b"  ") else fields


def split_escaped(line: bytes, mark: bytes, quote: bytes, backslash: bool) -> list[bytes]:
    """A quote inside quotes is doubled, or follows a backslash. `backslash` says which wins where both would do."""

    def doubled(field: re.Match[bytes]) -> bytes:
        return re.sub(rb'\\(["\\])', lambda it: it[1].replace(QUOTE, 2 * QUOTE), field[0])

    if b"\\" not in line or quote != QUOTE:
        return split_quoted(line, mark, quote)
    first, second = [line, ESCAPING.sub(doubled, line)][:: -1 if backslash else 1]
    try:
        return split_quoted(first, mark, quote)
    except BadLine as cause:
        with suppress(BadLine):
            return split_quoted(second, mark, quote)
        raise cause


def split_quoted(line: bytes, mark: bytes, quote: bytes) -> list[bytes]:
    check_text(line)
    limit = csv.field_size_limit(max(len(line), csv.field_size_limit()))
    dialect = {"delimiter": mark.decode(), "quotechar": quote.decode()}
    rows = csv.reader([line.decode()], skipinitialspace=True, strict=True, **dialect)  # type: ignore[arg-type]
    try:
        return [field.encode() for field in next(rows)]
    except csv.Error as error:
        if "end of data" in str(error):
            raise OpenQuote("a quote is not closed") from None
        raise BadLine('text follows a closing quote; inside quotes, write " as ""') from None
    finally:
        csv.field_size_limit(limit)  # It is the whole process's.


def split_loosely(line: bytes, separator: str, quote: bytes = QUOTE) -> list[bytes]:
    """For looking at a file's head, where a broken line must not stop the look."""
    try:
        return split_fields(line, separator, quote)
    except BadLine:
        return split_fields(line, separator)


def unquote_literal(name: bytes) -> bytes:
    """A name as Python or JSON prints it. One without quotes, such as a number, stays as it is."""
    found = LITERAL.fullmatch(name)
    if not found or b"\\" not in name:
        return found[1][1:-1] if found else name
    try:
        import ast  # Few files need these, and every task would wait for them.
        import json

        text = (
            json.loads(name)
            if name.startswith(QUOTE) and b"\\x" not in name
            else ast.literal_eval(name.decode())
        )
        return str(text).encode()
    except (ValueError, SyntaxError):
        raise BadLine(f"{quoted(name)} has a bad escape") from None


def is_number(text: bytes) -> bool:
    return NUMBER.fullmatch(text.replace(UNICODE_MINUS, b"-")) is not None


def count_up(labels: list[bytes]) -> bool:
    """Whether these are 0, 1, 2, ... or 1, 2, 3, ..., as programs number rows and columns."""
    start = int(labels[0] == b"1")
    return labels == [b"%d" % number for number in range(start, start + len(labels))]


def read_number(text: bytes, separator: str = "space") -> int | float:
    """An integer, exact at any size, or a finite float. A decimal comma is read where it can be nothing else."""
    if text.isdigit():
        return int(text)
    text = text.replace(UNICODE_MINUS, b"-")
    if not NUMBER.fullmatch(text):
        raise BadLine(f"{quoted(text)} is not a number" if text else "a number is missing; write 0 for none")
    if text.lstrip(b"+-").isdigit():
        return int(text)
    if b"," in text and separator != "semicolon" and THOUSANDS.fullmatch(text):
        raise BadLine(
            f"the comma in {quoted(text)} may mark decimals or thousands; write a point, or nothing"
        )
    value = float(text.translate(FLOAT_SPELLING))
    if not isfinite(value):
        raise BadLine(f"{quoted(text)} is too large for a floating-point number")
    return value


# Fortran, which wrote many Matrix Market files, marks a double's exponent with D.
FLOAT_SPELLING = bytes.maketrans(b",dD", b".ee")
