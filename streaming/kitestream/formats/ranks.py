"""The formats in which a ranking is printed, and the orders they run in."""

import re
from collections.abc import Callable, Iterable, Iterator
from decimal import ROUND_HALF_UP, Context, Decimal
from struct import pack

from kitestream.formats.numbers import SIGN, UNSIGNED_NUMBER
from kitestream.mapreduce import InputError

FORMATS = ("pairs", "nodes", "tsv", "csv", "parquet")  # For Parquet, tasks print tsv.
FIXED_FORMATS = ("pairs", "nodes")  # Those with ten decimals.
PUNCTUATION = {
    "pairs": (b"(", b",", b")\n"),
    "nodes": (b"", b": ", b"\n"),
    "tsv": (b"", b"\t", b"\n"),
    "csv": (b"", b",", b"\n"),
}
CSV_HEADER = b"page,rank\n"
GROUP_FORMATS = ("tsv", "csv", "parquet")  # For the result of --personalize-each.
GROUP_COLUMNS = b"group", b"page", b"rank"
GROUP_CSV_HEADER = b",".join(GROUP_COLUMNS) + b"\n"
TEN_PLACES = Decimal("1e-10")
JAVA_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)
# A name that already starts with quotes gets one more, so that readers can always take one off.
FORMULA = re.compile(rb"'*[=+\-@]")
PLAIN_NUMBER = re.compile(SIGN + UNSIGNED_NUMBER)
INTEGER = re.compile(rb"(-?)0*(\d+)")
COMPLEMENT = bytes.maketrans(b"0123456789", b"9876543210")


def ten_decimals(rank: float) -> bytes:
    """Print a rank as Java's %.10f does: it rounds the shortest decimal form half up, not the exact binary value."""
    return format(Decimal(repr(rank)).quantize(TEN_PLACES, context=JAVA_ROUNDING), "f").encode()


def guard(page: bytes) -> bytes:
    """Keep a spreadsheet from running a name as a formula."""
    return b"'" + page if FORMULA.match(page) and not PLAIN_NUMBER.fullmatch(page) else page


def unguard(page: bytes) -> bytes:
    """Take off the apostrophe that `guard` put before a name."""
    return page[1:] if page.startswith(b"'") and FORMULA.match(page) else page


def csv_field(page: bytes) -> bytes:
    page = guard(page)
    # A semicolon too, since it ends a cell for spreadsheets in much of Europe.
    return b'"%b"' % page.replace(b'"', b'""') if re.search(rb'[",;]', page) else page


def full_precision(rank: float) -> bytes:
    return b"%r" % rank


def punctuation_of(format: str) -> tuple[bytes, bytes, bytes]:
    """Return what stands before a line's name, between that and the rank, and after the rank."""
    if format not in PUNCTUATION:
        raise InputError(f"--format {format}: expected pairs, nodes, tsv or csv")
    return PUNCTUATION[format]


def line_writer(format: str) -> Callable[[bytes, float], bytes]:
    before, between, after = punctuation_of(format)
    name = csv_field if format == "csv" else bytes
    number = ten_decimals if format in FIXED_FORMATS else full_precision
    return lambda page, rank: before + name(page) + between + number(rank) + after


def format_ranking(ranking: Iterable[tuple[bytes, float]], format: str) -> Iterator[bytes]:
    """Yield the lines of a whole result, from pages that are already in order."""
    write = line_writer(format)
    if format == "csv":
        yield CSV_HEADER
    for page, rank in ranking:
        yield write(page, rank)


def rank_key(page: bytes, rank: float) -> bytes:
    """Return bytes that sort from the highest rank down, and equal ranks by name.

    Hadoop's numeric comparator knows no exponents, but a double that is not negative sorts as its bits do.
    """
    return b"%016x%b" % (0xFFFF_FFFF_FFFF_FFFF - int.from_bytes(pack(">d", rank), "big"), page)


def node_key(page: bytes) -> bytes:
    """Return bytes that sort whole numbers by value, and other names after them."""
    number = INTEGER.fullmatch(page)
    if not number:
        return b"2" + page
    magnitude = b"%09d%b" % (len(number[2]), number[2])
    return (b"0" + magnitude.translate(COMPLEMENT) if number[1] else b"1" + magnitude) + page


def default_format(convention: str) -> str:
    """Return the format to print. Ranks that add up to 1 are too small for the ten decimals of `pairs`."""
    return "tsv" if convention == "probability" else "pairs"
