"""A Hadoop's site files, read here because asking Hadoop itself costs a JVM."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from xml.etree import ElementTree

INCLUDE = "{http://www.w3.org/2001/XInclude}include"
MOST_NESTED = 5
# Hadoop's own values for what we ask.
DEFAULTS = {
    "fs.defaultFS": "file:///",
    "mapreduce.framework.name": "local",
    "yarn.app.mapreduce.am.staging-dir": "/tmp/hadoop-yarn/staging",
    "mapreduce.jobhistory.intermediate-done-dir": "${yarn.app.mapreduce.am.staging-dir}/history/done_intermediate",
}
OLD_NAMES = {"fs.default.name": "fs.defaultFS"}


def properties(file: Path, depth: int = 0) -> Iterator[tuple[str, str]]:
    """A file that cannot be read has none; Hadoop will say what is wrong with it."""
    with suppress(OSError, ElementTree.ParseError):
        for element in ElementTree.parse(file).iter():
            if element.tag == "property":
                name = element.findtext("name", element.get("name", "")).strip()
                yield OLD_NAMES.get(name, name), element.findtext("value", element.get("value", "")).strip()
            elif element.tag == INCLUDE and depth < MOST_NESTED:
                yield from properties(
                    file.parent / element.get("href", "").removeprefix("file://"), depth + 1
                )


def read_site(folder: Path) -> dict[str, str]:
    files = (folder / f"{name}-site.xml" for name in ("core", "hdfs", "mapred", "yarn"))
    settings = DEFAULTS | {name: value for file in files for name, value in properties(file)}

    def expanded(value: str) -> str:
        for _ in range(MOST_NESTED):
            value = re.sub(r"\$\{([^}]+)\}", lambda name: settings.get(name[1], name[0]), value)
        return value

    return {name: expanded(value) for name, value in settings.items()}
