"""The settings that courses use for keys. Each job's parts must be those that real Hadoop writes."""

import random
import subprocess
from decimal import Decimal

import pytest

from kitestream.mapreduce.key_fields import order_of, read_specs
from support import kiterank

LIBRARY = "org.apache.hadoop.mapred.lib."
BY_FIELDS = f"mapreduce.job.output.key.comparator.class={LIBRARY}KeyFieldBasedComparator"
PARTITIONER = f"mapred.partitioner.class={LIBRARY}KeyFieldBasedPartitioner"
NUMBERS = ["10", "9", "-2", "-10", "0.5", "-0.25", ".75", "007", "2.50", "100", "3e-05", "0"]
WORDS = ["a", "ab", "b", "é", "北京", "😀", "B", "a b"]


def lines(separator, seed=0):
    """No two have the same first two fields, so Hadoop leaves nothing in their order open."""
    rows = [
        separator.join([word, number, f"v{at}", "w"]) for word in WORDS for at, number in enumerate(NUMBERS)
    ]
    random.Random(seed).shuffle(rows)
    return "\n".join(rows) + "\n"


TWO = "stream.num.map.output.key.fields=2"
# The input, and the settings.
JOBS = {
    "secondary sort": (lines("\t"), [TWO, PARTITIONER, "mapreduce.partition.keypartitioner.options=-k1,1", BY_FIELDS, "mapreduce.partition.keycomparator.options=-k1,1 -k2,2nr", "mapreduce.job.reduces=3"]),
    "older names and other separators": (lines(";") + "short\nshort;1\n", ["stream.map.output.field.separator=;", TWO, "map.output.key.field.separator=;", PARTITIONER, "num.key.fields.for.partition=1", f"mapred.output.key.comparator.class={LIBRARY}KeyFieldBasedComparator", "mapred.text.key.comparator.options=-k1,1r -k 2n", "stream.reduce.input.field.separator=::", "stream.reduce.output.field.separator=;", "stream.num.reduce.output.key.fields=2", "mapred.textoutputformat.separator=|", "mapred.reduce.tasks=2"]),
    "two key fields alone": (lines("\t") + "short\n\n", [TWO, "mapreduce.job.reduces=3"]),
    "a partitioner without options": (lines("\t"), [TWO, PARTITIONER, "mapreduce.job.reduces=3"]),
    "characters": (lines("\t"), [TWO, PARTITIONER, "mapred.text.key.partitioner.options=-k2.1,2.1 -k1.2", BY_FIELDS, "mapreduce.partition.keycomparator.options=-r -k2 -k1.1,1.9", "mapreduce.job.reduces=2"]),
    "numbers, reversed": ("".join(f"{number}\tv\n" for number in NUMBERS), [BY_FIELDS, "mapreduce.partition.keycomparator.options=-nr"]),
    "-rn is no option": ("".join(f"{number}\tv\n" for number in NUMBERS), [BY_FIELDS, "mapreduce.partition.keycomparator.options=-rn"]),
    "only a mapper": (lines(",") + "short\n", ["stream.map.output.field.separator=,", TWO, "mapreduce.job.reduces=0"]),
}  # fmt: skip


def parts_of(job, folder, *more, env=None):
    text, settings = JOBS[job]
    folder.mkdir()
    (folder / "in.txt").write_text(text, encoding="utf-8")
    defines = [word for setting in settings for word in ("--define", setting)]
    words = [
        "--reducer",
        "cat",
        "--iterations",
        1,
        "--mappers",
        1,
        "--work",
        folder / "work",
        *defines,
        *more,
    ]
    kiterank("stream", folder / "in.txt", *words, env=env)
    return [part.read_text(encoding="utf-8") for part in sorted(folder.glob("work/Data1/part-*"))]


@pytest.mark.parametrize(
    "job",
    [pytest.param(job, marks=pytest.mark.cluster if at else pytest.mark.slow) for at, job in enumerate(JOBS)],
)
def test_the_local_engine_writes_hadoops_parts(job, hadoop, tmp_path):
    # Hadoop's local runner has the same shuffle as YARN, and starts sooner.
    real = parts_of(
        job,
        tmp_path / "real",
        "--engine",
        "hadoop",
        "--define",
        "mapreduce.framework.name=local",
        env=hadoop.env,
    )
    assert all(real) and parts_of(job, tmp_path / "local") == real


@pytest.mark.cluster
def test_yarn_and_spark_write_them_too(hadoop, tmp_path):
    local = parts_of("secondary sort", tmp_path / "local")
    for engine in "hadoop", "spark":
        assert parts_of("secondary sort", tmp_path / engine, "--engine", engine, env=hadoop.env) == local


@pytest.mark.cluster
def test_keys_that_compare_as_equal_stay_themselves_and_a_silent_script_ends_on_both(hadoop):
    tied = [
        "--reducer",
        "cut -f 1",
        "--define",
        TWO,
        "--define",
        BY_FIELDS,
        "--define",
        "mapreduce.partition.keycomparator.options=-k2,2n",
    ]
    silent = ["--mapper", "sleep 300", "--define", "mapreduce.task.timeout=3000"]
    for engine in "local", "hadoop":
        printed = kiterank(
            "stream", "-", *tied, "--engine", engine, input="a\t1.0\nb\t1\nc\t2\n", env=hadoop.env
        ).stdout
        assert printed.split() in (["a", "b", "c"], ["b", "a", "c"])
        assert (
            "mapreduce.task.timeout"
            in kiterank(
                "stream", "-", *silent, "--engine", engine, input="a\n", env=hadoop.env, status=3
            ).stderr
        )


@pytest.mark.parametrize("flags", ["n", "nr", "", "r"])
def test_orders_are_those_of_decimals_and_of_bytes(flags):
    chance = random.Random(flags)
    keys = {
        f"{chance.uniform(-1, 1) * 10 ** chance.randrange(12):.{chance.randrange(4)}f}".encode()
        for _ in range(500)
    }
    specs, value = read_specs(f"-k1,1{flags}"), (lambda key: Decimal(key.decode())) if "n" in flags else bytes
    ordered = sorted(keys, key=lambda key: order_of(key, b"\t", specs))
    assert list(map(value, ordered)) == sorted(map(value, keys), reverse="r" in flags)


def test_a_dry_runs_commands_follow_the_settings_too(tmp_path):
    (tmp_path / "in.txt").write_text(JOBS["secondary sort"][0], encoding="utf-8")
    words = ["stream", tmp_path / "in.txt", "--reducer", "cat", "--combiner", "cat", "--iterations", 2]
    words += [word for setting in JOBS["secondary sort"][1] for word in ("--define", setting)]
    script = kiterank(*words, "--dry-run", env={"TMPDIR": str(tmp_path)}).stdout
    assert (
        subprocess.run(["bash"], input=script, capture_output=True, encoding="utf-8").stdout
        == kiterank(*words).stdout
    )
