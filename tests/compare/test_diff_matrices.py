"""Matrices: three formats against each other, exact integers, rounding error, and the causes."""

import io
import itertools
from fractions import Fraction

import numpy as np
import pytest
from scipy import io as scipy_io
from scipy import sparse

from diffing import diff, diff_texts, run
from kitestream.mapreduce import InputError
from support import DATA, shared

# The last row is zeros, which a sparse format cannot show and a cut file lacks.
MATRIX = np.array([[1, 0, -3, 7], [4, 5, 0, 0], [0, 8, 9, 2], [0, 0, 0, 0]])
BANNER = "%%MatrixMarket matrix coordinate real general\n"


def grid(matrix):
    return "".join(" ".join(map(repr, row)) + "\n" for row in matrix.tolist())


def cells(matrix, first=1):
    rows = enumerate(matrix.tolist(), first)
    return "".join(sorted(f"({i},{j})\t{value!r}\n" for i, row in rows for j, value in enumerate(row, first)))


def mtx(matrix):
    text = io.BytesIO()
    scipy_io.mmwrite(text, sparse.coo_matrix(matrix))
    return text.getvalue().decode()


WRITERS = list(itertools.product([grid, cells, mtx], repeat=2))


def test_the_kite_in_both_formats():
    said = "the same but for format (cells against grid)\n"
    assert run(DATA / "kite.square.cells", DATA / "kite.square") == (0, said)


@pytest.mark.parametrize(("ours", "theirs"), WRITERS)
@pytest.mark.parametrize("matrix", [MATRIX / 2, MATRIX[:, :2], MATRIX[:, :1] / 7])
def test_any_cell_off_by_one_is_found(tmp_path, ours, theirs, matrix):
    assert diff_texts(tmp_path, ours(matrix), theirs(matrix))["verdict"] != "different"
    for place in [(0, 0), (-1, -1)]:
        wrong = matrix.copy()
        wrong[place] -= 1
        finding = diff_texts(tmp_path, ours(wrong), theirs(matrix))
        assert finding["summary"] == f"different: 1 differing of {matrix.size} cells"


@pytest.mark.parametrize(("ours", "theirs"), WRITERS)
def test_a_cut_or_repeating_file_never_passes(tmp_path, ours, theirs):
    lines = ours(MATRIX).splitlines(keepends=True)
    for wrong in (lines[:-1], lines[:-2], lines + lines[-1:], [*lines[:-1], lines[-2]]):
        assert diff_texts(tmp_path, "".join(wrong), theirs(MATRIX))["verdict"] == "different"


@pytest.mark.parametrize(("ours", "theirs"), WRITERS)
@pytest.mark.parametrize(
    ("actual", "cause"),
    [
        (MATRIX[:3].T, "a transposed matrix"),
        (MATRIX[:3] * 3, "a constant factor of 3"),
        (MATRIX[:3].T / -4, "a transposed matrix, a constant factor of -0.25"),
        (MATRIX[:3, ::-1], "no cause found"),
    ],
)
def test_causes(tmp_path, ours, theirs, actual, cause):
    assert diff_texts(tmp_path, ours(actual), theirs(MATRIX[:3]))["cause"] == cause


def hadoops_cells(matrix, first=0):
    return cells(matrix, first).replace("(", "").replace(")", "")


def triples(matrix, first=1):
    return "".join(f"{i + first}\t{j + first}\t{matrix[i, j]}\n" for i, j in np.argwhere(matrix))


@pytest.mark.parametrize("theirs", [grid, cells, mtx, hadoops_cells, triples])
@pytest.mark.parametrize("ours", [cells, hadoops_cells, triples])
@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("matrix", [MATRIX, np.pad(MATRIX, 1)], ids=["from the corner", "inside zeros"])
def test_the_first_index_is_worked_out(tmp_path, theirs, ours, first, matrix):
    options = {"format": "triples"} if ours is theirs is triples else {}
    if options and not first and not matrix[0].any():  # Nothing shows where either side starts.
        assert diff_texts(tmp_path, ours(matrix, 0), theirs(matrix), **options)["cause"] == "indices from 0"
        return
    assert diff_texts(tmp_path, ours(matrix, first), theirs(matrix), **options)["verdict"] != "different"
    wrong = np.where(matrix == 9, 10, matrix)
    finding = diff_texts(tmp_path, ours(wrong, first), theirs(matrix), **options)
    assert (finding["differing"], finding["missing"], finding["extra"]) == (1, 0, 0)


@pytest.mark.parametrize("line", ["{} {}\t{}\n", '"{},{}"\t{}\n', "[{}, {}]\t{}\n"])
def test_other_ways_to_print_a_cell_as_a_key(tmp_path, line):
    actual = "".join(line.format(*place, value) for place, value in np.ndenumerate(MATRIX[:3, :3]))
    assert diff_texts(tmp_path, actual, grid(MATRIX[:3, :3]))["verdict"] == "same"
    assert diff_texts(tmp_path, actual.replace("\t8", "\t7"), grid(MATRIX[:3, :3]))["differing"] == 1


