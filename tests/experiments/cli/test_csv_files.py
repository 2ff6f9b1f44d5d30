import csv
import re
import unicodedata

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from experiments.cli import csv_files
from experiments.cli.csv_files import write_table


def written(folder, columns):
    write_table(folder / "t.csv", columns)
    with (folder / "t.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file))


def test_cells_of_every_type_come_back_across_batches(tmp_path, monkeypatch):
    monkeypatch.setattr(csv_files, "_BATCH_CELLS", 10)
    columns = {
        "row": range(3),
        "text": ['say "a, b"', "two\nlines", "-1.5"],
        "share": np.array([0.123456, -1e-9, np.nan], np.float32),
        "mixed": [0.123456, "half \ud83d", None],
        "flag": [True, False, True],
    }
    assert written(tmp_path, columns) == [
        list(columns),
        ["0", 'say "a, b"', "0.1235", "0.1235", "True"],
        ["1", "two\nlines", "0", "half ?", "False"],
        ["2", "-1.5", "", "", "True"],
    ]
    assert (tmp_path / "t.csv").read_bytes().startswith(b"row,text,")


def test_other_scripts_get_a_byte_order_mark(tmp_path):
    assert written(tmp_path, {"a": ["é"], "b": [1]}) == [["a", "b"], ["é", "1"]]
    assert (tmp_path / "t.csv").read_bytes().startswith(b"\xef\xbb\xbfa,b\n")
    assert written(tmp_path, {"a": [], "b": []}) == [["a", "b"]]


@pytest.mark.parametrize("cell", ["=1+1", "+x", "-2+3", "@a", "＝1", " =1", "\u200b=1", "\tx"])
def test_a_formula_stays_text_in_cells_and_headers(tmp_path, cell):
    assert written(tmp_path, {cell: [cell], "n": [-1]}) == [["'" + cell, "n"], ["'" + cell, "-1"]]


@settings(derandomize=True, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.text('=+-@＠a;,"\t\r\n \u00a0\ufeff\x00\x1b\x9b', max_size=6), min_size=9))
def test_no_cell_can_run_or_steer_a_terminal(tmp_path, cells):
    rows = written(tmp_path, {"n": range(len(cells)), "cell": cells})[1:]
    assert [row[0] for row in rows] == [str(n) for n in range(len(cells))]
    for _, cell in rows:
        assert not re.search(r"[\x00\x1b\x9b\r]", cell)
        for part in re.split("[;\t\n]", cell):
            bare = unicodedata.normalize("NFKC", part).lstrip(' "\ufeff')
            assert not bare.startswith(tuple("=+-@"))
