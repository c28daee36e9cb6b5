"""What travels to the workers with a job: our scripts, the Master's NumPy and SciPy, and a packed Python."""

import hashlib
import os
import platform
import py_compile
import re
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Callable
from zipfile import ZIP_DEFLATED, ZipFile

from kitehdfs import dfs
from kitehdfs.installation import Hadoop
from kitehdfs.yarn import HOME
from kiterank import progress
from kiterank.options import ClusterOptions
from kiterank.runner.steps import STREAMING, Step
from kitestream.mapreduce import InputError, KiterankError

ARCHIVE_ENDING = re.compile(r"\.(zip|tar|tar\.gz|tgz)$")
# Only a worker with the same kind of Python looks into the copies; any other uses its own, if it has any.
SITE_CUSTOMIZE = """import os, platform, sys
sys.path.insert(0, os.path.join(os.path.dirname(__file__), sys.implementation.cache_tag + "-" + platform.machine()))
"""


def source_files(folder: Path) -> Iterator[Path]:
    for parent, folders, names in os.walk(folder):
        folders[:] = sorted(set(folders) - {"__pycache__", "tests"})
        yield from (Path(parent, name) for name in sorted(names) if not name.endswith(".pyi"))


def pack_scripts(archive: Path) -> None:
    """streaming/ goes whole, since files that are shipped one by one cannot import each other."""
    with ZipFile(archive, "w", strict_timestamps=False) as packed:
        for file in source_files(STREAMING):
            packed.write(file, file.relative_to(STREAMING))


def library_folders(libraries: tuple[str, ...]) -> list[Path]:
    """Each package, and the shared objects that its wheel keeps beside it."""
    specs = [find_spec(library) for library in libraries]
    folders = [Path(spec.origin).parent for spec in specs if spec and spec.origin]
    return folders + [libs for folder in folders if (libs := folder.with_suffix(".libs")).is_dir()]


def pack_libraries(libraries: tuple[str, ...], archive: Path) -> None:
    tag = sys.implementation.cache_tag
    compiled = archive.with_suffix(".pyc")
    with ZipFile(archive, "w", ZIP_DEFLATED, compresslevel=1, strict_timestamps=False) as packed:
        packed.writestr("sitecustomize.py", SITE_CUSTOMIZE)
        for folder in library_folders(libraries):
            for file in source_files(folder):
                name = Path(f"{tag}-{platform.machine()}", file.relative_to(folder.parent))
                packed.write(file, name)
                # A worker's copy is read-only and has new dates, so it needs bytecode that asks for neither.
                unchecked = py_compile.PycInvalidationMode.UNCHECKED_HASH
                if file.suffix == ".py" and py_compile.compile(
                    str(file), str(compiled), str(name), invalidation_mode=unchecked, quiet=2
                ):
                    packed.write(compiled, name.parent / "__pycache__" / f"{name.stem}.{tag}.pyc")


def libraries_name(libraries: tuple[str, ...]) -> str:
    from importlib.metadata import version  # Slow to import, and needed only here.

    versions = "-".join(f"{library}-{version(library)}" for library in libraries)
    return re.sub(r"[^\w.-]", "-", f"{versions}-{sys.implementation.cache_tag}-{platform.machine()}.zip")


def workers_python(options: ClusterOptions, same_machine: bool) -> str:
    """The interpreter's path as a task sees it. A packed one is unpacked under `python`."""
    if archive := options.python_archive:
        if "://" not in archive and not os.path.isfile(archive):
            raise InputError(f"--python-archive {archive}: no such file")
        if not ARCHIVE_ENDING.search(archive):
            raise InputError(f"--python-archive {archive}: expected a .tar.gz, .tgz, .tar or .zip")
        return f"python/{options.python or 'bin/python3'}"
    return options.python or (sys.executable if same_machine else "python3")


def local_uri(path: Path) -> str:
    """Percent-encoded, so that no space, comma or # in it means anything to Hadoop."""
    return path.absolute().as_uri()


class DistributedCache:
    """A Hadoop job's -archives and -files. Large archives are cached in the user's HDFS home."""

    def __init__(self, options: ClusterOptions, scratch: str, hadoop: Hadoop) -> None:
        self.scratch = Path(scratch)
        framework = options.defined.get("mapreduce.framework.name")
        self.runs_locally = framework == "local" if framework else hadoop.runs_locally
        self.python = workers_python(options, bool(hadoop.enter) or self.runs_locally)
        self.python_archive = options.python_archive
        self.cached: dict[str, str] = {}

    def ships_libraries(self, step: Step) -> bool:
        return bool(step.libraries) and self.python != sys.executable

    def large_archives(self, step: Step) -> Iterator[tuple[str, str, Callable[[Path], None]]]:
        """Each one's link name, its name in the cache, and how to make it."""
        if self.ships_libraries(step):
            yield "libraries", libraries_name(step.libraries), partial(pack_libraries, step.libraries)
        if (archive := self.python_archive) and "://" not in archive:
            status, path = os.stat(archive), os.path.abspath(archive)
            digest = hashlib.sha256(f"{path} {status.st_size} {status.st_mtime_ns}".encode()).hexdigest()
            name = f"python-{digest[:16]}.{ARCHIVE_ENDING.findall(archive)[0]}"
            yield "python", name, partial(os.symlink, path)

    def prepare(self, step: Step) -> None:
        if not (self.scratch / "streaming.zip").exists():
            pack_scripts(self.scratch / "streaming.zip")
        for _, name, make in self.large_archives(step):
            if name not in self.cached:
                self.cached[name] = self.cache(name, make)

    def cache(self, name: str, make: Callable[[Path], None]) -> str:
        """The archive's full address, which -archives needs."""
        if self.runs_locally:  # The local runner cannot take one from HDFS, and has no need to.
            make(self.scratch / name)
            return local_uri(self.scratch / name)
        with ThreadPoolExecutor(1) as pool:
            home = pool.submit(dfs.home)
            found = dfs.listing(f"{HOME}/{name}")
        if not found:
            progress.say(f"copying {name} to {HOME} in your HDFS home, once")
            make(self.scratch / name)
            # Under a name of its own first, in case another run is doing the same.
            own = f"{HOME}/{name}.{self.scratch.name}"
            dfs.upload(str(self.scratch / name), own)
            with suppress(KiterankError):
                dfs.move(own, f"{HOME}/{name}")
            dfs.remove(own)
        return f"{home.result()}/{HOME}/{name}"

    def archives(self, step: Step) -> list[str]:
        archives = [f"{local_uri(self.scratch / 'streaming.zip')}#streaming"]
        for link, name, _ in self.large_archives(step):
            archives.append(f"{self.cached.get(name, f'{HOME}/{name}')}#{link}")
        if "://" in (self.python_archive or ""):
            archives.append(f"{self.python_archive}#python")
        return archives

    def files(self, step: Step) -> list[str]:
        return [f"{local_uri(Path(path))}#{name}" for name, path in step.ship.items()]
