"""A run's private local folder."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from glob import escape, glob

from kiterank.storage.files import lies_in
from kiterank.storage.local import locked
from kitestream.mapreduce import InputError

PREFIX = f"kiterank-{os.getuid()}-"


def sweep(spared: list[str]) -> None:
    """Delete the folders that `kill -9` left, but for those that hold one of these paths."""
    for mark in glob(os.path.join(escape(tempfile.gettempdir()), f"{PREFIX}*", "_alive")):
        folder = os.path.dirname(mark)
        if not any(lies_in(path, folder) for path in spared):
            with suppress(OSError, InputError), locked(mark, folder):
                shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def scratch_folder() -> Iterator[str]:
    """A private folder in TMPDIR. Its lock shows that its run lives."""
    folder = os.path.abspath(tempfile.mkdtemp(prefix=PREFIX))
    # Locked before it has the name that others look for.
    with locked(f"{folder}/_starting", folder):
        os.rename(f"{folder}/_starting", f"{folder}/_alive")
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
