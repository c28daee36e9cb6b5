"""A Hadoop's site files, read here because asking Hadoop itself costs a JVM."""

from __future__ import annotations

import re
from collections.abc import Iterator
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
# For a site whose files say nothing that we can read.
A_CLUSTER = DEFAULTS | {"fs.defaultFS": "", "mapreduce.framework.name": ""}


def properties(file: Path, depth: int = 0) -> Iterator[tuple[str, str]]:
    for element in ElementTree.parse(file).iter() if file.exists() else ():
        if element.tag == "property":
            name = element.findtext("name", element.get("name", "")).strip()
            yield OLD_NAMES.get(name, name), element.findtext("value", element.get("value", "")).strip()
        elif element.tag == INCLUDE and depth < MOST_NESTED:
            yield from properties(file.parent / re.sub("^file:/+", "/", element.get("href", "")), depth + 1)


def read_site(folder: Path | None) -> dict[str, str]:
    settings: dict[str, str] = {}
    defaults = DEFAULTS if folder else A_CLUSTER
    for name in ("core", "hdfs", "mapred", "yarn") if folder else ():
        try:
            settings.update(properties(Path(folder or "", f"{name}-site.xml")))
        except (OSError, ValueError, LookupError, ElementTree.ParseError):  # Java reads more kinds of XML.
            defaults = A_CLUSTER
    settings = defaults | settings

    def expanded(value: str) -> str:
        for _ in range(MOST_NESTED):
            value = re.sub(r"\$\{([^}]+)\}", lambda name: settings.get(name[1], name[0]), value)
        return value

    return {name: expanded(value) for name, value in settings.items()}
