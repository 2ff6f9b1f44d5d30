import pandas as pd
import pytest

from topic_core import InputError
from topic_core.labelling.verdict_sources import read_verdicts

NAMES = ["food", "staff"]
IDS = ["a", "=b", "c", "d"]
CELLS = ["", "Staff|food", None, "none"]


def read(checked, ids=None):
    verdicts = read_verdicts(checked, False, NAMES, 4, ids)
    return dict(zip(verdicts.rows.tolist(), verdicts.values.tolist(), strict=True))


@pytest.mark.parametrize(
    ("checked", "ids"),
    [
        (CELLS, None),
        (CELLS, IDS),
        (pd.Series(CELLS), None),
        (pd.Series(CELLS, IDS), IDS),
        (pd.Series(CELLS, IDS)[::-1], IDS),
        (pd.Series(CELLS).dropna(), None),
        ({3: [], 1: NAMES}, None),
        ({"d": "none", "=b": "food|staff"}, IDS),
        ({0: "none", 2: "food|staff"}, [3, 2, 1, 0]),
        (pd.DataFrame({"Row": [0.0, 1, 2, 3], "Categories": CELLS}), None),
        (pd.DataFrame({"id": IDS, "categories": CELLS})[::-1], IDS),
    ],
)
def test_lists_mappings_and_tables_give_the_same_verdicts(checked, ids):
    assert read(checked, ids) == {1: [1, 1], 3: [0, 0]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", "row,categories,text\n3,none,x\n0,,y\n1,food|staff,z\n3,NONE,x\n"),
        ("a.csv", "\ufeffID;Categories\nd;none\n'=b;food, staff\n"),
        ("a.tsv", "row\tid\tcategories\n1\t'=b\tfood|staff\n3\t\tnone\n"),
        ("a.jsonl", '{"row": 1, "categories": "food|staff"}\n{"row": 3, "categories": "none"}\n'),
    ],
)
def test_a_file_goes_by_row_or_by_id(tmp_path, name, content):
    (tmp_path / name).write_text(content, encoding="utf-8")
    assert read(tmp_path / name, IDS) == read(str(tmp_path / name), IDS) == {1: [1, 1], 3: [0, 0]}


def table(**columns):
    return pd.DataFrame({"categories": ["food", "staff"], **columns})


@pytest.mark.parametrize(
    ("checked", "ids", "message"),
    [
        ({"z": "food"}, IDS, "id 'z', which is not in the corpus"),
        ({"a": "food"}, list("aabc"), "id 'a', which 2 documents have"),
        ({4: "food"}, None, "row '4'.* from 0 to 3"),
        ({-1: "food"}, None, "row '-1'"),
        ({"a": "food"}, None, "row 'a'"),
        (["food"], None, "1 verdicts in checked for 4 documents"),
        (["", None, " ", ""], None, "No row is checked"),
        (table(), IDS, "needs the columns 'row' or 'id'"),
        (table(id=["a", "c"]), None, "the corpus has no ids"),
        (table(row=[0, 1], id=["a", "c"]), IDS, "gives row 1 the id 'c', but the corpus has '=b'"),
        (table(row=[2, 2]), None, "Row 2 has two verdicts"),
        (table(row=[0, 1], in_scope=[1, 1]), None, "a model's own labels"),
        ("absent.csv", None, "does not exist"),
    ],
)
def test_a_mistake_gets_a_message(checked, ids, message):
    with pytest.raises(InputError, match=message):
        read(checked, ids)


def test_a_table_that_quotes_other_texts_is_refused():
    texts = ["the soup was cold", "rude staff", "nowhere to park", ""]
    quoting = table(row=[0, 1], text=["The soup was cold!", "Rude staff."])
    assert len(read_verdicts(quoting, False, NAMES, 4, text=texts.__getitem__).rows) == 2
    with pytest.raises(InputError, match=r"other texts.*row 1 as 'The soup.*'rude staff'"):
        read_verdicts(quoting.assign(row=[1, 2]), False, NAMES, 4, text=texts.__getitem__)


def test_a_random_sample_needs_verdicts():
    assert read(None) == {}
    assert read_verdicts(CELLS, True, NAMES, 4).at_random.tolist() == [True, True]
    with pytest.raises(InputError, match="checked_at_random"):
        read_verdicts(None, True, NAMES, 4)
