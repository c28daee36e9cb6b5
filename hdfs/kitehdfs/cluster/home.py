"""Writes the folder that stands in for an unpacked Hadoop: its commands, configuration and jars."""

from __future__ import annotations

import shlex
import shutil
import zipfile
from html import escape
from pathlib import Path

from kitehdfs.cluster import jvm, settings
from kitehdfs.cluster.layout import ENTER, Layout, Plan
from kitehdfs.folders import locked

SCRIPTS = Path(__file__).parent / "scripts"
COMMANDS = ("hadoop", "hdfs", "yarn", "mapred")


def write_home(layout: Layout, plan: Plan) -> None:
    shutil.rmtree(layout.home, ignore_errors=True)
    _link_jars(layout, plan)
    _write_configuration(layout, plan)
    _write_commands(layout, plan)


def _link_jars(layout: Layout, plan: Plan) -> None:
    jars, streaming = Path(plan.jars), layout.streaming_jar(plan.version)
    tests = jars / f"hadoop-hdfs-{plan.version}-tests.jar"
    # As in Apache's layout, Streaming is not on the class path, so a job has to bring it. Nor is the tests
    # jar, whose settings would hide ours.
    common = _folder_without(jars, {streaming.name, tests.name})
    for link, target in ((layout.common_jars, common), (streaming, jars / streaming.name)):
        link.parent.mkdir(parents=True)
        link.symlink_to(target)
    with zipfile.ZipFile(tests) as archive:
        archive.extractall(
            layout.web_pages, [name for name in archive.namelist() if name.startswith("webapps/")]
        )


def _folder_without(jars: Path, names: set[str]) -> Path:
    """Made once for all clusters, since an archive of classes depends on the order of the folder's files."""
    folder = jars.with_name(f"{jars.name}-common")
    with locked(jars.with_name("lock")):
        if not folder.is_dir():
            partial = folder.with_suffix(".partial")
            shutil.rmtree(partial, ignore_errors=True)
            partial.mkdir()
            for jar in jars.iterdir():
                if jar.name not in names:
                    (partial / jar.name).symlink_to(Path("..", jars.name, jar.name))
            partial.rename(folder)
    return folder


def _write_configuration(layout: Layout, plan: Plan) -> None:
    layout.conf.mkdir(parents=True)
    (layout.conf / "log4j.properties").write_text(settings.LOG4J)
    for name, values in settings.site_files(layout, plan).items():
        lines = [
            f"  <property><name>{key}</name><value>{escape(str(value))}</value></property>\n"
            for key, value in values.items()
        ]
        (layout.conf / name).write_text(f"<configuration>\n{''.join(lines)}</configuration>\n", "utf-8")


def _write_commands(layout: Layout, plan: Plan) -> None:
    jars, conf = jvm.class_path(layout)
    variables = {
        "home": str(layout.home),
        "conf": conf,
        "jars": jars,
        "streaming_jar": str(layout.streaming_jar(plan.version)),
        "record": str(layout.daemon(plan.anchor).record),
        "nsenter": (shutil.which("nsenter") or "") if plan.namespace else "",
        "java_home": plan.java_home,
        "java_options": shlex.join(jvm.options(plan)),
        "yarn": "yes" if plan.yarn else "",
    }
    head = "#!/bin/sh\n" + "".join(f"{name}={shlex.quote(value)}\n" for name, value in variables.items())
    head += (SCRIPTS / "enter.sh").read_text()
    for name in COMMANDS:
        _write_program(
            layout.home / "bin" / name, f"{head}name={name}\n{(SCRIPTS / 'command.sh').read_text()}"
        )
    if plan.namespace:
        _write_program(layout.home / ENTER, f'{head}enter "$@"\n')


def _write_program(path: Path, text: str) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(text, encoding="utf-8")
    path.chmod(0o755)
