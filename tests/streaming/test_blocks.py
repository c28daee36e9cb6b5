"""The block stages' own machinery, each part held against plain Python."""

import io
import random
import subprocess
import sys
from collections import Counter
from decimal import ROUND_HALF_UP, Decimal
from fractions import Fraction

import numpy as np
import pytest

from kitestream.arrays import sums
from kitestream.arrays.bulk import BulkReader
from kitestream.arrays.messages import receive
from kitestream.arrays.names import NameList, Names
from kitestream.formats.fields import mark_of
from kitestream.formats.graph import GraphReader
from kitestream.formats.layout import Layout
from kitestream.formats.source import Source
from kitestream.mapreduce import InputError
from kitestream.pagerank.printing import Ranked
from support import ROOT, kiterank

MARKET = "coordinate,{},{},120,120,0,0"
LAYOUTS = [
    Layout("links", "tab", guessed=True),
    Layout("links", "space", reverse=True),
    Layout("links", "semicolon", quotes=True, header=b"page\tlinks".hex()),
    Layout("adjacency", "space", guessed=True),
    Layout("adjacency", "comma", quotes=True, undirected=True),
    Layout("edges", "tab", guessed=True, width=2),
    Layout("edges", "space", weight=2, undirected=True),
    Layout("edges", "space", width=2, numeric=True, header=b"u\tv".hex()),
    Layout("edges", "tab", comments=False),
    Layout("edges", "comma", quotes=True, multiline=True, source=1, target=0, weight=2, type=3, width=4, header=b"to\tfrom\tweight\ttype".hex()),
    Layout("edges", "bar", width=2, header=b"u\tv".hex(), first=b"7\t9".hex()),
    Layout("adjacency", b"::".hex()),
    Layout("edges", "comma", pattern=b"{target},{page},{weight}".hex(), weight=2),
    Layout("edges", "semicolon", pattern=b"{page};{target}".hex()),
    Layout("edges", "comma", apostrophes=True, width=2),
    Layout("edges", "ctrl-a", weight=2, type=3, null=b"25".hex(), where="3.not.30,3.not.31"),
    Layout("edges", "comma", weight=2, numbers=True, where="2.is.e58c97e4baac,2.is.5c4e"),
    Layout("mtx", market=MARKET.format("real", "symmetric"), weight=2),
    Layout("mtx", market=MARKET.format("integer", "general")),
    Layout("mtx", market=MARKET.format("pattern", "general")),
]  # fmt: skip
DIRT = [
    b"",
    b" ",
    b"\t",
    b",",
    b";",
    b'"',
    b"'",
    b"|",
    b":",
    b"#",
    b"%",
    b"%C3%85",
    b"\r",
    b"\n",
    b"\x0b",
    b"\0",
    b"\xff",
    b"-",
    b"0",
    b".5",
    b"e400",
    b"x y",
]
ODD_LINES = [
    b"source\ttarget",
    b"Source Target",
    b"PAGE;links",
    b"To,From,Weight,Type",
    b"u v",
    b"a,b,1,Undirected",
    b'a\t"b,c"',
    b"121 1 1",
]


def random_text(layout, chance):
    mark = mark_of(layout.separator)
    names = [b"%d" % chance.randrange(1, 121) for _ in range(5)]
    if layout.format != "mtx" and not layout.numeric:
        names += [
            "北京".encode(),
            b"a" * 8,
            b"a" * 9,
            b"long" * 40,
            *[b"Site A"] * (mark != b" "),
        ]
    lines = []
    for _ in range(12):
        page, *links = chance.choices(names, k=chance.randrange(2, 6))
        if layout.format != "mtx" and chance.random() < 0.1:
            links[0] = chance.choice([rb"\N", b"NA", b""])
        number = chance.choice([b"0", b"1", b"25", *[b"0.1", b"1e-3"] * ("integer" not in layout.market)])
        fields = {"links": [page, b",".join(links)], "adjacency": [page, *links]}.get(
            layout.format, [page, links[0]]
        )
        fields += [number] * (layout.weighted or "integer" in layout.market) + [
            b"Image" if len(links) > 2 else b"Directed"
        ] * (layout.type > 0)
        lines.append(mark.join(fields))
    text = b"\n".join(lines) + b"\n"
    if chance.random() < 0.25:
        return text + chance.choice(ODD_LINES) + b"\n"
    at = chance.randrange(len(text))
    return text[:at] + chance.choice(DIRT) + text[at + chance.randrange(2) :]


def outcome(text, layout, in_bulk):
    # As a later split, so that no header is looked for.
    reader = GraphReader(Source(io.BytesIO(text), "file", start=1, max_bad_lines=99), layout)
    try:
        if in_bulk:
            bulk = BulkReader(reader)
            pieces = list(bulk.edges())
            pages = bulk.names.to_list().to_bytes()
            links = [
                (pages[source], pages[target], 1.0 if piece.weights is None else piece.weights[at])
                for piece in pieces
                for at, (source, target) in enumerate(zip(piece.sources, piece.targets))
            ]
            listed = [pages[page] for piece in pieces for page in piece.listed]
        else:
            rows = list(reader.rows())
            pages = {name for page, links, _ in rows for name in (page, *links)}
            links = [
                (page, link, weights[at] if weights else 1.0)
                for page, links, weights in rows
                for at, link in enumerate(links)
            ]
            listed = reader.listed
    except InputError as error:
        return str(error)
    seen = {
        key: value if key in ("matrix_lines", "left_out") else bool(value)
        for key, value in reader.seen.items()
    }
    if layout.format == "mtx":  # The first split makes every index a page, and has rows for that.
        pages, seen["rows"] = [], True
    return (
        sorted({*pages, *layout.first_names}),
        Counter(links),
        Counter(listed),
        seen,
        reader.types,
        repr(reader.source.skipped),
        reader.source.line,
    )


