"""For random references of all three kinds: any one fault fails, and any harmless change of format passes."""

import random

import pytest

from diffing import diff_texts
from kitestream.mapreduce import InputError

SEEDS = range(25)
SYLLABLES = ["ka", "to", "mé", "ri", "Zu", "n_", "北", "lo7"]


def names(chance, count):
    """Distinct ones: all numbers, or all words."""
    if chance.random() < 0.3:
        return list(map(str, chance.sample(range(3 * count), count)))
    return chance.sample(sorted({"".join(chance.choices(SYLLABLES, k=3)) for _ in range(9 * count)}), count)


class Ranking:
    """Entries are a page and its rank, the highest first."""

    LINES = ["({},{})", "{}\t{}", "{} {}", "{}: {}", "{}:{}", "{1}\t{0}", "{1}: {0}", "{},{}", "({!r}, {})"]

    def __init__(self, chance):
        pages = names(chance, chance.randint(4, 30))
        ranks = sorted((round(chance.uniform(0.1, 9), 6) for _ in pages), reverse=True)
        self.chance, self.entries = chance, list(zip(pages, ranks))
        self.formats = [
            self.printer(line, spell) for line in self.LINES for spell in ("{:.6f}", "{!r}", "{:.9e}")
        ]

    def printer(self, line, spell):
        return lambda entries: [line.format(page, spell.format(rank)) for page, rank in entries]

    def changed(self, entry):
        return self.chance.choice([(entry[0], round(entry[1] + 3e-5, 6)), (entry[0] + "99", entry[1])])

    def new_entry(self):
        return "999", 0.05

    def harmless(self):
        return self.entries


class Records:
    """Entries are a key and its fields, in the order of the keys."""

    def __init__(self, chance):
        self.chance = chance
        values = {
            "count": lambda: str(chance.randint(1, 40)),
            "word": lambda: chance.choice(SYLLABLES),
            "list": lambda: ",".join(f"d{it}" for it in chance.sample(range(9), chance.randint(1, 4))),
            "ids": lambda: ",".join(map(str, chance.sample(range(1, 30), chance.randint(1, 4)))),
            "real": lambda: f"{chance.uniform(1, 9):.4f}",
        }
        shapes = [
            "count",
            "word",
            "list",
            "ids",
            "",
            "count list",
            "count count",
            "word real word",
            "real list",
        ]
        self.fields = [values[name] for name in chance.choice(shapes).split()]
        keys = [f"k{key}" for key in names(chance, chance.randint(8, 30))]
        repeats = keys[:3] if chance.random() < 0.3 else []
        self.entries = sorted((key, *(value() for value in self.fields)) for key in keys + repeats)
        self.formats = [self.printer(between) for between in ("\t", " ", " \t ")]
        self.reference_formats = self.formats[:1]

    def printer(self, between):
        return lambda entries: list(map(between.join, entries))

    def changed(self, entry):
        at = self.chance.randrange(len(entry))
        field = self.chance.choice([f"1{entry[at]}", entry[at] + "0" * ("." not in entry[at]) or "x"])
        return *entry[:at], field if field != entry[at] else "2" + field, *entry[at + 1 :]

    def new_entry(self):
        return "k999", *(value() for value in self.fields)

    def harmless(self):
        return self.chance.sample(self.entries, len(self.entries))


class Grid:
    """Entries are rows. Small numbers in three columns are the hard case, since they look like triples."""

    def __init__(self, chance):
        self.chance, self.width = chance, chance.choice([1, 2, 3, 3, 3, 4, 7])
        whole, real = lambda: chance.randint(0, 5), lambda: round(chance.uniform(-9, 9), 3)
        self.value = chance.choice(
            [whole, real, lambda: chance.choice([0, real()])] if self.width != 2 else [whole, real]
        )
        rows = list(dict.fromkeys(self.new_entry() for _ in range(chance.randint(4, 25))))
        self.entries = sorted(rows) if chance.random() < 0.5 else rows
        self.formats = [self.printer(between) for between in (" ", "\t", ";", "   ")]

    def printer(self, between):
        return lambda rows: [between.join(map(str, row)) for row in rows]

    def changed(self, row):
        at = self.chance.randrange(len(row))
        return *row[:at], round(row[at] + 1, 3), *row[at + 1 :]

    def new_entry(self):
        return tuple(self.value() for _ in range(self.width))

    def harmless(self):
        return self.entries


class Cells(Grid):
    """Entries are a row, a column and a value, zeros included. The reference is a grid, or cells too."""

    def __init__(self, chance):
        self.chance, self.shape = chance, (chance.randint(2, 6), chance.randint(2, 6))
        rows, columns = map(range, self.shape)
        self.entries = [(row, column, chance.randint(0, 9)) for row in rows for column in columns]
        self.formats = [
            self.printer(line, first) for line in ("{},{}\t{}", "({},{})\t{}") for first in (0, 1)
        ]
        self.reference_formats = [*self.formats, *[self.as_grid] * 4]

    def printer(self, line, first):
        return lambda cells: [line.format(row + first, column + first, value) for row, column, value in cells]

    def as_grid(self, cells):
        return [" ".join(str(it[2]) for it in cells if it[0] == row) for row in range(self.shape[0])]

    def changed(self, cell):
        return *cell[:2], cell[2] + 1

    def new_entry(self):
        return self.shape[0], 0, self.chance.randint(0, 9)

    def harmless(self):
        return self.chance.sample(self.entries, len(self.entries))


def faulty(kind):
    """The entries with one of them changed, lost, added or repeated; of a grid, also with two rows swapped."""
    entries, chance = kind.entries, kind.chance
    for at in 0, chance.randrange(len(entries)), len(entries) - 1:
        before, entry, after = entries[:at], entries[at], entries[at + 1 :]
        yield [*before, kind.changed(entry), *after]
        yield [*before, *after]
        yield [*before, kind.new_entry(), entry, *after]
        yield [*before, entry, entry, *after]
        if type(kind) is Grid and before:
            yield [entry, *before[1:], before[0], *after]


def as_saved(lines, chance):
    """The text, as some editor, system or job would save it."""
    ending = chance.choice(["\n", "\r\n", "\t\n", " \n", "\n\n"])
    text = chance.choice(["", "\ufeff", "\n"]) + ending.join(lines) + chance.choice(["", ending])
    return text.encode()


def reference_of(kind):
    write = kind.chance.choice(getattr(kind, "reference_formats", kind.formats))
    return "\n".join(write(kind.entries)) + "\n"


@pytest.mark.parametrize("make", [Ranking, Records, Grid, Cells])
def test_any_one_fault_fails(make, tmp_path):
    for seed in SEEDS:
        kind = make(chance := random.Random(seed))
        reference = reference_of(kind)
        for entries in faulty(kind):
            actual = as_saved(chance.choice(kind.formats)(entries), chance)
            try:
                assert diff_texts(tmp_path, actual, reference)["verdict"] == "different", (seed, actual)
            except InputError as stop:
                assert "say which is meant" in str(stop), (seed, actual)


@pytest.mark.parametrize("make", [Ranking, Records, Grid, Cells])
def test_any_harmless_change_of_format_passes(make, tmp_path):
    for seed in SEEDS:
        kind = make(chance := random.Random(seed))
        reference = reference_of(kind)
        for write in chance.sample(kind.formats, 3):
            actual = as_saved(write(kind.harmless()), chance)
            assert diff_texts(tmp_path, actual, reference)["verdict"] != "different", (seed, actual)
