"""The cluster's folders on disk: the workers' blocks, which must last, and scratch space, which need not."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from kitehdfs.cluster.plan import ClusterFolder, ClusterPlan
from kitestream.mapreduce import InputError

SCRATCH_PREFIX = "kiterank-cluster-"


def refuse_unusable(folder: Path, variable: str) -> None:
    """These characters separate, quote or expand in Hadoop's lists of paths and in its launch scripts."""
    found = re.search(r"""[,:;$`"'\\*?%#\n]""", str(folder))
    if found:
        raise InputError(
            f"Hadoop cannot run from a path with {found[0]!r}; set {variable} to another", folder
        )


def make_scratch(cluster: ClusterFolder) -> Path:
    """Where containers run. YARN puts this path in shell commands unquoted, so it has to be a plain one."""
    if _is_plain(str(cluster.root)):
        (cluster.root / "scratch").mkdir(exist_ok=True)
        return cluster.root / "scratch"
    parent = tempfile.gettempdir()
    return Path(tempfile.mkdtemp(prefix=SCRATCH_PREFIX, dir=parent if _is_plain(parent) else "/tmp"))


def link_into_scratch(cluster: ClusterFolder, plan: ClusterPlan) -> None:
    """Plain names for JAVA_HOME, which YARN leaves unquoted, and for the data: a space kills DataNodes."""
    for name, target in (("java", plan.java.home), ("data", cluster.data(plan.version))):
        link = Path(plan.scratch, name)
        if not link.is_symlink():
            link.symlink_to(target)


def remove_scratch(cluster: ClusterFolder, scratch: Path) -> None:
    if scratch == cluster.root / "scratch" or scratch.name.startswith(SCRATCH_PREFIX):
        shutil.rmtree(scratch, ignore_errors=True)


def _is_plain(path: str) -> bool:
    return re.fullmatch(r"[\w./-]+", path, re.ASCII) is not None


def retire_workers(data: Path, workers: int) -> None:
    """Hand the blocks of the workers beyond this number to the first, while no DataNode runs.

    A block's place in a DataNode's folder depends on its id alone, and a DataNode reports what it finds.
    """
    heir = data / "worker-1"
    for folder in data.glob("worker-*"):
        if int(folder.name.partition("-")[2]) <= workers:
            continue
        # A DataNode would trust this list of its blocks rather than look.
        for listing in heir.glob("current/BP-*/current/replicas"):
            listing.unlink()
        for checksums in folder.glob("current/BP-*/current/*/**/blk_*.meta"):
            _hand_over(checksums, heir / checksums.parent.relative_to(folder))
        shutil.rmtree(folder)


def _hand_over(checksums: Path, place: Path) -> None:
    """`blk_ID` holds a block, and `blk_ID_STAMP.meta` its checksums; an append raises the stamp."""
    block = checksums.with_name(checksums.stem.rpartition("_")[0])
    rivals = list(place.glob(f"{block.name}_*.meta"))
    if not block.exists() or any(_stamp(rival) >= _stamp(checksums) for rival in rivals):
        return
    place.mkdir(parents=True, exist_ok=True)
    for stale in (*rivals, place / block.name):
        stale.unlink(missing_ok=True)
    # Linked, with the checksums last, so that an interrupted handover can simply be done again.
    for file in (block, checksums):
        os.link(file, place / file.name)


def _stamp(checksums: Path) -> int:
    return int(checksums.stem.rpartition("_")[2])
