"""One split of a user's file: its lines, where they are, and what becomes of the bad ones."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from io import BufferedIOBase
from itertools import compress, count

from kitestream.mapreduce import InputError, KiterankError, increment, quoted, tell_master

TYPE_CHECKING = False  # Importing `typing` would slow a script's start.
if TYPE_CHECKING:
    from kitestream.arrays.tables import Batch
    from kitestream.formats.where import RowTest

BOM = b"\xef\xbb\xbf"
# A head has at least this many bytes and this many lines of data, unless it would then be longer than the limit.
HEAD_BYTES, HEAD_LINES, LONGEST_HEAD = 1 << 16, 40, 4 << 20
LONG_LINE = 1 << 20
LONGEST_LINE = 256 << 20
REPORTED_LINES = 5
PIECES_FILE = "kiterank-pieces"  # The name of a list for runtime/pieces.py.
NOT_TEXT = "not UTF-8 text; name its encoding with --encoding (utf-16, cp1252, gb18030, ...)"
# Blanks that text from a web page or a word processor has: no-break, typographic, zero-width and ideographic.
WIDE_BLANK = rb"\xc2\xa0|\xe2\x80[\x80-\x8b\xaf]|\xe3\x80\x80"
BLANK_LINE = re.compile(rb"\n[ \t,;]*(?:%b)(?:[ \t,;]|%b)*(?=\n)" % (WIDE_BLANK, WIDE_BLANK))
EMPTY_LINES = re.compile(rb"\n+")


class BadLine(ValueError):
    """One line cannot be read. The message is the cause, and --max-bad-lines may skip the line."""


def check_text(line: bytes) -> None:
    try:
        line.decode()
    except UnicodeDecodeError:
        raise BadLine(NOT_TEXT) from None
    if b"\0" in line:
        raise BadLine(f"a NUL byte, so {NOT_TEXT}")


def holds_any(text: bytes, letters: bytes) -> bool:
    """True if the text has one of these bytes. That takes far less time than a regular expression."""
    return any(letter in text for letter in letters)


def fragments(read: Callable[[int], bytes], size: int) -> Iterator[bytes]:
    """Yield chunks of about `size` bytes that end in LF, except inside a long line. As in Hadoop, CR ends a line."""
    held: list[bytes] = []
    while block := read(size):
        # A CR at the very end may be half of a CRLF.
        end = block.rfind(b"\n") + 1 or block.rfind(b"\r", 0, -1) + 1
        if not end and len(held) * size > LONG_LINE:
            end = len(block) - 1
        if end:
            chunk, held = b"".join([*held, memoryview(block)[:end]]), [block[end:]]
            del block
            yield unix_lines(chunk)
        else:
            held.append(block)
    if rest := unix_lines(b"".join(held)):
        yield rest if rest.endswith(b"\n") else rest + b"\n"


def join_fragments(chunks: Iterable[bytes], name: str) -> Iterator[bytes]:
    """Join the fragments of each long line again."""
    held: list[bytes] = []
    for chunk in chunks:
        held.append(chunk)
        if chunk.endswith(b"\n"):
            chunk, held = b"".join(held), []
            yield chunk
        elif sum(map(len, held)) > LONGEST_LINE:
            raise InputError(f"a line is longer than the limit of {LONGEST_LINE >> 20} MB", name)


def whole_lines(read: Callable[[int], bytes], size: int, name: str) -> Iterator[bytes]:
    """Yield chunks of about `size` bytes that end in LF."""
    return join_fragments(fragments(read, size), name)


def shortened(line: bytes) -> bytes:
    """Return the start of a long line, without half a UTF-8 character at its end, and with its last quote closed."""
    start = re.sub(rb"[\xc0-\xff][\x80-\xbf]*\Z", b"", line[:LONG_LINE])
    return start + b'"' if start.count(b'"') % 2 else start


def is_shortened(line: bytes) -> bool:
    """True for a line of a head that may be only the start of a longer one."""
    return len(line) >= LONG_LINE - 9


def non_empty_lines(lines: Sequence[bytes], first: int = 1) -> Iterator[tuple[int, bytes]]:
    """Yield the lines that are not empty, each with its number. It stays fast for millions of empty ones."""
    return zip(compress(count(first), lines), filter(None, lines))


def unix_lines(chunk: bytes) -> bytes:
    return chunk.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in chunk else chunk


def without_invisibles(chunk: bytes) -> bytes:
    """Empty the lines that only look empty. Drop byte-order marks, which may be anywhere, since people join files."""
    if BOM[:1] in chunk:
        chunk = chunk.replace(BOM, b"")
    if b"\xc2" in chunk or b"\xe2" in chunk or b"\xe3" in chunk:
        chunk = BLANK_LINE.sub(b"\n", b"\n" + chunk)[1:]
    return chunk


class Source:
    """Reads a split in chunks, and knows each line's number within it."""

    batches: Iterator[Batch] | None = None  # A table's rows, before they are made text.
    tests: list[RowTest] | None = None  # For a table: --where, as the file in hand spells its values.

    def __init__(
        self,
        stream: BufferedIOBase,
        name: str,
        start: int = 0,
        max_bad_lines: int | None = None,
        size: int = HEAD_BYTES,
    ) -> None:
        """`max_bad_lines` is None for a file to which that option does not apply."""
        self.name = name
        self.start = start  # The byte of the file at which the split starts.
        self.max_bad_lines = max_bad_lines
        self.bad_lines = 0
        self.skipped: list[InputError] = []
        self.line = 0  # The number of the last line that was read.
        self.passed = 0  # The bytes that `skip` took.
        self.unread: list[bytes] = []  # What `head` or `skip` has taken from the chunks, and not used.
        self.chunks: Iterator[bytes] = map(without_invisibles, fragments(stream.read, size))

    def head(self, shorten: bool = False) -> tuple[list[bytes], bool]:
        """Return the first lines, and whether they are all there is. They stay unread, and depend on no chunk size.

        With `shorten`, the start of a long line is the last. Of the empty lines that end a file, one is kept.
        """
        text = b"".join(self.unread)
        more = self.chunks if shorten else join_fragments(self.chunks, self.name)
        lines: list[bytes] = []
        position = lines_of_data = 0
        is_whole = False
        while position < HEAD_BYTES or (lines_of_data < HEAD_LINES and position < LONGEST_HEAD):
            end = text.find(b"\n", position)
            length = (len(text) if end < 0 else end) - position
            if shorten and length > LONG_LINE:
                lines.append(shortened(text[position:]))
                break
            if end == position and (empty_lines := EMPTY_LINES.match(text, position, LONGEST_HEAD)):
                lines += [b""] * (empty_lines.end() - position)
                position = empty_lines.end()
            elif end >= 0:
                lines.append(text[position:end])
                lines_of_data += text[position] not in b"#%\n"
                position = end + 1
            elif (chunk := next(more, None)) is not None:
                text += chunk
            else:
                is_whole = True
                break
        self.unread = [text] if text else []
        if is_whole and text.endswith(b"\n\n"):
            # There may be millions of them, and whoever looks at a head would walk through them all.
            last_filled_line = text.rstrip(b"\n").count(b"\n")
            del lines[last_filled_line + 2 :]
        return lines, is_whole

    def skip(self, lines: int) -> None:
        """Pass over the next lines, or all if there are fewer."""
        while lines and (chunk := next(self.read_fragments(), b"")):
            *passed, rest = chunk.split(b"\n", lines)
            self.unread = [rest] if rest else []
            self.line += len(passed)
            self.passed += len(chunk) - len(rest)
            lines -= len(passed)

    def read_fragments(self) -> Iterator[bytes]:
        while self.unread:
            yield self.unread.pop()
        yield from self.chunks

    def read_chunks(self) -> Iterator[bytes]:
        """Yield the rest in chunks of whole lines. The caller must count their lines, by `lines` or in `line`."""
        return join_fragments(self.read_fragments(), self.name)

    def lines(self, chunk: bytes) -> Iterator[bytes]:
        for self.line, line in enumerate(chunk[:-1].split(b"\n"), self.line + 1):  # noqa: B020
            yield line

    def error_at(self, text: bytes, cause: object, line: int = 0) -> InputError:
        """Return an error that quotes a line: the one with this number, or else the current one."""
        return InputError(f"{cause}: {quoted(text)}", self.name, line or self.line, self.start)

    def reject(self, text: bytes, cause: object, line: int = 0) -> None:
        """Skip the current line as bad, if the user allows that many."""
        self.bad_lines += 1
        if self.bad_lines > (self.max_bad_lines or 0):
            raise too_many(self.error_at(text, cause, line), self.max_bad_lines)
        if self.bad_lines <= REPORTED_LINES:
            self.skipped.append(self.error_at(text, cause, line))

    def report(self) -> None:
        """Tell the Master of the bad lines that this task skipped."""
        increment(bad_lines=self.bad_lines)
        for error in self.skipped:
            tell_master("skipped", *error.args)


def too_many(error: KiterankError, allowed: int | None) -> InputError:
    if allowed:
        limit = f" (more bad lines than --max-bad-lines {allowed})"
    else:  # Skipping is no remedy for another encoding.
        limit = (
            ""
            if allowed is None or NOT_TEXT in error.cause
            else " (--max-bad-lines N skips up to N bad lines)"
        )
    return InputError(error.cause + limit, error.file, error.line, error.start)
