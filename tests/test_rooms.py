"""The design's rules that can be read off the source."""

import ast

import pytest

from support import ROOT

SOURCES = {
    str(path.relative_to(ROOT)): ast.parse(path.read_text())
    for room in ("kiterank", "streaming", "hdfs")
    for path in (ROOT / room).rglob("*.py")
}


def nodes_in(room):
    return [
        (name, node) for name, tree in SOURCES.items() if name.startswith(room) for node in ast.walk(tree)
    ]


def test_only_the_command_prints():
    printing = {name for name, node in nodes_in(("kiterank", "hdfs")) if getattr(node, "id", "") == "print"}
    # The holder is a program of its own.
    assert {name for name in printing if not name.startswith("kiterank/cli/")} == {
        "hdfs/kitehdfs/cluster/holder.py"
    }


@pytest.mark.slow
@pytest.mark.parametrize(
    ("room", "unknown"),
    [
        ("streaming", ("kiterank", "kitehdfs")),
        ("hdfs", ("kiterank",)),
        ("streaming/kitestream/arrays", ("kitestream.pagerank", "kitestream.matmul")),
        ("kiterank/runner", ("kitehdfs", "kiterank.engines.hadoop", "kiterank.jobs")),
        ("kiterank/jobs/pagerank", ("kiterank.engines", "kitehdfs")),
        ("kiterank/jobs/matmul", ("kiterank.engines", "kitehdfs")),
        ("kiterank/engines", ("kiterank.jobs", "kitestream.pagerank", "kitestream.matmul")),
    ],
)
def test_what_a_room_knows_nothing_of(room, unknown):
    imports = [(name, node.module) for name, node in nodes_in(room) if isinstance(node, ast.ImportFrom)]
    assert imports and [(name, module) for name, module in imports if module.startswith(unknown)] == []
