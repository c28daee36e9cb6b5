"""Finding a user's Hadoop in the layouts that its distributions have, and telling our daemons from others."""

import subprocess

import pytest

from kitehdfs.daemon import Daemon, stop_all
from kitehdfs.installation import find
from kitestream.mapreduce import EngineError, InputError


@pytest.fixture
def root(tmp_path, monkeypatch):
    for name in ("HADOOP_HOME", "HADOOP_CONF_DIR", "HADOOP_MAPRED_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("KITERANK_HOME", str(tmp_path / "state"))
    monkeypatch.setenv("PATH", str(tmp_path / "links"))
    (tmp_path / "links").mkdir()
    return tmp_path.resolve()


def make(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch(0o755)
    return path


@pytest.mark.parametrize(
    ("program", "jar"),
    [
        ("hadoop/bin/hadoop", "hadoop/share/hadoop/tools/lib/hadoop-streaming-2.7.7.jar"),
        ("3.4.1/bin/hadoop", "3.4.1/libexec/share/hadoop/tools/lib/hadoop-streaming-3.4.1.jar"),
        ("usr/bin/hadoop", "usr/lib/hadoop-mapreduce/hadoop-streaming.jar"),
        ("CDH/lib/hadoop/bin/hadoop", "CDH/lib/hadoop-mapreduce/hadoop-streaming.jar"),
        ("hdp/2.6/hadoop/bin/hadoop", "hdp/2.6/hadoop-mapreduce/hadoop-streaming.jar"),
    ],
    ids=["Apache", "Homebrew", "Bigtop", "Cloudera", "HDP"],
)
def test_the_streaming_jar_is_found_through_a_link_on_path(root, program, jar):
    (root / "links" / "hadoop").symlink_to(make(root / program))
    make(root / jar)
    assert find().streaming_jar(None) == root / jar


def test_hadoop_home_comes_before_path(root, monkeypatch):
    make(root / "links" / "hadoop")
    yarn = make(root / "links" / "yarn")
    program = make(root / "mine" / "bin" / "hadoop")
    (root / "mine" / "etc" / "hadoop").mkdir(parents=True)
    monkeypatch.setenv("HADOOP_HOME", str(root / "mine"))
    hadoop = find()
    assert (hadoop.command("hadoop"), hadoop.command("yarn")) == ([str(program)], [str(yarn)])
    assert (hadoop.conf_dir, hadoop.enter) == (root / "mine" / "etc" / "hadoop", [])
    with pytest.raises(EngineError, match="--streaming-jar"):
        hadoop.streaming_jar(None)
    with pytest.raises(InputError, match="no such file"):
        hadoop.streaming_jar(str(root / "absent.jar"))


def test_site_files_are_read_as_hadoop_reads_them(root, monkeypatch):
    make(root / "links" / "hadoop")
    monkeypatch.setenv("HADOOP_CONF_DIR", str(root))
    assert find().runs_locally and not find().has_hdfs
    one = "<configuration {}><property><name> {} </name><value>{}</value></property>{}</configuration>".format
    (root / "core-site.xml").write_text(one("", "fs.default.name", "hdfs://${host}:9000", "<!-- yarn -->"))
    (root / "more.xml").write_text(one("", "mapreduce.framework.name", "yarn", ""))
    including = 'xmlns:xi="http://www.w3.org/2001/XInclude"'
    (root / "mapred-site.xml").write_text(one(including, "host", "master", '<xi:include href="more.xml"/>'))
    assert not find().runs_locally and find().site["fs.defaultFS"] == "hdfs://master:9000"
    (root / "core-site.xml").write_text('<?xml version="1.0" encoding="GBK"?><configuration/>')
    assert find().has_hdfs


def test_no_hadoop_says_what_to_do(root, monkeypatch):
    with pytest.raises(EngineError, match="cluster.start"):
        find()
    monkeypatch.setenv("HADOOP_HOME", str(root))
    with pytest.raises(EngineError, match="no bin/hadoop"):
        find()


@pytest.mark.slow
def test_the_one_machine_cluster_is_the_same_however_it_is_found(hadoop, root, monkeypatch):
    monkeypatch.setenv("KITERANK_HOME", str(hadoop.folder))
    running = find()
    assert running.streaming_jar(None) == hadoop.streaming_jar
    assert bool(running.enter) == ("namespace" in hadoop.pids())
    monkeypatch.setenv("KITERANK_HOME", str(root / "state"))
    monkeypatch.setenv("PATH", str(hadoop.home / "bin"))
    assert find() == running


def test_a_daemon_is_told_from_a_stranger_that_has_its_id(tmp_path):
    daemon = Daemon(tmp_path / "pid", tmp_path / "log")
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        daemon.record.write_text(f"{stranger.pid}\n")
        assert not stop_all([daemon]) and stranger.poll() is None
    daemon.start(["sleep", "60"])
    # Release 0.1.0 wrote the start time after the id, and its daemons may still run.
    daemon.record.write_text(f"{daemon.process().pid} 0b5e 1234\n")
    assert stop_all([daemon]) and not daemon.process() and not daemon.record.exists()
