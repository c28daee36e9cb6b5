"""`hdfs dfs`, finding Hadoop, and the one-machine cluster."""

from collections.abc import Callable
from pathlib import Path

Say = Callable[[str], None]  # Takes a line about slow work that is under way.
LOG_SETTINGS = Path(__file__).absolute().with_name("log4j.properties")
