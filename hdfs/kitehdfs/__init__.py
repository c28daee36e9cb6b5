"""`hdfs dfs`, finding Hadoop, and the one-machine cluster."""

from collections.abc import Callable

Say = Callable[[str], None]  # Takes a line about slow work that is under way.
