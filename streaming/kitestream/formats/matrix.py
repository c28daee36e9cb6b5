"""What the matrix formats share: dense.py, market.py and cells.py."""

from typing import Union

from kitestream.formats.header import RULE, SEPARATOR_HINT

Number = Union[int, float]
Entry = tuple[int, int, Number]
LARGEST_SIDE = 2**31 - 1


def is_remark(line: bytes) -> bool:
    """A comment, a rule, or a row that is empty but for separators."""
    is_empty = not line.strip(b' \t,;"') or SEPARATOR_HINT.fullmatch(line) or RULE.fullmatch(line)
    return line.lstrip()[:1] in b"#%" or bool(is_empty)
