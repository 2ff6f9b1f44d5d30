import csv
import gzip
import io
import json

import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest

from topic_core import InputError, read_documents
from topic_core.storage.output_folder import staged_folder

TEXTS = ["A café, they said; the crème brûlée was good", "NA", "", 'She said "no"\nand left', "007"]
ROWS = [["id", "text"], *([f"r{index}", text] for index, text in enumerate(TEXTS))]


def table(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **dialect).writerows(rows)
    return buffer.getvalue()


def read(tmp_path, name, content, **options):
    (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
    return read_documents(tmp_path / name, **options)


def workbook(**sheets):
    book, buffer = openpyxl.Workbook(), io.BytesIO()
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(buffer)
    return buffer.getvalue()


def parquet():
    buffer = io.BytesIO()
    columns = {"id": [row[0] for row in ROWS[1:]], "text": [text or None for text in TEXTS]}
    pyarrow.parquet.write_table(pa.table(columns), buffer)
    return buffer.getvalue()


RECORDS = [dict(zip(ROWS[0], row, strict=True)) for row in ROWS[1:]]
FILES = {
    "clean.csv": table(ROWS, lineterminator="\n"),
    "semicolons.CSV": table(ROWS, delimiter=";"),
    "quoted.tsv": table(ROWS, delimiter="\t"),
    "bom.csv": table(ROWS).encode("utf-8-sig"),
    "windows.csv": table(ROWS).encode("cp1252"),
    "excel-unicode.txt": table(ROWS, delimiter="\t").encode("utf-16"),
    "title.csv": table([["Survey, 2024"], [], ["ID", " Text "], *ROWS[1:]]),
    "same-title.csv": table([["Text"], [], *ROWS], delimiter=";"),
    "gaps.csv": table([*ROWS[:2], [], ["", ""], *ROWS[2:], ["", ""]]),
    "packed.csv.gz": gzip.compress(table(ROWS).encode()),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)),
    "array.json": json.dumps(RECORDS, indent=1),
    "book.xlsx": workbook(notes=[["About this file"]], data=[["Survey"], [], *ROWS]),
    "table.parquet": parquet(),
}


@pytest.mark.parametrize("name", FILES)
def test_every_form_gives_the_same_documents(tmp_path, name):
    documents = read(tmp_path, name, FILES[name], columns=["id"])
    assert documents.texts == TEXTS
    assert documents.columns == {"id": ["r0", "r1", "r2", "r3", "r4"]}


def test_a_text_file_keeps_blank_lines_and_splits_only_at_line_ends(tmp_path):
    documents = read(tmp_path, "a.txt", 'text\r\n\r\n"one\x0cpage\u2028still\r\n')
    assert documents.texts == ["text", "", '"one\x0cpage\u2028still']


def test_stray_quotes_in_a_tsv_swallow_no_rows(tmp_path):
    documents = read(tmp_path, "a.tsv", 'label\ttext\na\t"open\nb\tplain\nc\tshut"\n')
    assert documents.texts == ['"open', "plain", 'shut"']


def test_a_folder_gives_a_document_a_file(tmp_path):
    for name in ("b/2.txt", "a/1.TXT", "a/picture.png", ".git/config"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"in\n{name}")
    documents = read_documents(tmp_path, columns=["folder"])
    assert documents.texts == ["in\na/1.TXT", "in\nb/2.txt"]
    assert documents.columns["folder"] == ["a", "b"]
    assert documents.source["other_files_skipped"] == 1


