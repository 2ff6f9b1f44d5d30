"""Whatever a parser is given, it returns a result or raises `InputError`.

`FUZZ_EXAMPLES=5000 pytest tests/test_any_input.py` searches for longer.
"""

import contextlib
import dataclasses
import io
import os

import numpy as np
import openpyxl
import pyarrow as pa
import pyarrow.parquet
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cate_jax.embedding.word2vec_files import read_pretrained
from cate_jax.entailment.pairs import read_pairs
from cate_jax.queries.tree_names import parse_tree
from experiments import run
from topic_core import InputError, TextSettings, build_corpus, read_categories, read_documents
from topic_core.categories.names import parse_categories

FUZZ = settings(derandomize=True, deadline=None, max_examples=int(os.getenv("FUZZ_EXAMPLES", 40)))
WORDS = ["text", "category", "seeds", "hyponym", "hypernym", "oil", "1. ", "null", "nan", "1e99"]
PIECES = [*'\n\n\r\t,,;:|""\' >-#[]{}.12é，•“\0\x1b', '{"text":', '"oil"', "2 2\n", *WORDS]
TEXT = st.lists(st.sampled_from(PIECES), max_size=30).map("".join)
BYTES = TEXT.map(str.encode) | TEXT.map(lambda text: text.encode("utf-16")) | st.binary()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("any")


def check_documents(path):
    with contextlib.suppress(InputError):
        texts = read_documents(path).texts
        in_arrow = [text for batch in texts.arrow_batches() for text in batch.to_pylist()]
        assert list(texts) == texts[:] == in_arrow


@pytest.mark.parametrize("suffix", [".txt", ".csv", ".tsv", ".json"])
@FUZZ
@given(data=BYTES, header=st.sampled_from([b"", b"id,text\n", b"text\tid\n", b"category,seeds\n"]))
def test_tables_names_and_pairs(folder, suffix, data, header):
    (path := folder / f"a{suffix}").write_bytes(header + data)
    check_documents(path)
    with contextlib.suppress(InputError):
        assert all(term.strip() for category in read_categories(path) for term in category.terms)
    with contextlib.suppress(InputError):
        assert all(first and second for first, second in read_pairs(path))


@pytest.fixture(scope="module")
def packed():
    book, files = openpyxl.Workbook(), {name: io.BytesIO() for name in (".xlsx", ".parquet")}
    book.active.append(["text"])
    book.save(files[".xlsx"])
    pyarrow.parquet.write_table(pa.table({"text": ["oil", None]}), files[".parquet"])
    codecs = {".txt.gz": "gzip", ".txt.zst": "zstd"}
    streams = {name: pa.compress(b"oil\n" * 9, codec, True) for name, codec in codecs.items()}
    return {name: file.getvalue() for name, file in files.items()} | streams


@FUZZ
@given(data=st.data(), at=st.floats(0, 1), patch=st.binary(max_size=3), cut=st.booleans())
def test_damaged_binary_files(folder, packed, data, at, patch, cut):
    suffix, whole = data.draw(st.sampled_from(list(packed.items())))
    start = int(at * len(whole))
    rest = b"" if cut else whole[start + len(patch) :]
    (path := folder / f"a{suffix}").write_bytes(whole[:start] + patch + rest)
    check_documents(path)


@FUZZ
@given(typed=TEXT | st.text())
def test_typed_names_and_trees(typed):
    with contextlib.suppress(InputError):
        assert all(category.name for category in parse_categories(typed))
    with contextlib.suppress(InputError):
        assert all(node.category.name for node in parse_tree(typed))


@pytest.fixture(scope="module")
def vocabulary():
    return build_corpus(["oil text"], TextSettings(min_count=1)).vocabulary


@FUZZ
@given(start=st.sampled_from([b"", b"oil ", b"oil 1 2\ntext ", b"1 2\noil "]), data=BYTES)
def test_pretrained_vectors(folder, vocabulary, start, data):
    (folder / "vectors").write_bytes(start + data)
    with contextlib.suppress(InputError):
        table = read_pretrained(folder / "vectors", vocabulary, 2)
        assert table.shape == (len(vocabulary), 2) and np.isfinite(table).all()


JOBS = run.load_jobs().values()
GROUPS = [run.FileOptions, run.RunOptions, TextSettings]
GROUPS += [group for job in JOBS for group in (job.CONFIG, job.OPTIONS)]
NAMES = sorted(
    {field.name for group in GROUPS for field in dataclasses.fields(group)} - {"dataset"}
)
VALUES = [
    "1",
    "-1",
    "0.5",
    "nan",
    "true",
    '"x"',
    '""',
    '"~x"',
    "[]",
    "[1]",
    "{a = 1}",
    "2020-01-01",
]
SETTINGS = st.lists(st.tuples(st.sampled_from(NAMES), st.sampled_from(VALUES) | TEXT), max_size=2)


@FUZZ
@given(config=SETTINGS, flags=SETTINGS, model=st.sampled_from(["cate", "seanmf"]))
def test_configs_and_flags(folder, config, flags, model):
    lines = [f"{name} = {value}" for name, value in [("model", f"'{model}'"), *config]]
    (folder / "a.toml").write_text("\n".join(lines), encoding="utf-8")
    with contextlib.chdir(folder), pytest.raises(InputError):  # at the latest, for want of a corpus
        run.main(["--config=a.toml", *(f"--{name}={value}" for name, value in flags)])
