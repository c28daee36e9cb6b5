"""--top, --min, --no-diagonal, --normalize and --power, against Python's integers, NumPy and SciPy."""

import numpy as np
import pandas as pd
import pytest
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from kiterank import InputError, diff, multiply, square
from kiterank.jobs.matmul import tiling
from kitestream.matmul import kernels
from kitestream.matmul.product import Shape
from kitestream.stages.matmul.runs import best_of_runs
from support import kiterank

LIKES = "a\tx\na\ty\nb\tx\nb\ty\nc\ty\n"


def selected(product, top=None, min=None, no_diagonal=False, first=0):
    """The cells to keep of a list of rows, by the words of the docs."""
    cells = []
    for row, values in enumerate(product):
        kept = [(row + first, column + first, value) for column, value in enumerate(values) if value]
        kept = [
            cell
            for cell in kept
            if (min is None or cell[2] >= min) and not (no_diagonal and cell[0] == cell[1])
        ]
        cells += sorted(kept, key=lambda cell: -cell[2])[:top] if top else kept
    return cells


def assert_nearly(triples, expected):
    assert [cell[:2] for cell in triples] == [cell[:2] for cell in expected]
    assert [cell[2] for cell in triples] == pytest.approx([cell[2] for cell in expected], rel=1e-11)


def integers(seed, shape, density, low=-2, high=4):
    chance = np.random.default_rng(seed)
    return chance.integers(low, high, shape) * (chance.random(shape) < density)


def grid(path, matrix):
    path.write_text("".join(" ".join(map(str, row)) + "\n" for row in np.asarray(matrix).tolist()))
    return path


@pytest.fixture(params=["blas", "expanding", "scipy", "table", "wide table"])
def density(request, monkeypatch):
    """Makes each of the ways to multiply take its turn, and returns a density of entries for it."""
    if request.param not in ("blas", "expanding"):
        monkeypatch.setattr(kernels, "WORTH_SCIPY", 0)
        monkeypatch.setattr(kernels, "MOST_CELLS_PER_PRODUCT", 0 if request.param == "scipy" else 10**6)
    if request.param == "wide table":
        monkeypatch.setattr(kernels, "is_exact_in_float32", lambda *_: False)
    monkeypatch.setattr(kernels, "STRIP", 2000)
    return 0.9 if request.param == "blas" else 0.15


@pytest.mark.parametrize(
    "options",
    [
        {"top": 1},
        {"top": 3, "no_diagonal": True},
        {"top": 4, "min": 5},
        {"min": -1.5},
        {"no_diagonal": True},
        {"top": 999},
    ],
    ids=str,
)
def test_integers_with_many_ties_and_negative_rows(options, density):
    for seed in range(3):
        left, right = (
            integers(seed, (30, 40), density),
            integers(seed + 9, (40, 150), density, low=-1 if seed else 0),
        )
        left[:5] = -abs(left[:5])
        result = multiply(csr_array(left), csr_array(right), **options)
        assert result.triples() == selected((left @ right).tolist(), **options)
        assert not result.summary["real"] and result.summary["nonzero"] == len(result.triples())
        assert (result.to_scipy().toarray() == result.to_numpy()).all()


@pytest.mark.parametrize("options", [{}, {"top": 5, "no_diagonal": True}, {"min": 0.2}], ids=str)
def test_cosines_agree_with_scipy(options, density):
    matrix = np.random.default_rng(1).normal(size=(120, 50)) * (integers(2, (120, 50), density, 1) > 0)
    matrix[7] = 0
    expected = np.nan_to_num(1 - cdist(matrix, matrix, "cosine"))
    expected[7] = 0
    scales = 10.0 ** np.random.default_rng(2).integers(-250, 250, (120, 1))
    for given in matrix, matrix * scales:
        result = square(csr_array(given), transpose="b", normalize="cosine", **options)
        if options:
            assert_nearly(result.triples(), selected(expected.tolist(), **options))
        else:
            assert result.to_numpy() == pytest.approx(expected, abs=1e-14)


def test_the_cosines_of_ratings_have_the_same_bits_however_they_are_multiplied(density):
    ratings = integers(3, (60, 130), density, 0, 11) / 2
    ratings[:, 5] = ratings[:, 4]
    squares = (ratings**2).sum(axis=0)
    expected = ratings.T @ ratings / np.sqrt(np.outer(squares, squares).clip(1e-9))
    result = square(csr_array(ratings), transpose="a", normalize="cosine", top=3, no_diagonal=True).triples()
    assert result == selected(expected.tolist(), top=3, no_diagonal=True) and (4, 5, 1.0) in result