@pytest.mark.parametrize("layout", LAYOUTS, ids=str)
def test_the_bulk_path_reads_what_the_plain_reader_reads(layout, monkeypatch):
    clean, read_clean = [], BulkReader.read_clean
    monkeypatch.setattr(
        BulkReader, "read_clean", lambda self, chunk: (read_clean(self, chunk), clean.append(1))[0]
    )
    for seed in range(120):
        text = random_text(layout, random.Random(seed))
        assert outcome(text, layout, True) == outcome(text, layout, False), text
    assert 3 < len(clean) < 120


def test_names_get_the_ids_that_a_dict_would_give_them():
    chance = random.Random(1)
    pool = [
        bytes(chance.choices(b"ab", k=chance.choice([1, 7, 8, 9, 16, 17, 20, 129, 300]))) for _ in range(6000)
    ]
    table, seen = Names(), {}
    for _ in range(5):
        names = chance.choices(pool, k=4000)
        for name, number in zip(names, table.ids_of(NameList.from_bytes(names)).tolist()):
            assert seen.setdefault(name, number) == number
    assert table.to_list().to_bytes() == sorted(seen, key=seen.get)


def test_limbs_add_exactly_and_round_once():
    chance = random.Random(2)
    for _ in range(300):
        shares = [chance.random() * 2.0 ** chance.randrange(-70, 29) for _ in range(chance.randrange(1, 40))]
        units = sum(round(Fraction(share) * 2**60) for share in shares)
        total = np.zeros((1, 2), np.int64)
        sums.add_packed(
            total, np.array([0]), sums.pack(sums.to_limbs(np.array(shares)).sum(axis=0, keepdims=True))
        )
        assert sums.total_units(np.array(shares)) == units
        assert sums.from_limbs(total)[0] == float(Fraction(units, 2**60))


def test_a_word_or_a_row_of_limbs_holds_any_share():
    chance = random.Random(4)
    shares = [
        0.0,
        8.0,
        np.nextafter(8, 0),
        *(chance.random() * 2.0 ** chance.randrange(-70, 35) for _ in range(500)),
    ]
    places = np.array(chance.sample(range(len(shares)), len(shares)))
    high, low = sums.limbs_at(places, *sums.to_words(np.array(shares)))
    units = [(int(upper) << 32) + int(lower) for upper, lower in zip(high, low)]
    assert units == [round(Fraction(shares[place]) * 2**60) for place in places]


@pytest.mark.slow
def test_batches_of_several_partitioners_may_come_in_any_order_but_must_all_come():
    chance = random.Random(5)
    pages = [f"a-page-with-a-long-name-{number:040d}" for number in range(60_000)]
    links = [(chance.choice(pages), chance.choice(pages)) for _ in range(60_000)]
    text = "".join(f"{source}\t{target}\n" for source, target in links).encode()

    def script(name, *options, input):
        command = [sys.executable, ROOT / "streaming" / f"pagerank_block_{name}.py", *options]
        return subprocess.run(command, input=input, capture_output=True)

    lines = io.BytesIO(script("read_mapper", "--memory=94", input=text).stdout).readlines()
    batches = [message["batch"].tolist() for _, _, message in receive(lines)]
    assert len({sender for _, sender, _ in batches}) > 1 and max(number for _, _, number in batches) > 1
    assert b"never arrived" in script("whole_reducer", input=b"".join(lines[:-1])).stderr
    chance.shuffle(lines)
    printed = script("whole_reducer", "--updates=1", "--format=tsv", input=b"".join(lines)).stdout
    totals, expected = Counter(source for source, _ in links), {page: 0.15 for link in links for page in link}
    for source, target in links:
        expected[target] += 0.85 / totals[source]
    ranks = {page: float(rank) for page, rank in map(str.split, printed.decode().splitlines())}
    assert ranks == pytest.approx(expected, rel=1e-12)


def test_ranks_print_as_java_rounds_them_with_ties_in_byte_order():
    chance = random.Random(3)
    values = [0.0, 1 / 2048, 0.18915046875, 0.99999999995, 9.99999999996, 3e10, 123456789.123]
    values += [float(f"{chance.random() * 10 ** chance.randrange(5):.10f}5") for _ in range(500)]
    names = {bytes(chance.choices(b"a\xc3", k=chance.randrange(1, 20))) for _ in range(3000)}
    pages = [(name, chance.choice(values)) for name in sorted(names, key=lambda _: chance.random())]
    printed = Ranked(
        NameList.from_bytes([name for name, _ in pages]), np.array([rank for _, rank in pages])
    ).lines("pairs")
    expected = [
        b"(%b,%b)\n"
        % (name, format(Decimal(repr(rank)).quantize(Decimal("1e-10"), ROUND_HALF_UP), "f").encode())
        for name, rank in sorted(pages, key=lambda page: (-page[1], page[0]))
    ]
    assert b"".join(printed) == b"".join(expected)


def test_auto_says_what_it_chose_and_a_dry_run_shows_the_plan(tmp_path):
    path = tmp_path / "g.txt"
    path.write_text("1000 2000\n1000 3000\n" * 200_000)
    done = kiterank("pagerank", path, "--dry-run", "--reducers", "4", "--memory", "700")
    assert "stages: blocks, chosen for about 400000 records" in done.stderr
    assert "# 4 partitions, 13 jobs" in done.stdout and done.stdout.count("tasks of 700 MB") == 13
