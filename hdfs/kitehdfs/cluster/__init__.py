"""The one-machine cluster: real HDFS and YARN daemons, run from Maven's jars."""

from kitehdfs.cluster.control import start, status, stop

__all__ = ["start", "status", "stop"]
