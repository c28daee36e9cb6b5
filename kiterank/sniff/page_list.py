"""The file of --pages on the Master: its layout, and its entries for tools that hold them."""

from __future__ import annotations

import re
from collections.abc import Collection

from kiterank.storage.inputs import Input
from kitestream.formats.fields import mark_of, split_loosely
from kitestream.formats.header import is_spaced_remark, without_table
from kitestream.formats.layout import Layout
from kitestream.formats.page_list import read_page_list
from kitestream.formats.sniff.dialect import SPARKS_NAME
from kitestream.formats.sniff.head import Head
from kitestream.formats.sniff.known import refuse_binary
from kitestream.mapreduce import InputError, quoted

ID = re.compile(rb"(?:(?:node|vertex|page)[ _.-]?)?id|node|vertex|page|index")
NAME = re.compile(rb"(?:(?:node|vertex|page)[ _.-]?)?(?:name|label|title|url)")


def choose_columns(header: list[bytes]) -> tuple[int, int]:
    """Those of ids and names. Where no header names one, the second of two holds the names."""
    names = without_table(header)
    ids = next((at for at, name in enumerate(names) if ID.fullmatch(name)), 0)
    named = [at for at, name in enumerate(names) if NAME.fullmatch(name) and at != ids]
    return ids, named[0] if named else 1 - ids if len(names) == 2 else ids


def text_layout(lines: list[bytes], pages: Collection[bytes]) -> Layout:
    """A tab always ends an id. Another mark does if most lines have it, and none of the graph's first pages has."""
    known = b"\n".join(pages)
    fitting = (
        name
        for name in ("ctrl-a", "bar", "semicolon", "comma", "space")
        if mark_of(name) not in known and 2 * sum(mark_of(name) in line for line in lines) > len(lines)
    )
    # The mark that comes first on a line: `7 Paris, Texas` has a comma in its name.
    first = min(
        fitting, key=lambda name: (lines[-1].strip() + mark_of(name)).find(mark_of(name)), default="tab"
    )
    separator = "tab" if any(b"\t" in line.strip() for line in lines) else first
    quotes = (
        separator in ("comma", "semicolon")
        or all(line.startswith(b'"') for line in lines)
        and b'"' not in known
    )
    layout = Layout("edges", separator, quotes=quotes)
    header = split_loosely(lines[0], separator)
    lowered = without_table([name.lower() for name in header])
    if any(ID.fullmatch(it) or len(header) > 1 and NAME.fullmatch(it) for it in lowered) and not (
        header[0] in pages or header[0].isdigit()
    ):
        source, target = choose_columns([name.lower() for name in header])
        return layout.under(header)._replace(source=source, target=target, width=len(header))
    return layout._replace(width=len(header) if quotes else 0)


class PageList:
    def __init__(self, source: Input, pages: Collection[bytes]) -> None:
        """`pages` are some of the graph's."""
        self.input = source
        if source.table:
            names = source.table.table.columns
            chosen = [names[at] for at in choose_columns(names)]
            source.head = source.table.choose(chosen)
            self.layout = Layout("edges", "tab", comments=False, table=source.table.table.format).under(
                chosen
            )
        else:
            refuse_binary(Head(source.head_file, source.head, source.whole, source.choices))
            if not (lines := [line for line in source.head if not is_spaced_remark(line)]):
                raise InputError("it lists no pages", source.name)
            self.layout = text_layout(lines, pages)._replace(
                backslash=bool(SPARKS_NAME.search(source.head_file))
            )
        self.about_lines = source.size * len(source.head) // max(source.head_size, 1)

    @property
    def description(self) -> str:
        columns = [
            quoted(it)
            for at in (self.layout.source, self.layout.target)
            for it in self.layout.columns[at:][:1]
        ]
        how = self.layout.table or f"{self.layout.between}-separated"
        return f"the pages, {how}" + (
            f", with ids in {columns[0]} and names in {columns[-1]}" if columns else ""
        )

    def listed_twice(self, page: bytes) -> InputError:
        return InputError(f"the id {quoted(page)} is listed twice", self.input.name)

    def names(self) -> dict[bytes, bytes]:
        """From id to name, for a tool that knows pages by their names alone."""
        names: dict[bytes, bytes] = {}
        taken = set()
        with self.input.located():
            for source in self.input.sources():
                for page, name in read_page_list(source, self.layout):
                    if page in names or name in taken:
                        twice = f"the id {quoted(page)}" if page in names else f"the name {quoted(name)}"
                        raise InputError(f"{twice} is listed twice", source.name, source.line)
                    names[page] = name
                    taken.add(name)
        return names
