"""Reading in blocks: any table comes back whole, wherever the blocks end, within the limits."""

import csv
import gzip
import io
import json
import pickle
import tracemalloc
import zipfile
from unittest import mock

import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from topic_core import InputError, limits, parse_categories, read_documents
from topic_core.reading import files, texts

CELLS = st.lists(st.sampled_from([*"ab ,;|\"'\né語😀", "NA", "007", "text"])).map("".join)
SEEDED = settings(derandomize=True, deadline=None, max_examples=60)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("streams")


@SEEDED
@given(
    cells=st.lists(CELLS.map(str.strip), min_size=1, max_size=8),
    delimiter=st.sampled_from(",;\t|"),
    end=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    block=st.sampled_from([7, 64, 2**20]),
)
def test_any_table_comes_back(folder, cells, delimiter, end, encoding, quoting, block):
    buffer, ids = io.StringIO(), [f"r{row}" for row in range(len(cells))]
    writer = csv.writer(buffer, delimiter=delimiter, lineterminator=end, quoting=quoting)
    writer.writerows([["id", "text"], *zip(ids, cells, strict=True)])
    (folder / "a.csv").write_bytes(buffer.getvalue().encode(encoding))
    with mock.patch.object(files, "_BLOCK", block):
        named = encoding if block < 2**20 else None  # a few bytes are too few to tell by
        documents = read_documents(folder / "a.csv", columns=["id"], encoding=named)
    assert (documents.texts, documents.columns) == (cells, {"id": ids})


@SEEDED
@given(cells=st.lists(st.text(), min_size=1, max_size=8), escaped=st.booleans())
def test_any_records_come_back(folder, cells, escaped):
    lines = "".join(json.dumps({"text": cell}, ensure_ascii=escaped) + "\n" for cell in cells)
    (folder / "a.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    pyarrow.parquet.write_table(pa.table({"text": cells}), folder / "a.parquet", row_group_size=3)
    assert read_documents(folder / "a.jsonl.gz").texts == cells
    assert read_documents(folder / "a.parquet").texts == cells


@SEEDED
@given(
    lines=st.lists(CELLS.map(lambda cell: cell.replace("\n", "\x0c")), min_size=1),
    end=st.sampled_from(["\n", "\r\n", "\r"]),
    block=st.integers(2, 30),
)
def test_any_lines_come_back(folder, lines, end, block):
    (folder / "a.txt").write_bytes("".join(line + end for line in lines).encode())
    with mock.patch.object(files, "_BLOCK", block):
        assert read_documents(folder / "a.txt", encoding="utf-8").texts == lines


@SEEDED
@given(cells=st.lists(st.text()), part=st.slices(12))
def test_texts_act_as_a_list_in_memory_and_on_disk(cells, part):
    with mock.patch("topic_core.paths._IN_MEMORY", 20), mock.patch.object(texts, "_BATCH", 8):
        stored = texts.Texts(cells)
        batches = list(stored.arrow_batches())
    assert stored == cells == pickle.loads(pickle.dumps(stored)) and stored != [*cells, ""]
    assert stored[part] == cells[part] and list(reversed(stored)) == cells[::-1]
    assert pa.chunked_array(batches, pa.large_string()).to_pylist() == cells


@pytest.mark.parametrize(
    ("name", "head", "row"),
    [("a.txt", "", "{}"), ("a.csv", "id,text\n", '1,"{}"'), ("a.jsonl", "", '{{"text": "{}"}}')],
)
def test_memory_does_not_grow_with_the_file(tmp_path, monkeypatch, name, head, row):
    monkeypatch.setattr("topic_core.paths._IN_MEMORY", 2**20)
    (tmp_path / name).write_text(head + (row.format("word " * 400) + "\n") * 20_000)
    tracemalloc.start()
    documents = read_documents(tmp_path / name)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(documents.texts) == 20_000 and peak < (tmp_path / name).stat().st_size / 2


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_the_first_accent_may_come_very_late(tmp_path, encoding):
    last = "The café serves crème brûlée"
    (tmp_path / "a.txt").write_bytes(("a plain line of text\n" * 120_000 + last).encode(encoding))
    assert read_documents(tmp_path / "a.txt").texts[-1] == last


@pytest.mark.parametrize("gap", [1, 120_000])
@pytest.mark.parametrize("stray_first", [True, False])
def test_a_stray_byte_in_utf8_is_found_by_its_line(tmp_path, gap, stray_first):
    ends = [b"it\x92s", "The café serves crème brûlée".encode()][:: 1 if stray_first else -1]
    (tmp_path / "a.txt").write_bytes(ends[0] + b"\n" + b"a plain line\n" * gap + ends[1])
    with pytest.raises(InputError, match=f"line {1 if stray_first else gap + 2} "):
        read_documents(tmp_path / "a.txt")


def test_a_corpus_on_one_line_is_whole_up_to_the_limit(tmp_path, monkeypatch):
    (tmp_path / "a.txt").write_text("first\n" + "word " * 10**6)
    assert read_documents(tmp_path / "a.txt").texts == ["first", "word " * 10**6]
    monkeypatch.setattr(limits, "LINE_LENGTH", limits.LINE_LENGTH._replace(most=10**6))
    with pytest.raises(InputError, match=r"Line 2 .* more than 1,000,000 characters"):
        read_documents(tmp_path / "a.txt")


@pytest.mark.parametrize("name", ["a.txt.gz", "a.csv.zst", "a.txt.bz2", "a.xlsx", "a.parquet"])
def test_a_file_that_unpacks_far_too_large_is_refused(tmp_path, monkeypatch, name):
    monkeypatch.setattr(limits, "_ALWAYS_UNPACKED", 10**5)
    data, path = (b"a" * 999 + b"\n") * 1000, tmp_path / name
    if name == "a.xlsx":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            archive.writestr("xl/sharedStrings.xml", data)
    elif name == "a.parquet":
        pyarrow.parquet.write_table(pa.table({"text": data.decode().split()}), path)
    else:
        with pa.output_stream(path) as stream:
            stream.write(data)
    with pytest.raises(InputError, match="unpacks to more than"):
        read_documents(path)


def test_a_large_real_corpus_is_within_the_limits_and_too_many_names_are_not():
    limits.check_unpacked(20 * 10**9, 5 * 10**9, "wikipedia.txt.gz")
    with pytest.raises(InputError, match="more than 1,000 categories"):
        parse_categories([f"name{number}" for number in range(1001)])
