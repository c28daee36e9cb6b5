"""The usual names of columns, in each kind of table that we read. They match in any letter case."""

from __future__ import annotations

import re
from collections.abc import Sequence

from kitestream.formats.numbers import is_number
from kitestream.formats.ranks import GROUP_COLUMNS

# Links.
SOURCE_WORDS = b"source", b"from", b"src", b"origin", b"start", b"linksource"
TARGET_WORDS = b"target", b"to", b"dst", b"dest", b"destination", b"tgt", b"end", b"linktarget"
NUMBERED_WORDS = b"node", b"id", b"vertex"  # As in node1 and node2.
SUFFIX = rb"(?:[ _.-]?(?:node|vertex|page|url|address|name|title))?(?:[ _.-]?id)?"
END_OF_A_LINK = rb":?(?:%%b)%b|(?:%b)[ _]?%%d" % (SUFFIX, b"|".join(NUMBERED_WORDS))
SOURCE = re.compile(END_OF_A_LINK % (b"|".join(SOURCE_WORDS), 1), re.I)
TARGET = re.compile(END_OF_A_LINK % (b"|".join(TARGET_WORDS), 2), re.I)
WEIGHT_NAMES = b"weight", b"weights"
# Ratings, whose two ends are different things.
USER = re.compile(rb"(?:user|customer|member|reviewer)(?:[ _.-]?id)?", re.I)
ITEM = re.compile(rb"(?:item|movie|film|product|book|song|track|artist|game|business)(?:[ _.-]?id)?", re.I)
WIDEST_RATINGS = 6  # A wider table with such labels may be a matrix of words.
ROW_NUMBER = re.compile(rb"id|index|row", re.I)
# Link lists.
PAGE = re.compile(rb"page|node|source|title|url", re.I)
LINKS = re.compile(rb"(?:out[ _-]?)?links(?: to)?|targets|neighbou?rs", re.I)
# A matrix's entries.
ROW = re.compile(rb"[ir]|row(?:[ _.-]?(?:id|idx|index))?", re.I)
COLUMN = re.compile(rb"[jc]|col(?:umn)?(?:[ _.-]?(?:id|idx|index))?", re.I)
VALUE = re.compile(rb"[vx]|val|values?|data|entry|count|weights?", re.I)
# A list of pages.
PAGE_ID = re.compile(rb"(?:(?:node|vertex|page)[ _.-]?)?id|node|vertex|page|index", re.I)
PAGE_NAME = re.compile(rb"(?:(?:node|vertex|page)[ _.-]?)?(?:name|label|title|url)", re.I)
# The groups of --personalize-each.
GROUP = re.compile(rb"group(?:[ _.-]?(?:id|name))?", re.I)
SEED = re.compile(rb"page(?:[ _.-]?(?:id|name))?|seed", re.I)
# The second column of a personalization, and of a job's counts.
PERSONAL_WEIGHT = re.compile(rb"weight|rank|value|score|personali[sz]ation", re.I)
COUNT = re.compile(rb"counts?|freq(?:uency)?|rank|score|value", re.I)


def without_table_name(fields: Sequence[bytes]) -> list[bytes]:
    """Return the columns' own names. Hive puts the table's name before each, as in `links.source`."""
    parts = [field.partition(b".") for field in fields]
    has_one_table = len({table for table, _, _ in parts}) == 1 and all(name for _, _, name in parts)
    return [name for _, _, name in parts] if has_one_table else list(fields)


def columns_named(name: re.Pattern[bytes], fields: Sequence[bytes]) -> list[int]:
    return [column for column, field in enumerate(fields) if name.fullmatch(field)]


def find_ends(fields: Sequence[bytes]) -> tuple[int, int] | None:
    """Return the columns of source and target, if these fields have the usual names for those."""
    fields = without_table_name(fields)
    if len(fields) == 2 and PAGE.fullmatch(fields[0]) and LINKS.fullmatch(fields[1]):
        return 0, 1
    sources, targets = columns_named(SOURCE, fields), columns_named(TARGET, fields)
    if not sources or not targets or any(map(is_number, fields)):
        return None

    # Gephi's Start and End are times, so the plainest name wins.
    def is_less_plain(column: int) -> bool:
        return fields[column].lower() not in (b"source", b"from", b"target", b"destination", b"to")

    return min(sources, key=is_less_plain), min(targets, key=is_less_plain)


def find_user_and_item(fields: Sequence[bytes]) -> tuple[int, int] | None:
    """Return the columns of the user and the item, if these fields have the usual names of a table of ratings."""
    users, items = columns_named(USER, fields), columns_named(ITEM, fields)
    return (users[0], items[0]) if len(users) == len(items) == 1 and len(fields) <= WIDEST_RATINGS else None


def find_indices(fields: Sequence[bytes]) -> tuple[int, int] | None:
    """Return the columns of a matrix's row and column, if these fields have the usual names of triples."""
    fields = without_table_name(fields)
    if tuple(fields) == GROUP_COLUMNS:  # The result of --personalize-each is a matrix of groups by pages.
        return 0, 1
    rows, columns = columns_named(ROW, fields), columns_named(COLUMN, fields)
    if len(rows) == len(columns) == 1 and columns_named(VALUE, fields) and len(fields) <= 5:
        return rows[0], columns[0]
    return None
