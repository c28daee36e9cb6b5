"""The `put`, `get` and `cat` tasks. A REMOTE needs no scheme."""

from __future__ import annotations

import os
import secrets
from collections.abc import Iterator
from contextlib import suppress

from kitehdfs import dfs
from kiterank import progress
from kiterank.options import OutputOptions
from kiterank.runner.signals import uninterrupted
from kiterank.storage import files
from kiterank.storage.files import File
from kiterank.storage.outputs import Output, open_output
from kitestream.mapreduce.errors import InputError, KiterankError
from kitestream.runtime.splits import CHUNK


def put(local: str, remote: str, overwrite: bool) -> None:
    """Into REMOTE if it ends in a slash, or is a folder while LOCAL is a file; else to that name."""
    is_folder = files.describe(local).is_folder
    name = os.path.basename(os.path.abspath(local))
    target = (
        remote.rstrip("/") if not remote.endswith((":/", "://", ":///")) and remote != "/" else remote[:-1]
    )
    found = dfs.listing(dfs.escape(remote), flags=["-d"])
    # A folder put twice replaces itself, where Hadoop would nest it.
    if remote.endswith("/") or found and found[0].is_folder and not is_folder:
        target = f"{target}/{name}"
        found = dfs.listing(dfs.escape(target), flags=["-d"])
    if found:
        check_replaceable(local, target, found[0].is_folder, overwrite)
    parent, slash, _ = dfs.creatable(target).rpartition("/")
    # Beside its place under a name that jobs skip, since Hadoop's own temporary name is not hidden.
    staging = f"{parent}{slash}_kiterank-{secrets.token_hex(6)}"
    dfs.make_folders(staging)
    tidy = True
    try:
        if is_folder:
            dfs.upload(local, f"{staging}/new")
        else:
            dfs.write(f"{staging}/new", files.read_raw(os.path.abspath(local)))
        with uninterrupted():
            if found:
                tidy = False
                dfs.move(target, f"{staging}/old")
            dfs.move(f"{staging}/new", target)
            tidy = True
    finally:
        if tidy:
            with uninterrupted(), suppress(KiterankError):
                dfs.remove(staging)
    progress.say(f"put {local} at {target}")


def check_replaceable(local: str, target: str, is_folder: bool, overwrite: bool) -> None:
    held = {File(*entry).name for entry in dfs.listing(dfs.escape(target))} if is_folder else {target}
    if not held:
        return
    if is_folder != os.path.isdir(local):
        raise InputError(f"{target}: already exists in HDFS; choose another name")
    if is_folder and (others := held - set(os.listdir(local))):
        raise InputError(
            f"{target}: holds {min(others)}, which {local} lacks; to put the folder inside, write {target}/"
        )
    if not overwrite:
        raise InputError(f"{target}: already exists in HDFS; give --overwrite to replace it")


def find(remote: str) -> list[File]:
    found = [File(*entry) for entry in dfs.listing(dfs.escape(remote)) or dfs.listing(remote)]
    if not found:
        raise InputError(f"{remote}: no such file in HDFS, or an empty folder")
    return files.visible(remote, found)


def contents(found: list[File]) -> Iterator[bytes]:
    with dfs.reading(*(file.path for file in found)) as stream:
        yield from iter(lambda: stream.read(CHUNK), b"")


def get(remote: str, local: str, overwrite: bool) -> None:
    if os.path.isdir(local) or local.endswith("/"):
        local = os.path.join(local, remote.rstrip("/").rpartition("/")[2])
    if files.is_remote(local):
        raise InputError(f"{local}: get writes a local file; the order is get REMOTE LOCAL")
    with open_output(OutputOptions(local, overwrite)) as output:
        output.write(contents(find(remote)))


def cat(remote: str) -> None:
    Output().write(contents(find(remote)))