def test_a_grid_of_reals_and_zeros_between_tabs_is_no_ranking_with_links(tmp_path):
    matrix = [[2.5, 0, 0, 1.5], [0, 1.5, 0, 0], [7.5, 3.5, 0, 2.5]]
    reference = "".join("\t".join(map(str, row)) + "\n" for row in matrix)
    assert diff_texts(tmp_path, hadoops_cells(np.array(matrix)), reference)["verdict"] == "same"


@pytest.mark.parametrize("reference", ["a,x,1\na,y,2\nb,x,3\nb,y,4\n", "a\t1\t2\nb\t3\t4\n"])
def test_a_labelled_grid_makes_a_matrix_of_a_reference_that_could_be_records(tmp_path, reference):
    assert diff_texts(tmp_path, "n\tx\ty\na\t1\t2\nb\t3\t4\n", reference)["verdict"] == "same"


def test_same_format_fails_another_first_index(tmp_path):
    summary = diff_texts(tmp_path, cells(MATRIX, 0), cells(MATRIX), same_format=True)["summary"]
    assert summary == "different: another format (indices from 0 against indices from 1)"


@pytest.mark.parametrize("theirs", [grid, cells, mtx])
def test_what_a_first_index_does_not_excuse(tmp_path, theirs):
    def cause(actual):
        return diff_texts(tmp_path, actual, theirs(MATRIX))["cause"]

    assert cause(cells(MATRIX.T, 0)) == "a transposed matrix"
    assert cause(f"{BANNER}4 4 8\n" + triples(MATRIX, 0)) == "indices from 0"
    without_zeros = "".join(line for line in hadoops_cells(MATRIX).splitlines(True) if "\t0" not in line)
    assert cause(without_zeros) == "zeros left out"
    assert diff_texts(tmp_path, without_zeros, theirs(MATRIX), format="triples")["verdict"] == "same"


def test_errors_in_a_few_rows_or_columns_are_said_to_lie_there(tmp_path):
    matrix = np.arange(1, 37).reshape(6, 6)

    def notes(*wrong_cells, write=grid):
        wrong = matrix.copy()
        wrong[wrong_cells] += 1
        return [note for note in diff_texts(tmp_path, write(wrong), grid(matrix))["notes"] if "lie" in note]

    assert notes(5) == ["all 6 wrong cells lie in row 6"]
    assert notes(slice(None), [0, 3]) == ["all 12 wrong cells lie in columns 1, 4"]
    assert notes(5, write=hadoops_cells) == ["all 6 wrong cells lie in row 5"]
    assert notes(range(6), range(6)) == notes(2, 2) == []
    assert diff_texts(tmp_path, cells(matrix) + "(1,1)\t1\n", grid(matrix))["notes"] == []


TWO_READINGS = {
    "three columns": ("3 1 5\n1 2 3\n4 4 6\n2 3 4\n", "1 2 3\n2 3 4\n3 1 5\n4 4 6\n", "triples"),
    "a row that ends in 0": ("1 2 3\n2 3 4\n3 1 5\n4 4 6\n", "1 2 3\n2 2 0\n2 3 4\n3 1 5\n4 4 6\n", "triples"),
    "other rows that end in 0": ("9 9 0\n4 5 6\n7 8 9\n3 3 3\n", "1 2 0\n4 5 6\n7 8 9\n3 3 3\n", "triples"),
    "one column": ("2\n10\n33\n", "10\n2\n33\n", "lines"),
    "a count for each id": ("8\t3\n7\t5\n9\t4\n", "7\t5\n8\t3\n9\t4\n", "lines"),
    "labelled rows": (",x,y\nb,3,1\na,5,2\nc,4,7\n", ",x,y\na,5,2\nb,3,1\nc,4,7\n", "lines"),
}  # fmt: skip


@pytest.mark.parametrize("name", TWO_READINGS)
def test_readings_that_disagree_stop_and_name_the_options(tmp_path, name):
    actual, reference, other = TWO_READINGS[name]
    with pytest.raises(InputError, match=f"with --format {other} or --format matrix"):
        diff_texts(tmp_path, actual, reference)
    assert diff_texts(tmp_path, actual, reference, format=other)["verdict"] == "same"
    assert diff_texts(tmp_path, actual, reference, format="matrix")["verdict"] == "different"
    assert diff_texts(tmp_path, reference + "\n", reference)["verdict"] == "same"


