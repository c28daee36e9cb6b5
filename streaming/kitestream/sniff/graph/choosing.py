"""Choosing how to read a graph.

named_formats.py first refuses what is no table, and count_lines.py passes over two lines of counts. Then:

1. candidates.py proposes the first reading that the head's lines look like.
2. trial.py parses the head with the real reader, and applies the checks of checks.py.
3. first_line.py checks that the first line is no header, title or count.
4. whole_input/planning.py adds what the mappers must check in the rest of the input.

If a step is in doubt, the run stops. advice.py then tries the other readings, and the message shows those that work.
"""

from __future__ import annotations

from contextlib import suppress

from kitestream.formats.source import HEAD_BYTES, BadLine, check_text
from kitestream.mapreduce import InputError, quoted
from kitestream.sniff.graph.advice import with_advice
from kitestream.sniff.graph.candidates import first_candidate
from kitestream.sniff.graph.count_lines import stated_counts, wrong_counts
from kitestream.sniff.graph.doubt import Doubt
from kitestream.sniff.graph.first_line import MOST_LINES_ABOVE, FirstLine, Totals, count_lines_above
from kitestream.sniff.graph.named_formats import refuse_named_format
from kitestream.sniff.graph.trial import Trial, try_first_candidate
from kitestream.sniff.head import Head
from kitestream.sniff.lines import Line, ParsedLine, are_all_digits, names_in, show_links, words_of
from kitestream.sniff.reading import Reading
from kitestream.sniff.refusals import refuse_binary
from kitestream.sniff.whole_input import planning
from kitestream.sniff.whole_input.evidence import Evidence
from kitestream.sniff.whole_input.file_start import konect_direction

# Each suggested --skip is tried, and may meet another suspect line. That goes no further than this line.
FARTHEST_SKIP = 4 * MOST_LINES_ABOVE


def choose_reading(head: Head) -> Trial:
    """Return the reading, and the head as it reads. Raises an InputError that names the options to settle a doubt."""
    refuse_binary(head)
    refuse_named_format(head)
    return below_count_lines(head) or choose_for_lines(head)


def below_count_lines(head: Head) -> Trial | None:
    """Return the reading of an edge list below two lines that rightly count its pages and its links."""
    if not (counts := stated_counts(head)):
        return None
    pages, _, last_line = counts
    below = head.with_choices(skip=last_line, header=False)._replace(has_counts_above=True)
    if any(len(words_of(row.text)) < 2 for row in below.rows()):
        return None  # These are lists, of which the first two may be those of dead ends.
    reading, lines = choose_for_lines(below)
    named_pages = len(names_in(lines))
    if pages < named_pages or not reading.layout.is_list or any(len(line.links) != 1 for line in lines):
        return None
    if head.whole and pages > named_pages:
        raise wrong_counts(head, counts, named_pages, len(lines))
    return Trial(reading.with_checks(counts=not head.whole), lines)


def choose_for_lines(head: Head) -> Trial:
    try:
        reading, lines = try_first_candidate(head, head.choices.max_bad_lines)
    except InputError as error:
        raise most_useful_error(head, error) from None
    if reading.layout.is_list:
        reading = with_first_line_checked(head, reading, lines)
        reading = planning.with_check_for_lists(head, reading, lines)
        reading = planning.with_check_of_ids(head, reading, lines)
        reading = planning.with_checks_of_headers(head, reading)
        reading = planning.with_konect_direction(head, reading)
    return Trial(reading, lines)


def is_first_line_open(head: Head, reading: Reading) -> bool:
    """True if neither the user nor the look of the lines says what the first line is."""
    dialect = reading.layout.dialect
    has_brackets = dialect.networkx_attributes or dialect.pattern and dialect.quote
    is_stated = dialect.header or head.choices.pattern or konect_direction(head.lines)
    return head.choices.header is None and not (is_stated or has_brackets)


def with_first_line_checked(head: Head, reading: Reading, lines: list[ParsedLine]) -> Reading:
    """Check the first line now if the head is enough for that, and else ask the mappers for what is needed."""
    if not lines or not is_first_line_open(head, reading):
        return reading
    if reading.layout.columns.where and lines[0].number != head.rows()[0].number:
        return reading  # --where has left it out anyway.
    names, first_line = lines[0].names, FirstLine(head, with_names_as_fields(head, lines))
    # In `links 3` above numbered pages, the number would occur again whatever the line is.
    has_word_and_number = len(set(map(bytes.isdigit, names))) > 1 and lines[-1].page.isdigit()
    is_head_enough = head.whole or has_word_and_number
    # Counts at the top of one of several files count that file's lines.
    is_small_part = head.in_parts and sum(map(len, head.lines)) < HEAD_BYTES // 2
    if (is_head_enough or is_small_part and are_all_digits(names)) and first_line.is_suspect():
        raise about_suspect_first_line(head, first_line)
    if not is_head_enough and first_line.may_prove_suspect():
        return reading.with_checks(first_line=tuple(names))
    return reading


