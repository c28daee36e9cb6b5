"""Which Spark to use: that of SPARK_HOME, as PySpark would, or else the one that pip installed."""

from __future__ import annotations

import os
import re
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from kiterank import extras
from kitestream.mapreduce import EngineError

OLDEST = (3, 5)


class Spark(NamedTuple):
    version: tuple[int, int]
    modules: list[str]  # What must come first on the driver's path, for a PySpark of that version.

    @property
    def name(self) -> str:
        return "Spark {}.{}".format(*self.version)

    @property
    def javas(self) -> tuple[int, ...]:
        return (17, 21, 25) if self.version >= (4, 0) else (17, 11, 8)


def find_spark() -> Spark:
    if named := os.environ.get("SPARK_HOME"):
        home = Path(named).absolute()
    else:
        extras.require("spark")
        spec = find_spec("pyspark")
        home = Path(spec and spec.origin or "").parent
    found = re.search(r"-(\d+)\.(\d+)", "".join(jar.name for jar in home.glob("jars/spark-core_*.jar")))
    if not found:
        raise EngineError(f"{home} holds no jars/spark-core_*.jar; set SPARK_HOME to a Spark, or unset it")
    spark = Spark(
        (int(found[1]), int(found[2])), sorted(map(str, home.glob("python/lib/*.zip"))) if named else []
    )
    if spark.version < OLDEST:
        raise EngineError(
            f"{home} is {spark.name}, and 3.5 is the oldest that will do; set SPARK_HOME to another"
        )
    return spark