def test_the_text_column_needs_naming_only_where_there_is_a_choice(tmp_path):
    assert read(tmp_path, "a.csv", "n;review\n1;good, cheap\n2;bad\n").texts == [
        "good, cheap",
        "bad",
    ]
    choice = "title,body\nx,good\n"
    assert read(tmp_path, "b.csv", choice, text_column="BODY").texts == ["good"]
    with pytest.raises(InputError, match=r"--text_column: 'title', 'body'"):
        read(tmp_path, "b.csv", choice)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "id,text\n1,one, two\n", "line 2"),
        ("a.csv", 'id,text\n1,ok\n2,"never shut\n3,lost\n', "line 3"),
        ("a.csv", "text,Text\na,b\n", "several columns"),
        ("a.csv", "this first row is a document too\nand so is this\n", "header"),
        ("a.csv", "Great service\nToo slow\n", "header"),
        ("a.csv", "0,Slow\n1,Fine\n", "header"),
        ("a.csv", "id,type,message\n1,text,hello\n2,image,bye\n3,text,hi\n", "--text_column"),
        ("a.txt", "id\tagent\tComment\n1\tann\tfine\n2\tbob\tslow\n", "--text_column"),
        ("a.txt", "agent\tComment\nann\tit came two days too late\n", "--text_column"),
        ("a.csv", "id,text\n1,a\n\n(1 row affected)\n,\n", "line 4, looks like a footer"),
        ("a.xlsx", workbook(one=[["Survey 2024"], ["Comment"], ["dear"]]), "may be 'Comment'"),
        ("a.csv", "Survey\n\nComment\ndear\n", "may be 'Comment'"),
        ("a.json", '{"text": {"0": "one", "1": "two"}}', "orient"),
        ("a.json", '{"text": ["one", "two"]}', "orient"),
        ("a.csv", "text\n", "empty"),
        ("a.csv", "", "empty"),
        ("a.jsonl", '{"text": "a"}\n{oops\n', "Line 2"),
        ("a.txt.gz", "not gzip", "Cannot read"),
        ("a.xlsx", "not a workbook", "workbook"),
        ("a.xlsx", workbook(one=ROWS, two=ROWS), "several sheets"),
        ("a.parquet", "not parquet", "Parquet"),
        ("a.png", b"\x89PNG\r\n\x1a\n" + bytes(range(32)) * 9, "not a text file"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_gets_its_cause(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, name, content)


def test_the_encoding_can_be_named(tmp_path):
    assert read(tmp_path, "a.txt", "мир".encode("cp1251"), encoding="cp1251").texts == ["мир"]
    with pytest.raises(InputError, match="--encoding"):
        read(tmp_path, "a.txt", "мир".encode("cp1251"), encoding="utf-8")


def test_an_answer_that_reads_text_is_not_the_header(tmp_path):
    answers = ["Phone", "Email", "Post", "Text", "Phone"]
    for rows in ([["answer"], *zip(answers)], [["id", "answer"], *enumerate(answers)]):
        assert read(tmp_path, "a.csv", table(rows)).texts == answers


@pytest.mark.parametrize("name", ["a.csv", "a.tsv"])
def test_one_column_keeps_line_breaks_and_empty_records(tmp_path, name):
    texts = [*TEXTS, ""]
    assert read(tmp_path, name, table([["text"], *zip(texts)]) + "\n").texts == texts


def test_nested_fields_are_named_by_their_path(tmp_path):
    lines = '{"doc": {"text": "a", "lang": "en"}}\n{"doc": {"text": "b"}}'
    assert read(tmp_path, "a.jsonl", lines, text_column="doc.text").texts == ["a", "b"]


def test_earlier_results_in_a_folder_are_not_documents(tmp_path):
    (tmp_path / "a.txt").write_text("mine")
    with staged_folder(tmp_path / "results/run", "results") as stage:
        (stage / "topics.txt").write_text("ours")
    assert read_documents(tmp_path).texts == ["mine"]


def test_checkpoints_and_results_beside_the_documents_are_not_read(tmp_path):
    for name in (".checkpoints/checkpoint-0/lock", "out/.checkpoints/1/d/0", "out/mine.txt"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    with staged_folder(tmp_path / "out", "results") as stage:
        (stage / "topics.txt").write_text("ours")
    assert read_documents(tmp_path).texts == ["out/mine.txt"]


@pytest.mark.parametrize(
    ("name", "content", "expected"),
    [
        ("a.csv", 'text\ngood, cheap\n"Slow," he said\n', ["good, cheap", '"Slow," he said']),
        ("a.csv", '"Your\nid",text\n1,a\n"Your\nid",text\n2\n', ["a", ""]),
        ("a.tsv", 'id\ttext\n1\t"Hi," he said\n2\n3\t"a\nb"\n', ['"Hi," he said', "", "a\nb"]),
        ("a.tsv", 'id\ttext\n1\t"open\n' + "2\tb\n" * 99, ['"open', *"b" * 99]),
        ("a.tsv", 'id\ttext\n1\t"a\n\tb"\n2\t"c\nd\te"\n', ["a\n\tb", "c\nd\te"]),
        ("a.csv", "text\nphone, text\npost\n", ["phone, text", "post"]),
        ("a.jsonl", '{"text": "a", "tags": ["b"]}', ["a"]),
        ("a.csv", 'id,text\r1,"a\nb"\r2,c\r', ["a\nb", "c"]),
        ("a.txt", "one\rdocument\nand\nothers\n", ["one\rdocument", "and", "others"]),
        *(
            ("a.txt", f"{text}\r".encode(encoding), [text])
            for encoding, text in [
                ("mac_roman", "It’s a café, “naïve” and très agréable – près de l’église"),
                ("iso8859_2", "Właśnie wziąłem tę książkę, którą dziś się świetnie czyta"),
                ("cp866", "Сегодня в городе было тепло, и мы долго гуляли по улицам"),
            ]
        ),
        ("a.txt", "voilà le café\nit’s £5\n".encode("cp1252"), ["voilà le café", "it’s £5"]),
        ("a.txt", "id\tComment\n1\tfine\n2\tslow\n", ["fine", "slow"]),
        ("a.txt", "bad\ttoo slow\ngood\tfine\n", ["bad\ttoo slow", "good\tfine"]),
        (
            "a.txt",
            "\tIndented\n\tas all the other lines are\n",
            ["\tIndented", "\tas all the other lines are"],
        ),
        ("a.csv", "Filter,Text\n\nid,type,text\n1,Text,dear\n2,Mail,good\n", ["dear", "good"]),
        (
            "a.xlsx",
            workbook(one=[["Filter", "Text"], ["id", "type", "text"], [1, "Text", "a"]]),
            ["a"],
        ),
        (
            "a.xlsx",
            workbook(one=[["id", "text"], ["x", "text", "note"], ["y", "b"]]),
            ["text", "b"],
        ),
        ("a.csv", "Opinion\nNo comment\ndear\n", ["No comment", "dear"]),
    ],
    ids=range(20),
)
def test_untidy_files(tmp_path, name, content, expected):
    assert read(tmp_path, name, content).texts == expected


def test_an_unquoted_line_break_is_not_a_new_row(tmp_path):
    with pytest.raises(InputError, match="line 3"):
        read(tmp_path, "a.tsv", "id\ttext\n1\tThe first half\nand the second\n2\tb\n")
