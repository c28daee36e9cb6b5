"""Runs that share a TMPDIR."""

import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kiterank.runner.scratch import scratch_folder, sweep


def test_runs_that_start_and_end_together_neither_fail_nor_sweep_each_other(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    deep_input = tmp_path.joinpath(*"inputs")
    deep_input.mkdir(parents=True)

    def run(number):
        with scratch_folder() as folder:
            Path(folder, "Data0").write_text(str(number))
            sweep([str(deep_input)])
            return int(Path(folder, "Data0").read_text())

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(run, range(200))) == list(range(200))
    assert not list(tmp_path.glob("kiterank-*"))