def judge_first_line(head: Head, lines: list[ParsedLine], evidence: Evidence) -> None:
    """Finish the check of a first line that `Checks.first_line` left to the whole input."""
    totals = Totals(
        lines=evidence.lines_for_first_line - 1,
        links=evidence.links_for_first_line - len(lines[0].links),
        fewest_pages=evidence.pages - len(set(lines[0].names)),
        most_pages=evidence.pages,
        links_to_first_line=evidence.links_to_first_line,
    )
    first_line = FirstLine(head, with_names_as_fields(head, lines), totals)
    if first_line.is_suspect():
        raise about_suspect_first_line(head, first_line)


def with_names_as_fields(head: Head, lines: list[ParsedLine]) -> list[Line]:
    return [Line(line.number, head.line(line.number), line.names) for line in lines]


def with_words_as_fields(head: Head) -> list[Line]:
    """Return the head's lines, for when no reading is known."""
    return [row._replace(fields=words_of(row.text) or [row.text]) for row in head.rows()]


def most_useful_error(head: Head, error: InputError) -> InputError:
    """Text in another encoding, and lines above the graph, confuse every rule. So those causes are named first."""
    lines = with_words_as_fields(head)
    for line in lines:
        try:
            check_text(line.text)
        except BadLine as cause:
            return InputError(f"{cause}: {quoted(line.text)}", head.name, line.number)
    if len(lines) > 1 and may_be_caused_by_lines_above(head, error):
        above = count_lines_above(head, lines)
        # An error that names no line is about the columns of a header, which is one such line itself.
        if above > (0 if error.line else 1):
            return about_lines_above(head, lines, above)
    return (
        with_advice(head, error)
        if isinstance(error, Doubt)
        else InputError(error.cause, head.name, error.line)
    )


def may_be_caused_by_lines_above(head: Head, error: InputError) -> bool:
    try:
        reading = first_candidate(head)
    except InputError:
        is_about_a_guessed_header = not error.line and not head.choices.columns
        return head.choices.header is None and (isinstance(error, Doubt) or is_about_a_guessed_header)
    if reading.layout.market or head.choices.format == "matrix":
        return False
    # What was only guessed to be a header may be a title.
    return is_first_line_open(
        head, reading.with_dialect(header=()) if reading.checks.header_above_ids else reading
    )


def about_suspect_first_line(head: Head, first_line: FirstLine) -> InputError:
    lines = [line for line in with_words_as_fields(head) if line.number >= first_line.line.number]
    above = max(count_lines_above(head, lines), 1) if head.whole else 1
    return about_lines_above(head, [first_line.line, *lines[1:]], above)


def about_lines_above(head: Head, lines: list[Line], above: int) -> InputError:
    """Return the error for so many suspect lines. It also says what else is in the way, once they are left out."""
    page, *links = lines[0].fields
    try:
        options, next_error = options_to_pass_over(head, lines[0], lines[above - 1].number), ""
    except InputError as error:
        options, next_error = (
            [f"--skip {lines[above - 1].number}"],
            f". Then, on line {error.line}: {error.cause}",
        )
    read_as = show_links([ParsedLine(0, page, links)]) if links else "a page"
    cause = f"{quoted(lines[0].text)} would be read as {read_as}, but may be a header, a title or a count"
    advice = f"give {' or '.join(options)} to start at {quoted(lines[above].text)}, or else --no-header"
    return InputError(f"{cause}; {advice}{next_error}", head.name, lines[0].number)


def options_to_pass_over(head: Head, first: Line, skip: int) -> list[str]:
    """Return --skip, --header or both. Raises the error, if the graph cannot be read below the skipped lines."""
    by_skipping = f"--skip {skip}"
    if skip >= FARTHEST_SKIP and head.choices.skip:
        return [by_skipping]
    lines = choose_reading(head.with_choices(skip=skip)).lines
    # --skip cuts the top off every file. --header passes over this very line, wherever it stands.
    with suppress(InputError):
        under_header = choose_reading(head.with_choices(header=True)).lines
        is_same_graph = under_header == [line for line in lines if line.names != first.fields]
        if is_same_graph and (len(first.fields) > 1 or head.in_parts):
            is_repeated = under_header != lines
            other_files_may_lack_it = head.in_parts and not are_all_digits(first.fields)
            return ["--header"] if is_repeated or other_files_may_lack_it else ["--header", by_skipping]
    return [by_skipping]