def test_integers_of_any_size_are_compared_exactly():
    huge = 10**30
    assert multiply([[1]], [[huge, huge + 1, huge - 1]], top=2).triples() == [(0, 1, huge + 1), (0, 0, huge)]
    assert multiply([[1]], [[2**60, 2**60 + 1]], min=2**60 + 1).triples() == [(0, 1, 2**60 + 1)]
    assert multiply([[1]], [[1, 2]], min=huge).triples() == []


@pytest.mark.parametrize("power", [1, 2, 3, 6, 7, 45])
def test_powers_are_exact(power, density):
    matrix = integers(power, (12, 12), density).astype(object)
    expected = np.linalg.matrix_power(matrix, power).tolist()
    assert square(matrix.tolist(), power=power).to_numpy().tolist() == expected
    assert square(matrix.tolist(), power=power, top=2).triples() == selected(expected, top=2)


def walk_of(matrix):
    return matrix / matrix.sum(axis=1, keepdims=True).clip(1)


@pytest.mark.parametrize("power", [1, 2, 13])
def test_a_random_walk(power, density):
    matrix = integers(5, (25, 25), density, 0)
    matrix[3] = 0
    result = square(csr_array(matrix), normalize="rows", power=power)
    assert result.summary["real"]
    assert result.to_numpy() == pytest.approx(np.linalg.matrix_power(walk_of(matrix), power), abs=1e-14)


@pytest.mark.parametrize(("reducers", "format"), [(1, "triples"), (5, "triples"), (6, "mtx")])
def test_the_best_cells_of_several_tiles(reducers, format, tmp_path):
    left, right = integers(1, (25, 9), 0.5), integers(2, (9, 25), 0.5)
    options = {"top": 3, "min": -3, "no_diagonal": True}
    paths = grid(tmp_path / "a", left), grid(tmp_path / "b", right)
    result = multiply(*paths, **options, reducers=reducers, output=tmp_path / "out", output_format=format)
    assert result.triples() == selected((left @ right).tolist(), **options, first=1)
    assert result.summary["partitions"] == reducers


def test_a_row_may_span_the_runs_that_are_merged():
    runs = [([0, 1, 4], [1, 3, 2]), ([5], [9]), ([], []), ([7, 8], [2, 1])]
    runs = [(np.array(positions, int), np.array(values, int)) for positions, values in runs]
    positions, values = map(np.concatenate, zip(*best_of_runs(runs, Shape(3, 1, 4), top=2)))
    assert (positions.tolist(), values.tolist()) == ([1, 0, 5, 4, 8], [3, 1, 9, 2, 1])


@pytest.mark.parametrize("format", ["cells", "grid"])
def test_dropped_cells_are_zeros_where_those_are_printed(format, tmp_path):
    left, right = integers(1, (12, 4), 1, 1), integers(2, (4, 101), 1, 1)
    expected = left @ right
    np.fill_diagonal(expected, 0)
    paths = grid(tmp_path / "a", left), grid(tmp_path / "b", right)
    result = multiply(
        *paths, no_diagonal=True, min=12, output=tmp_path / "out", output_format=format, reducers=2
    )
    assert (result.to_numpy() == expected * (expected >= 12)).all()


@pytest.mark.parametrize(
    ("power", "reducers", "format", "jobs"),
    [(21, 1, "cells", 1), (1, 3, "cells", 2), (5, 4, "cells", 5), (3, 2, "mtx", 5)],
)
def test_powers_in_one_task_and_in_steps(power, reducers, format, jobs, tmp_path):
    matrix = integers(1, (11, 11), 0.4, -(2**20), 2**20).astype(object)
    options = {"reducers": reducers, "output": tmp_path / "out", "output_format": format}
    result = square(grid(tmp_path / "a", matrix), power=power, **options)
    assert result.to_numpy().tolist() == np.linalg.matrix_power(matrix, power).tolist()
    assert len(result.summary["steps"]) == jobs


