"""Reading --personalize: a page a line, with an optional weight."""

import re
from collections.abc import Iterator
from math import fsum

from kiterank.sniff.graph import Graph
from kiterank.storage import files
from kiterank.storage.base import File
from kiterank.storage.inputs import Input
from kitestream.formats.fields import SEPARATORS, is_number, split_fields, split_loosely
from kitestream.formats.graph import PERSONAL_FILE
from kitestream.formats.graph_lines import check_names, read_weight
from kitestream.formats.matrix import is_remark
from kitestream.formats.ranks import unguard
from kitestream.formats.source import BadLine, Source, check_text
from kitestream.mapreduce import InputError

# Unscaled weights set the size of the ranks, which exact sums hold from 2^-60 to 2^35.
UNSCALED = (1e-6, 1e10)
HEADER = re.compile(rb"(?i)weight|rank|value|score|personali[sz]ation")
SERIES = (b"", b"0")  # The header that pandas gives one.


def choose_separator(head: list[bytes], graph: Graph) -> str:
    """A tab always ends a name. Other marks do only before numbers, and a space only if names can hold none."""
    lines = [line for line in head if not is_remark(line)]
    for separator in [name for name in SEPARATORS if name != "space" or graph.layout.separator == "space"]:
        rows = [
            fields for line in lines if len(fields := split_loosely(line, separator, separator != "tab")) > 1
        ]
        if rows and (
            separator == "tab" or all(is_number(row[-1]) or HEADER.fullmatch(row[-1]) for row in rows)
        ):
            return separator
    return "tab"


def read_personalization(source: Input, graph: Graph, convention: str) -> tuple[File, float]:
    """A checked copy for the first step to read, and the total weight."""
    separator = choose_separator(source.head, graph)
    is_csv = separator in ("comma", "semicolon")
    weights: dict[bytes, float] = {}

    def records(file: File) -> Iterator[bytes]:
        with files.open_file(file) as stream:
            text = Source(stream, source.origin(file))
            for line in (line for chunk in text.read_chunks() for line in text.lines(chunk)):
                if not source.layout and re.match(rb"\s*[#%](\s|$)|[\s,;]*$", line):
                    continue
                try:
                    check_text(line)
                    page, *rest = split_fields(line, separator, is_csv) or [b""]
                    if rest and not weights and (HEADER.fullmatch(rest[0]) or (page, *rest) == SERIES):
                        continue
                    check_names([page])
                    page = unguard(page) if is_csv else page
                    if len(rest) > 1 or not page:
                        raise BadLine('expected "page" or "page<TAB>weight"')
                    if page in weights:
                        raise BadLine("the page is listed twice")
                    weights[page] = read_weight(rest[0], separator) if rest else 1.0
                except BadLine as cause:
                    raise text.complaint(line, cause) from None
                place = re.sub(r"[\t\r\n]", " ", f"{text.name}:{text.line}").encode(errors="replace")
                yield b"%b\t%r\t%b\n" % (page, weights[page], place)

    copy = source.copy(PERSONAL_FILE, [(file.path, records(file)) for file in source.files])
    total = fsum(weights.values())
    if not total:
        raise InputError("no page has a weight above 0", source.name)
    if convention != "probability" and not UNSCALED[0] <= total <= UNSCALED[1]:
        limits = f"from {UNSCALED[0]:g} to {UNSCALED[1]:g}"
        raise InputError(
            f"the weights add up to {total:g}, and --convention {convention} takes {limits}; scale them",
            source.name,
        )
    return copy, total
