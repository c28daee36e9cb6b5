"""What the matrix formats share: dense.py, market.py and cells.py."""

from typing import Union

from kitestream.formats.fields import SEPARATOR_HINT

Number = Union[int, float]
Entry = tuple[int, int, Number]
LARGEST_SIDE = 2**31 - 1


def is_remark(line: bytes) -> bool:
    """A comment, or a row that is empty but for separators."""
    return line.lstrip()[:1] in b"#%" or not line.strip(b' \t,;"') or bool(SEPARATOR_HINT.fullmatch(line))