@pytest.mark.parametrize("big", [10**13, 2**53, 10**40, 7**6000], ids=["1e13", "2^53", "1e40", "7^6000"])
def test_integers_are_exact_at_any_size(tmp_path, big):
    reference = f"{big} 1 2\n"
    assert diff_texts(tmp_path, f"(1,1)\t{big}\n(1,2)\t1\n(1,3)\t2\n", reference)["verdict"] == "same"
    finding = diff_texts(tmp_path, f"{big + 1} 1 2\n", reference)
    assert (finding["differing"], finding["largest_error"]) == (1, 1)
    assert diff_texts(tmp_path, "1.5 1 2\n", reference)["differing"] == 1


def test_large_whole_floats_off_by_one(tmp_path):
    assert diff_texts(tmp_path, "10000000000001.0 2.0 1.0\n", "10000000000000.0 2.0 1.0\n")["differing"] == 1


def test_a_nan_is_reported_with_its_line(tmp_path):
    finding = diff_texts(tmp_path, "1 2 3\n4 nan 6\n7 8 9\n", "1 2 3\n4 5 6\n7 8 9\n")
    assert finding["verdict"] == "different"
    assert "actual:2: 'nan' is not a number" in finding["notes"][0]


def test_fixed_decimals_and_single_precision(tmp_path):
    matrix = np.random.default_rng(1).random((6, 6))
    rounded = "".join(" ".join(f"{value:.4f}" for value in row) + "\n" for row in matrix)
    assert diff_texts(tmp_path, grid(matrix), rounded)["verdict"] == "same"
    assert diff_texts(tmp_path, rounded, grid(matrix))["cause"] == "cut or rounded to 4 decimals"
    single = matrix.astype(np.float32)
    assert diff_texts(tmp_path, grid(single @ single), grid(matrix @ matrix))["cause"] == "single precision"


@pytest.mark.parametrize("write", [grid, mtx])
def test_cells_that_nearly_cancel_fail_and_the_advice_works(tmp_path, write):
    a = np.random.default_rng(2).normal(size=(12, 12))
    b = np.linalg.inv(a)
    exact = (np.vectorize(Fraction)(a) @ np.vectorize(Fraction)(b)).astype(float)
    finding = diff_texts(tmp_path, write(a @ b), write(exact))
    assert finding["cause"] == "rounding error in sums that nearly cancel"
    advice = {"tolerance": finding["advised_tolerance"]}
    assert diff_texts(tmp_path, write(a @ b), write(exact), **advice)["verdict"] == "same"
    wrong = a @ b
    wrong[3, 4] += 1e-9
    assert diff_texts(tmp_path, write(wrong), write(exact), **advice)["differing"] == 1


def test_a_tolerance_does_not_hide_a_small_row_behind_a_large_one(tmp_path):
    assert diff_texts(
        tmp_path, "1e20 2e20 1e20\n1.5 3.5 1.5\n", "1e20 2e20 1e20\n1.5 2.5 1.5\n", tolerance=1e-6
    )["differing"]


@pytest.mark.parametrize("write", [cells, mtx])
def test_two_columns_that_look_like_a_ranking_against_a_matrix(tmp_path, write):
    matrix, reference = np.array([[1, 1.5], [3, 3.5], [5, 5.5]]), "1 1.5\n3 3.5\n5 5.5\n"
    assert diff_texts(tmp_path, write(matrix), reference)["verdict"] == "same"
    assert diff_texts(tmp_path, write(matrix[::-1]), reference)["differing"] == 4


def test_a_million_square(tmp_path):
    head = BANNER + "1000000 1000000 "
    reference = head + "2\n1 1000000 2.5\n999999 3 -1\n"
    assert (
        diff_texts(tmp_path, head + "3\n999999 3 -1\n5 5 0\n1 1000000 2.5\n", reference)["verdict"] == "same"
    )
    assert (
        diff_texts(tmp_path, head + "2\n1000000 1 2.5\n3 999999 -1\n", reference)["cause"]
        == "a transposed matrix"
    )
    assert diff_texts(tmp_path, head + "0\n", reference)["differing"] == 2
    assert diff_texts(tmp_path, head + "0\n", head + "0\n")["verdict"] == "identical"
    assert diff_texts(tmp_path, BANNER + "5 5 0\n", head + "0\n")["verdict"] == "different"


@pytest.mark.parametrize("name", ["LFAT5", "skew_int32", "array_symmetric", "GD98_a", "west0067"])
def test_published_matrices_against_scipy(tmp_path, name):
    path = shared(f"datasets/matrix-market/{name}.mtx")
    (tmp_path / "dense").write_text(grid(sparse.coo_matrix(scipy_io.mmread(path)).toarray()))
    assert diff(tmp_path / "dense", path)["verdict"] == diff(path, tmp_path / "dense")["verdict"] == "same"


def test_a_published_transpose():
    paths = [shared(f"datasets/matrix-market/lp_e226{ending}.mtx") for ending in ("_transposed", "")]
    assert diff(*paths)["cause"] == "a transposed matrix"
