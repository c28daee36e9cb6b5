"""Finds the Hadoop to use, from the files alone: asking Hadoop itself would cost a JVM."""

from __future__ import annotations

import os
import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from kitehdfs.cluster.plan import ENTER, ClusterFolder
from kitehdfs.site import read_site
from kitestream.mapreduce import EngineError, InputError

# Below Hadoop's home: Apache's layout, Homebrew's, and the sibling folder of Bigtop, Cloudera and HDP.
JAR_FOLDERS = ["share/hadoop/tools/lib", "libexec/share/hadoop/tools/lib", ".", "tools/lib"]
JAR_FOLDERS += ["../hadoop-mapreduce", "../hadoop-mapreduce-client"]
# Where `hadoop` is a wrapper in /usr/bin, or in a Cloudera parcel's bin.
JAR_FOLDERS += ["lib/hadoop-mapreduce", "lib/hadoop", "hdp/current/hadoop-mapreduce-client"]


@dataclass(frozen=True)
class Hadoop:
    home: Path

    def command(self, name: str) -> list[str]:
        """The start of an argument list for `hadoop`, `hdfs`, `yarn` or `mapred`."""
        # Packaged Hadoops keep each command in a home of its own, and put them all on PATH.
        program = shutil.which(name, path=str(self.home / "bin")) or shutil.which(name)
        if program is None:
            raise EngineError(
                f"no `{name}` command in {self.home / 'bin'} or on PATH; add its folder to PATH"
            )
        return [os.path.abspath(program)]

    def streaming_jar(self, given: str | None) -> Path:
        if given:
            if not os.path.isfile(given):
                raise InputError(f"--streaming-jar {given}: no such file")
            return Path(given).absolute()
        mapreduce_home = os.environ.get("HADOOP_MAPRED_HOME")
        for home in [self.home, *([Path(mapreduce_home)] if mapreduce_home else [])]:
            for folder in JAR_FOLDERS:
                for jar in sorted((home / folder).glob("hadoop-streaming*.jar")):
                    if jar.is_file() and not jar.stem.endswith(("sources", "tests", "javadoc")):
                        return jar.parent.resolve() / jar.name
        raise EngineError(f"no hadoop-streaming jar under {self.home}; give its path with --streaming-jar")

    @property
    def conf_dir(self) -> Path | None:
        """The folder of core-site.xml."""
        if os.environ.get("HADOOP_CONF_DIR"):
            return Path(os.environ["HADOOP_CONF_DIR"]).absolute()
        usual = (self.home / "etc/hadoop", self.home / "libexec/etc/hadoop", Path("/etc/hadoop/conf"))
        return next((folder for folder in usual if folder.is_dir()), None)

    @cached_property
    def site(self) -> dict[str, str]:
        return read_site(self.conf_dir)

    @property
    def runs_locally(self) -> bool:
        """Whether jobs run in the client's own JVM, as they do until mapred-site.xml names YARN."""
        return self.site["mapreduce.framework.name"] == "local"

    @property
    def has_hdfs(self) -> bool:
        """Until core-site.xml names one, Hadoop's file system is this machine's, and has no homes."""
        return not self.site["fs.defaultFS"].startswith("file:")

    @property
    def enter(self) -> list[str]:
        """What to put before any other program's arguments so that it can reach this Hadoop."""
        return [str(self.home / ENTER)] if (self.home / ENTER).exists() else []


def find() -> Hadoop:
    """The Hadoop of HADOOP_HOME, else the one on PATH, else the running one-machine cluster."""
    named = os.environ.get("HADOOP_HOME")
    if named:
        if not Path(named, "bin", "hadoop").is_file():
            raise EngineError(f"HADOOP_HOME is {named}, which has no bin/hadoop; correct it or unset it")
        return Hadoop(Path(named).resolve())
    on_path = shutil.which("hadoop")
    if on_path:
        return Hadoop(Path(on_path).resolve().parent.parent)
    cluster = ClusterFolder()
    if cluster.running_plan():
        return Hadoop(cluster.home)
    raise EngineError(
        "no Hadoop found; set HADOOP_HOME, put `hadoop` on PATH, or start one with the task cluster.start"
    )
