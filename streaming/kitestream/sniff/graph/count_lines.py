"""The number of pages on one line, above the number of links, above the links. If both are right, nothing is asked."""

from __future__ import annotations

from kitestream.mapreduce import InputError
from kitestream.sniff.head import Head
from kitestream.sniff.lines import small_integer
from kitestream.sniff.whole_input.evidence import Evidence


def stated_counts(head: Head) -> tuple[int, int, int] | None:
    """Return the two numbers, and that of the second one's line, if the head may start with such counts."""
    choices = head.choices
    # With these, the pages or the links that are counted are not those of the lines.
    counts_otherwise = head.in_parts or choices.has_pages or choices.bipartite or choices.where
    is_told = (
        choices.header is not None
        or choices.pattern
        or choices.says_lists
        or choices.format in ("matrix", "mtx")
    )
    if (
        counts_otherwise
        or is_told
        or not head.first_row.text.strip(b" \t,;").isdigit()
        or len(head.rows()) < 3
    ):
        return None
    first, second, *below = head.rows()
    numbers = [row.text.strip(b" \t,;") for row in (first, second)]
    if not all(map(bytes.isdigit, numbers)):
        return None
    pages, links = map(small_integer, numbers)
    return (
        (pages, links, second.number)
        if (links == len(below) if head.whole else links >= len(below))
        else None
    )


def judge_counts(head: Head, evidence: Evidence) -> None:
    """Raise an InputError unless the counts are those of the whole input."""
    found = evidence.pages, evidence.links_for_first_line + evidence.bad_lines
    if (counts := stated_counts(head)) and counts[:2] != found:
        raise wrong_counts(head, counts, *found)


def wrong_counts(head: Head, counts: tuple[int, int, int], found_pages: int, found_links: int) -> InputError:
    pages, links, last_line = counts
    cause = f"it starts with counts of {pages} pages and {links} links"
    cause += f", and its lines have {found_pages} and {found_links}"
    advice = f"if nothing is missing, give --skip {last_line}"
    if found_links == links and found_pages < pages:
        advice = f"to keep the pages without links, list all pages in a file, and give --pages FILE --skip {last_line}"
    return InputError(f"{cause}; {advice}", head.name, head.first_row.number)
