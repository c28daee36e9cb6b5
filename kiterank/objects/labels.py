"""The text by which a job, an output file and the order of ties know each of a program's pages."""

from __future__ import annotations

import re
from typing import Any

from kitestream.arrays.names import NameList

# Finds a name that would not be read back from a line: one with a separator, a byte order mark or a surrogate,
# with a space at either end, or that looks like a blank or a missing value.
UNFIT_FOR_A_FILE = re.compile(r"[\t\n\r\0\ufeff\ud800-\udfff]|^[ \v\f]|[ \v\f]$|^[\s\u200b,;]*$|^\\N$")


def is_missing(page: Any) -> bool:
    """True for None, and for the missing values of NumPy and pandas, which do not equal themselves."""
    if page is None:
        return True
    return (page == page) is not True and str(page) in ("nan", "NaT", "<NA>")


def is_plain(text: str) -> bool:
    """A quick test that most names pass. None that does is unfit for a file."""
    return text[:1].isalnum() and text.isprintable() and text[-1] != " "


class Labels(dict[Any, bytes]):
    """Maps each of a program's pages to the name by which a job knows it. `pages` maps back.

    The name is the page's text. That is escaped if no file could hold it, and gets a `'` if another page has it.
    """

    def __init__(self) -> None:
        self.pages: dict[bytes, Any] = {}

    def __missing__(self, page: Any) -> bytes:
        if is_missing(page):
            return b""
        text = str(page)
        label = (text if is_plain(text) or not UNFIT_FOR_A_FILE.search(text) else ascii(text)).encode()
        while label in self.pages:
            label += b"'"
        self[page], self.pages[label] = label, page
        return label

    def names(self, pages: list[Any]) -> NameList:
        return NameList.from_bytes(list(map(self.__getitem__, pages)))
