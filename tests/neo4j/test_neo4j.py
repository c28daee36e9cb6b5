"""A real Neo4j with real Graph Data Science, started as a user would start it."""

import os
import re
import signal
import socket
import stat
import subprocess
import sys
import time
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest
from neo4j import GraphDatabase
from neo4j.exceptions import AuthError

from kiterank.extras import require
from kiterank.neo4j import server as launcher
from kiterank.neo4j.connection import find_login
from kiterank.neo4j.local import LocalServer
from kitestream.mapreduce import InputError
from support import COMMAND, DATA, ROOT, SHORT_LIVED, environment, kiterank, need_java, shared

slow = pytest.mark.slow
UNSET = dict.fromkeys(["NEO4J_URI", "NEO4J_USERNAME", "NEO4J_PASSWORD", "NEO4J_DATABASE"], "")
LINKS = "MATCH (a:KiterankPage)-[l:LINKS]->(b:KiterankPage) RETURN a.name, b.name, l.weight"
RANKS = "MATCH (page:KiterankPage) RETURN page.name, page.rank"


class Server:
    def __init__(self, state):
        self.home = state / "neo4j"
        self.env = {**UNSET, "KITERANK_HOME": str(state), "JDK_JAVA_OPTIONS": SHORT_LIVED}
        # The driver imports these wherever it finds them, which would double the time of each command.
        self.env["PYTHONPATH"] = f"{ROOT}:{state}"
        for module in "pandas", "pyarrow":
            (state / f"{module}.py").write_text("raise ImportError")
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.uri = f"bolt://127.0.0.1:{self.port}"

    @property
    def password(self):
        return (self.home / "password").read_text().strip()

    @property
    def pid(self):
        process = LocalServer(self.home).daemon.process()
        return process and process.pid

    def run(self, *words, env=None, **more):
        done = kiterank(*words, env={**self.env, **(env or {})}, **more)
        assert self.password not in done.stdout + done.stderr
        return done

    def start(self):
        return self.run("neo4j.start", "--port", self.port).stdout

    def load(self, text, *words, **more):
        return self.run("neo4j.load", "-", *words, input=text, **more)

    def query(self, cypher):
        with GraphDatabase.driver(self.uri, auth=("neo4j", self.password)) as driver:
            return [tuple(record) for record in driver.execute_query(cypher).records]


@pytest.fixture(scope="module")
def started(tmp_path_factory):
    need_java()
    server = Server(tmp_path_factory.mktemp("state with spaces"))
    try:
        server.greeting = server.start()
        yield server
    finally:
        kiterank("neo4j.stop", env=server.env)


@pytest.fixture
def server(started):
    started.query("MATCH (n) DETACH DELETE n")
    return started


def set_environment(monkeypatch, variables):
    for name, value in variables.items():
        monkeypatch.setenv(name, value)


def tsv_ranks(text):
    return {page: float(rank) for page, rank in (line.split("\t") for line in text.splitlines())}


def test_a_missing_extra_gives_the_install_command(monkeypatch, tmp_path):
    (tmp_path / "pyspark").mkdir()  # A folder of that name is not the package.
    monkeypatch.setattr("sys.path", [str(tmp_path)])
    monkeypatch.delitem(sys.modules, "pyspark", raising=False)
    with pytest.raises(InputError, match=re.escape('pip install ".[spark]"')):
        require("spark")


@slow
def test_no_server(tmp_path):
    env = {**UNSET, "KITERANK_HOME": str(tmp_path)}
    assert "run neo4j.start" in kiterank("neo4j.pagerank", env=env, status=3).stderr
    assert "not running" in kiterank("neo4j.stop", env=env).stdout
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        env["NEO4J_URI"] = f"bolt://127.0.0.1:{silent.getsockname()[1]}"
        said = kiterank("neo4j.load", DATA / "kite.txt", env=env, status=3).stderr
    assert said.startswith(f"kiterank: no Neo4j answers at {env['NEO4J_URI']}") and said.count("\n") == 1


