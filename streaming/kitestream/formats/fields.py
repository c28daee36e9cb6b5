"""Cutting a line into fields, and reading a number, as people and spreadsheets write them."""

from __future__ import annotations

import csv
import re
from math import isfinite

from kitestream.formats.source import BadLine, check_text
from kitestream.mapreduce import quoted

SEPARATORS = {"tab": b"\t", "semicolon": b";", "comma": b",", "space": b" "}
NUMBER = re.compile(rb"[-+]?(?:\d+(?:[.,]\d*)?|[.,]\d+)(?:[eEdD][-+]?\d+)?")
THOUSANDS = re.compile(rb"[-+]?[1-9]\d{0,2},\d{3}")
UNICODE_MINUS = "\N{MINUS SIGN}".encode()
# Excel's own hint at the top of a file.
SEPARATOR_HINT = re.compile(rb'"?sep=."?\s*', re.IGNORECASE)


class OpenQuote(BadLine):
    """The line ends inside a quoted field."""


def split_fields(line: bytes, separator: str, quotes: bool = False) -> list[bytes]:
    """A line's fields, without the blanks around them or the empty ones at its end."""
    mark = SEPARATORS[separator]
    if quotes and b'"' in line:
        fields = split_quoted(line.strip(b" "), mark)
    elif separator == "space":
        return line.split()
    else:
        fields = line.split(mark)
    fields = [field.strip() for field in fields]
    while fields and not fields[-1]:
        fields.pop()
    return fields


def split_quoted(line: bytes, mark: bytes) -> list[bytes]:
    check_text(line)
    limit = csv.field_size_limit(max(len(line), csv.field_size_limit()))
    rows = csv.reader([line.decode()], delimiter=mark.decode(), skipinitialspace=True, strict=True)
    try:
        return [field.encode() for field in next(rows)]
    except csv.Error as error:
        if "end of data" in str(error):
            raise OpenQuote("a quote is not closed") from None
        raise BadLine('text follows a closing quote; inside quotes, write " as ""') from None
    finally:
        csv.field_size_limit(limit)  # It is the whole process's.


def split_loosely(line: bytes, separator: str, quotes: bool) -> list[bytes]:
    """For looking at a file's head, where a broken line must not stop the look."""
    try:
        return split_fields(line, separator, quotes)
    except BadLine:
        return split_fields(line, separator)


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
