"""A run's private local folder."""

from __future__ import annotations

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from glob import escape, glob

from kiterank.work_lock import hold


@contextmanager
def scratch_folder() -> Iterator[str]:
    """A private folder in TMPDIR. Its lock shows that its run lives; the next run deletes those left by `kill -9`."""
    prefix = f"kiterank-{os.getuid()}-"
    for mark in glob(os.path.join(escape(tempfile.gettempdir()), f"{prefix}*", "_alive")):
        if abandoned := hold(mark, create=False):
            with abandoned:
                shutil.rmtree(os.path.dirname(mark), ignore_errors=True)
    folder = os.path.abspath(tempfile.mkdtemp(prefix=prefix))
    # Locked before it has the name that others look for.
    lock = hold(f"{folder}/_starting")
    assert lock
    with lock:
        os.rename(f"{folder}/_starting", f"{folder}/_alive")
        try:
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