def test_a_power_of_zeros_in_steps_and_from_kept_steps(tmp_path):
    words = "square", grid(tmp_path / "a", [[0, 1], [0, 0]]), "--reducers", 2, "--work", tmp_path / "work"
    assert kiterank(*words, "--power", 8).stdout == "0 0\n0 0\n"
    assert "Power4: kept from an earlier run" in kiterank(*words, "--power", 8).stderr
    assert "Power4" in kiterank(*words[:4], "--power", 9, "--dry-run").stdout


@pytest.mark.parametrize("is_square", [True, False])
def test_rows_are_normalized_though_the_columns_are_cut(is_square, tmp_path):
    left, right = integers(1, (8, 8), 0.7, 0), integers(2, (8, 30), 0.7, 0)
    paths = [grid(tmp_path / "a", left), grid(tmp_path / "b", right)][: 2 - is_square]
    result = (square if is_square else multiply)(*paths, normalize="rows", reducers=4)
    assert result.summary["steps"][0]["name"] in ("Power1", "ScaledLeft")
    assert result.to_numpy() == pytest.approx(
        walk_of(left) @ walk_of(left if is_square else right), abs=1e-15
    )


def test_a_large_product_is_cut_without_its_inner_dimension():
    links = tiling.Extent(10**7, 10**7, 10**8, 10**9)
    cuts = tiling.cut_product(links, links, 692 << 20, 1, whole_cells=True)
    assert cuts.inner == 1 and 30 < cuts.rows < 100 and 30 < cuts.columns < 100


def test_the_diagonal_goes_by_labels(tmp_path):
    left = [("a", "x", 1), ("b", "x", 2), ("c", "x", 3)]
    right = [("x", "b", 1), ("x", "c", 10), ("x", "d", 100)]
    expected = [
        ("a", "d", 100),
        ("a", "c", 10),
        ("b", "d", 200),
        ("b", "c", 20),
        ("c", "d", 300),
        ("c", "b", 3),
    ]
    for engine in None, "local":
        assert multiply(left, right, no_diagonal=True, top=2, engine=engine).triples() == expected
    indexed = pd.DataFrame({"row": [0, 2], "column": ["x", "x"], "value": 1})
    mixed = [("x", 2, 5), ("x", "z", 6)]
    assert multiply(indexed, mixed, no_diagonal=True).triples() == [(0, 2, 5), (0, "z", 6), (2, "z", 6)]


def test_a_transposed_square_is_one_job_that_writes_parquet_which_diff_compares(tmp_path):
    (tmp_path / "likes").write_text(LIKES)
    options = {"transpose": "b", "normalize": "cosine", "no_diagonal": True, "top": 1}
    result = square(tmp_path / "likes", **options, output=tmp_path / "best.parquet")
    assert len(result.summary["steps"]) == 1
    assert pd.read_parquet(tmp_path / "best.parquet").values.tolist() == [
        ["a", "b", 1],
        ["b", "a", 1],
        ["c", "a", pytest.approx(0.5**0.5)],
    ]
    for last, is_same in ("c\ta\t0.707107", True), ("c\tb\t0.707107", False), ("c\ta\t0.707207", False):
        (tmp_path / "reference").write_text(f"a\tb\t1.000000\nb\ta\t1.000000\n{last}\n")
        assert diff(tmp_path / "best.parquet", tmp_path / "reference").same == is_same


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        ([[1, -1], [1, 1]], {"normalize": "rows"}, "the row that starts with 1, -1 adds up to 0"),
        ([[0.1, 0.2, -0.3], [1, 1, 1], [1, 1, 1]], {"normalize": "rows", "power": 3}, "adds up to 0"),
        ([[1e200, -1e200], [1e200, 1e200]], {"top": 1}, "too large for a floating-point number"),
        ([[-1e200, 1], [1, 1]], {"min": 0, "power": 3}, "too large for a floating-point number"),
        ([[1]], {"top": 1, "stages": "lines"}, "--top is for the blocks stages"),
        ([[1]], {"top": 1, "output_format": "grid"}, "which grid cannot show"),
        ([[1]], {"power": 3, "transpose": "a"}, "cannot go with --power 3"),
        ([[1]], {"power": 3, "normalize": "cosine"}, "cannot go with --power 3"),
        ([[1]], {"min": "nan"}, "--min nan: expected a number"),
        (np.full((40, 40), 9), {"power": 1_000_000, "engine": "local"}, "digits would not fit --memory"),
    ],
)
def test_what_is_refused(matrix, options, message):
    with pytest.raises(InputError, match=message):
        square(matrix, **options)