@pytest.mark.parametrize(
    ("uri", "advice"),
    [("bolt://neo4j:sesame@127.0.0.1", "NEO4J_PASSWORD"), ("http://127.0.0.1", "bolt://HOST")],
)
def test_a_bad_address_is_refused_without_repeating_a_password(monkeypatch, tmp_path, uri, advice):
    set_environment(monkeypatch, {"KITERANK_HOME": str(tmp_path), "NEO4J_URI": uri})
    with pytest.raises(InputError, match=advice) as refusal:
        find_login()
    assert "sesame" not in str(refusal.value)


def test_a_taken_port_is_refused(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        done = kiterank("neo4j.start", "--port", port, env={"KITERANK_HOME": str(tmp_path)}, status=2)
    assert f"port {port}" in done.stderr and "--port" in done.stderr


@slow
def test_the_server_is_private(server):
    with GraphDatabase.driver(server.uri, auth=("neo4j", "neo4j")) as driver, pytest.raises(AuthError):
        driver.verify_connectivity()
    assert stat.S_IMODE((server.home / "password").stat().st_mode) == 0o600
    for log in [server.home / "server.log", *(server.home / "logs").iterdir()]:
        assert server.password not in log.read_text()
    assert server.query("SHOW SETTINGS 'dbms.usage_report.enabled' YIELD value") == [("false",)]
    if Path("/proc/net/tcp").exists():
        assert server.password not in Path(f"/proc/{server.pid}/cmdline").read_text()
        sockets = {
            os.path.realpath(file).rpartition("/")[2] for file in Path(f"/proc/{server.pid}/fd").iterdir()
        }
        rows = [
            row.split() for table in Path("/proc/net").glob("tcp*") for row in table.read_text().splitlines()
        ]
        hosts = [row[1].split(":")[0] for row in rows if row[3] == "0A" and f"socket:[{row[9]}]" in sockets]
        assert hosts == ["0100007F", "0100007F"]


@slow
def test_the_stored_password_goes_to_the_local_server_only(server, monkeypatch):
    set_environment(monkeypatch, server.env)
    assert find_login().password == server.password
    monkeypatch.setenv("NEO4J_URI", f"bolt://127.0.0.1:{server.port - 1}")
    assert find_login().password is None


@slow
def test_any_server_is_reached_through_the_environment(server, tmp_path):
    env = {"KITERANK_HOME": str(tmp_path), "NEO4J_URI": server.uri}
    assert "set NEO4J_PASSWORD" in server.run("neo4j.pagerank", env=env, status=2).stderr
    said = server.run("neo4j.pagerank", env={**env, "NEO4J_PASSWORD": "sesame"}, status=2).stderr
    assert "refused the password of neo4j" in said and "sesame" not in said
    said = server.run("neo4j.pagerank", env={**env, "NEO4J_PASSWORD": server.password}, status=2).stderr
    assert "run neo4j.load" in said


@slow
def test_pages_without_links(server):
    assert server.load("0 0\n0 0\n", "--format", "matrix").stdout == "2 pages, 0 links\n"
    assert server.run("neo4j.pagerank").stdout == "(1,0.1500000000)\n(2,0.1500000000)\n"


@slow
def test_names_weights_and_repeated_links_survive(server):
    links = [
        ("O'Neil", 'a"b', 2.5),
        ("O'Neil", 'a"b', 0.5),
        ('a"b', "c\\", 1),
        ("北京", "北京", 3),
        ("007", "$x", 0),
    ]
    text = "".join(f"{source}\t{target}\t{weight}\n" for source, target, weight in links)
    reading = ("--format", "edges", "--weight", 3)
    assert server.load(text, *reading).stdout == "6 pages, 5 links\n"
    assert sorted(server.query(LINKS)) == sorted(links)
    assert ("KiterankPage", "name") in server.query(
        "SHOW UNIQUENESS CONSTRAINTS YIELD labelsOrTypes AS on, properties RETURN on[0], properties[0]"
    )
    server.load(text, *reading, "--merge-duplicates", "--overwrite")
    assert sorted(server.query(LINKS)) == sorted([("O'Neil", 'a"b', 3), *links[2:]])


@slow
def test_overwrite_replaces_our_graph_and_nothing_else(server):
    server.query("CREATE (:Page {name: 'a'})-[:LINKS]->(:Page {name: 'b'})")
    server.load("a\tb,c\n")
    assert "--overwrite" in server.load("x\ty,z\n", status=2).stderr
    server.query(
        "MATCH (mine:Page {name: 'a'}), (page:KiterankPage {name: 'a'}) CREATE (mine)-[:LINKS]->(page)"
    )
    refusal = server.load("x\ty,z\n", "--overwrite", status=2).stderr
    assert sorted(server.query(LINKS)) == [("a", "b", 1), ("a", "c", 1)]
    server.query(refusal.partition("first: ")[2])
    assert server.load("x\ty,z\n", "--overwrite").stdout == "3 pages, 2 links\n"
    everything = server.query("MATCH (a)-->(b) RETURN labels(a)[0], a.name, b.name")
    assert sorted(everything) == [("KiterankPage", "x", "y"), ("KiterankPage", "x", "z"), ("Page", "a", "b")]
    assert server.query("MATCH (n) RETURN count(n)") == [(5,)]


@slow
def test_bad_input_leaves_the_loaded_graph_alone(server, tmp_path):
    ranks = tmp_path / "ranks"
    ranks.write_text("(b,2.0000000000)\n(a,0.5000000000)\n")
    server.load("a\tb,c\n", "--ranks", ranks)
    late_bad_line = "1 2 1\n" * 30_000 + "1 2 heavy\n"
    assert "30001" in server.load(late_bad_line, "--weight", 3, "--overwrite", status=2).stderr
    assert "bytes" in server.load(f"a\tb,{'x' * 9000}\n", "--overwrite", status=2).stderr
    assert "no page of" in server.load("x\ty,z\n", "--ranks", ranks, "--overwrite", status=2).stderr
    ranks.write_text("(x,2.0000000000)\n(y,many)\n")
    server.load("x\ty,z\n", "--ranks", ranks, "--overwrite", status=2)
    assert dict(server.query(RANKS)) == {"a": 0.5, "b": 2, "c": None}
    assert sorted(server.query(LINKS)) == [("a", "b", 1), ("a", "c", 1)]


@slow
def test_a_killed_load_does_not_pass_for_a_whole_one(server, tmp_path):
    graph = tmp_path / "graph.txt"
    graph.write_text("".join(f"{link % 997} {link % 991}\n" for link in range(150_000)))
    with subprocess.Popen([*COMMAND, "neo4j.load", graph], env=environment(server.env)) as load:
        while load.poll() is None and not server.query(f"{LINKS} LIMIT 1"):
            time.sleep(0.05)
        load.kill()
    assert load.returncode == -signal.SIGKILL
    assert "has not finished" in server.run("neo4j.pagerank", status=2).stderr
    assert server.load("a\tb,c\n", "--overwrite").stdout == "3 pages, 2 links\n"


@slow
@pytest.mark.parametrize(("weight", "expected"), [("none", "default.tsv"), ("3", "weighted.tsv")])
def test_gds_gives_the_ranks_in_its_manual(server, weight, expected):
    folder = shared("datasets/neo4j-gds")
    server.run("neo4j.load", folder / "edges.tsv", "--weight", weight)
    ranks = tsv_ranks(server.run("neo4j.pagerank", "--output-format", "tsv").stdout)
    assert ranks == pytest.approx(tsv_ranks((folder / expected).read_text()), rel=1e-12)
    assert dict(server.query("MATCH (page:KiterankPage) RETURN page.name, page.pagerank")) == ranks


@slow
def test_gds_agrees_with_our_pagerank(server, tmp_path):
    weighted = tmp_path / "weighted.txt"
    weighted.write_text("a b 0.1\na b 0.7\na c 3\nb b 2\nb end 0.3\nc a 1e-3\nidle a 0\n")
    cases = [
        ([DATA / "imports.txt"], []),
        ([weighted, "--weight", 3], ["--damping", 0.6, "--iterations", 7]),
    ]
    for graph, settings in cases:
        ours, theirs = tmp_path / "ours.tsv", tmp_path / "gds.tsv"
        kiterank("pagerank", *graph, *settings, "--convention", "neo4j", "--output", ours, "--overwrite")
        server.run("neo4j.load", *graph, "--overwrite")
        summary = server.run("neo4j.pagerank", *settings, "--output", theirs, "--overwrite").stderr
        kiterank("diff", theirs, ours)
    assert re.search(r"5 nodes, 7 relationships, 7 iterations.*\d+ ms", summary)
    with_pyarrow = {**server.env, "PYTHONPATH": str(ROOT)}
    kiterank("neo4j.pagerank", *settings, "--output", tmp_path / "gds.parquet", env=with_pyarrow)
    kiterank("diff", tmp_path / "gds.parquet", ours)
    assert server.query("CALL gds.graph.list()") == []
    assert "--overwrite" in server.run("neo4j.pagerank", "--output", theirs, status=2).stderr


@slow
def test_the_manual_s_cypher_and_browser(server):
    server.run("neo4j.load", DATA / "kite.txt")
    top = server.run("neo4j.pagerank", "--top", 3, "--output-format", "nodes").stdout
    assert [line.partition(":")[0] for line in top.splitlines()] == ["4", "6", "7"]
    queries = re.findall(r"```cypher\n(.*?)```", (ROOT / "docs" / "neo4j.md").read_text("utf-8"), re.DOTALL)
    whole, table, among_top = map(server.query, queries)
    assert len(whole) == len(among_top) == 36
    assert table[0][0] == "4"
    with build_opener(ProxyHandler({})).open(re.search(r"http://\S+", server.greeting)[0]) as page:
        assert b"Neo4j Browser" in page.read()
        assert page.headers["Content-Security-Policy"].startswith("default-src 'self'")


@slow
def test_a_restart_keeps_the_data_and_a_server_without_gds_is_told_apart(server, monkeypatch):
    """Last, and two checks in one, because a start takes long and this one leaves the server without GDS."""
    server.load("a\tb,c\n")
    first = server.pid
    assert server.start() == server.greeting and server.pid == first
    assert "stopped" in server.run("neo4j.stop").stdout
    # Whoever has the port now must not be sent our password.
    assert "no Neo4j is running" in server.run("neo4j.pagerank", status=3).stderr

    set_environment(monkeypatch, server.env)
    without_gds = f"{launcher.SETTINGS}server.directories.plugins=none\n"
    monkeypatch.setattr(launcher, "SETTINGS", without_gds)
    launcher.start(server.port)
    assert sorted(server.query(LINKS)) == [("a", "b", 1), ("a", "c", 1)]
    assert "has no Graph Data Science" in server.run("neo4j.pagerank", status=3).stderr


@slow
def test_a_graph_and_its_ranks_in_hdfs(hadoop, imports_in_hdfs, server):
    graph, ranks = imports_in_hdfs
    server.run("neo4j.load", graph, "--ranks", ranks, env={"HADOOP_HOME": str(hadoop.home)})
    rows = [line.partition("\t") for line in (DATA / "imports.txt").read_text().splitlines()]
    links = [(page, link, 1.0) for page, _, links in rows for link in links.split(",") if link]
    assert sorted(server.query(LINKS)) == sorted(links)
    pairs = [line[1:-1].split(",") for line in (DATA / "imports.ranks").read_text().splitlines()]
    assert dict(server.query(RANKS)) == {page: float(rank) for page, rank in pairs}
