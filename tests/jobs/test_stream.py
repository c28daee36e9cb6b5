"""Users' own scripts, which also show whether the local engine keeps Hadoop's contract."""

import random
from collections import Counter

import pytest

from kiterank.engines.local import VALUE_ORDERS, LocalEngine, Variation
from kiterank.jobs.stream import Commands
from kiterank.options import RunOptions
from kiterank.runner.steps import Step
from kiterank.storage.local import describe
from kitestream.mapreduce.partitioner import keys_for, partition
from kitestream.runtime.splits import cut
from support import ADD, TEXT, WORDS, kiterank

COUNTS = Counter(TEXT[1:].split())


def script(folder, name, text):
    (folder / name).write_text("import sys\n" + text)
    return name


def run_step(folder, variation, mappers, reducers, **roles):
    """The parts and the counters of one step on the local engine."""
    options = RunOptions(mappers=mappers)
    commands = Commands(options)
    scripts = {role: commands.script(role, str(command)) for role, command in roles.items()}
    step = Step(
        "Step",
        **scripts,
        reducers=reducers,
        files=(describe(str(folder / "in.txt")),),
        ship=commands.shipped,
        foreign=True,
    )
    engine = LocalEngine(options, str(folder), "test", False)
    engine.variation = variation
    counters = engine.run(step, None, lambda *_: None)
    assert (folder / "Step/_SUCCESS").exists()
    return [part.read_bytes() for part in sorted(folder.glob("Step/part-*"))], counters


@pytest.mark.parametrize(("seed", "order"), list(enumerate(VALUE_ORDERS)))
@pytest.mark.slow
def test_a_sound_job_gives_one_answer_under_every_freedom(seed, order, tmp_path):
    (tmp_path / "in.txt").write_bytes(TEXT.encode())
    variation = Variation(order, combiner_runs=seed % 3, seed=seed)
    parts, counters = run_step(
        tmp_path, variation, 1 + seed % 3, 1 + seed, mapper=WORDS, combiner=ADD, reducer=ADD
    )
    expected = sorted((word.encode(), count) for word, count in COUNTS.items())
    assert parts == [
        b"".join(b"%b\t%d\n" % pair for pair in expected if partition(pair[0], 1 + seed) == number)
        for number in range(1 + seed)
    ]
    assert counters.foreign == {("Words", "lines"): 5}


def test_the_partitioner_has_javas_values():
    # Text.hashCode() is 128 for "a", and 31 * (31 - 61) - 87 = -1017 for "é", whose bytes are negative.
    assert partition(b"a", 1000) == 128 and partition("é".encode(), 1 << 31) == (1 << 31) - 1017
    assert [partition(key, 40) for key in keys_for(40)] == list(range(40))


def test_splits_hold_every_line_once_wherever_they_are_cut(tmp_path):
    for seed in range(60):
        chance = random.Random(seed)
        text = b"".join(chance.choices([b"a", b"bb", b"\n", b"\r", b"\r\n"], k=chance.randrange(30)))
        (tmp_path / "f").write_bytes(text)
        pieces = [
            b"".join(split.chunks())
            for split in cut([(str(tmp_path / "f"), len(text))], chance.randrange(1, 9))
        ]
        assert [line for piece in pieces for line in piece.splitlines()] == text.splitlines()


def test_a_reducer_without_input_is_not_heard(tmp_path):
    (tmp_path / "in.txt").write_text("a\n")
    parts, _ = run_step(tmp_path, Variation(), 1, 2, mapper="cat", reducer="wc -l")
    assert [part.strip(b" ") for part in parts] == [b"1\t\n", b""]


@pytest.mark.slow
def test_the_command_ships_scripts_with_what_they_import_and_prints_counters(tmp_path):
    script(tmp_path, "library.py", "ONE = 1\n")
    mapper = script(
        tmp_path,
        "m.py",
        "from library import ONE\nfor line in sys.stdin:\n print(line.strip(), ONE, sep=sys.argv[1])\n print('reporter:counter:G,seen,2', file=sys.stderr)",
    )
    words = ["--mapper", f"{mapper} '\t'", "--reducer", ADD, "--file", "library.py"]
    done = kiterank("stream", "-", *words, input="b\na\nb\n", cwd=tmp_path)
    assert done.stdout == "a\t1\nb\t2\n" and "counter G, seen: 6" in done.stderr
    assert (
        "No module named 'library'"
        in kiterank("stream", "-", *words[:-2], input="a\n", cwd=tmp_path, status=3).stderr
    )


def test_a_script_sees_the_jobs_settings():
    words = ["--mapper", "printenv my_word", "--reducer", "NONE", "--define", "my.word=kite"]
    assert kiterank("stream", "-", *words, input="a\n").stdout == "kite\t\n"


def test_a_failure_shows_the_step_the_traceback_and_the_input_line(tmp_path):
    (tmp_path / "in.txt").write_text("1\n" * 700 + "seven\n" + "1\n" * 300)
    name = script(tmp_path, "m.py", "for line in sys.stdin: print(int(line))")
    said = kiterank("stream", "in.txt", "--mapper", name, "--mappers", 2, status=3, cwd=tmp_path).stderr
    assert "step Result" in said and "ValueError: invalid literal" in said
    assert said.endswith("in.txt:701: the mapper ended with status 1 on this line: 'seven'\n")


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        (["--mapper", "no-such-program"], 3, "cannot run the mapper no-such-program"),
        (["--mapper", "cat", "--reducer", "false"], 3, "the reducer ended with status 1"),
        (["--mapper", "cat", "--reducer", "aggregate"], 2, "Hadoop's own classes are not run"),
        (["--mapper", "cat", "--define", "stream.num.map.output.key.fields=2"], 2, "give --engine hadoop"),
        (["--mapper", "missing.py"], 2, "missing.py: no such file"),
        (["--mapper", "cat | sort"], 2, "no shell runs the command"),
    ],
)
@pytest.mark.slow
def test_commands_that_cannot_work(words, status, message):
    assert message in kiterank("stream", "-", *words, input="a\n", status=status).stderr


FLAWS = {
    "none": ({"--combiner": ADD}, set()),
    "line numbers": ({"--mapper": "for n, line in enumerate(sys.stdin): print(n, 1, sep='\\t')"}, {"2 splits", "7 splits"}),
    "value order": (
        {"--mapper": "for line in sys.stdin: print('key', line, sep='\\t', end='')", "--reducer": "print(sys.stdin.readlines()[-1:])"},
        {"values in reverse order", "values in random order"},
    ),
    "a combiner that counts": (
        {"--combiner": "from collections import Counter\nfor k, n in Counter(l.split()[0] for l in sys.stdin).items(): print(k, n, sep='\\t')"},
        {"the combiner twice"},
    ),
}  # fmt: skip


@pytest.mark.slow
@pytest.mark.parametrize("flaw", FLAWS)
def test_check_finds_what_cat_and_sort_hide(flaw, tmp_path):
    (tmp_path / "in.txt").write_text("".join(f"word{n} common\n" for n in range(40)))
    given, expected = FLAWS[flaw]
    roles = {"--mapper": WORDS, "--reducer": ADD}
    roles |= {
        role: script(tmp_path, f"{role[2:]}.py", text) if isinstance(text, str) else text
        for role, text in given.items()
    }
    done = kiterank(
        "stream", "in.txt", *sum(roles.items(), ()), "--check", status=int(bool(expected)), cwd=tmp_path
    )
    assert {line[9:] for line in done.stdout.splitlines() if line.startswith("CHANGED")} == expected
