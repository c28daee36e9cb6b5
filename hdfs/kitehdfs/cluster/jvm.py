"""The class path and options of the cluster's Java processes."""

from __future__ import annotations

from pathlib import Path

from kitehdfs.cluster.plan import ClusterFolder, ClusterPlan

IPV4 = "-Djava.net.preferIPv4Stack=true"


def class_path(cluster: ClusterFolder) -> list[str]:
    """The jars come first, because Java uses an archive of classes only if its jars begin the path."""
    return [str(cluster.common_jars / "*"), str(cluster.conf)]


def archive(plan: ClusterPlan) -> Path | None:
    """Where Hadoop's classes are kept ready parsed. Older Javas cannot share one between clusters."""
    if plan.java_major < 17:
        return None
    full = Path(f"{plan.jars}-java{plan.java_major}.jsa")
    # An archive made without YARN lacks YARN's classes, and must not take the full one's place.
    return full if plan.yarn or full.exists() else full.with_suffix(".hdfs.jsa")


def options(plan: ClusterPlan) -> list[str]:
    """For commands and daemons: the first are short-lived and the others mostly idle, so start quickly."""
    chosen = ["-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", IPV4]
    if plan.java_major > 8:
        # Java's own warnings would otherwise go to standard output, into the middle of a file's bytes.
        chosen += ["--add-opens=java.base/java.lang=ALL-UNNAMED", "-Xlog:disable", "-Xlog:all=warning:stderr"]
    if archive(plan):
        chosen += [f"-XX:SharedArchiveFile={archive(plan)}", "-Xlog:cds*=off:stderr"]
    return chosen


def container_options(cluster: ClusterFolder, plan: ClusterPlan) -> str:
    """Text for a job's launch script, which expands $CLASSPATH before another shell reads the quotes."""
    chosen = [IPV4, "-Dhadoop.metrics.log.level=WARN"]
    if archive(plan):
        chosen += [f"'-XX:SharedArchiveFile={archive(plan)}'", f"-cp '{cluster.common_jars}/*:$CLASSPATH'"]
    return " ".join(chosen)
