"""Run the Python blocks and the commands of README.md and docs/, page by page.

They run in a folder of stand-in files, whose corpus uses every term that the examples quote. Left
out are a command with a placeholder in capitals, an example that would download something, and a
block after the line `<!-- not run -->`.
"""

import ast
import contextlib
import importlib
import re
import shlex
import socket
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.feature_extraction.text import CountVectorizer

import cate_jax

ROOT = Path(__file__).parents[2]
BLOCK = re.compile(r"^(<!-- not run -->\s*)?```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)
COMMAND = re.compile(r"(?:^|&& )python -m experiments\.(run|apply|ask) (.*)", re.MULTILINE)
PLACEHOLDER = re.compile(r"=[A-Z][A-Z_]*\b|\$|\.\.\.")
NAMES = ["oil", "grain", "japan", "britain"]


class NeedsDownload(BaseException):
    """Not an `Exception`, so that no retry or fallback catches it."""


def examples(page):
    """Yield `("python", code)` for a block, and `(module, arguments)` for a command."""
    for skipped, language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if language == "python" and not skipped:
            yield language, code
        elif not skipped:
            for module, rest in COMMAND.findall(code.replace("\\\n", " ")):
                if not PLACEHOLDER.search(rest):
                    yield module, shlex.split(rest, comments=True)


PAGES = {path.name: list(examples(path)) for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]}


def quoted_terms():
    strings = []
    for kind, example in (entry for page in PAGES.values() for entry in page):
        if kind == "python":
            nodes = ast.walk(ast.parse(example))
            strings += [n.value for n in nodes if isinstance(n, ast.Constant)]
        else:
            strings += [argument.partition("=")[2] for argument in example]
    parts = {part.strip() for text in strings for part in re.split("[,:|>]", str(text))}
    return sorted(part for part in parts - set(NAMES) if re.fullmatch("[a-z][a-z ]+", part))


@pytest.fixture(scope="module")
def table():
    random, quoted = np.random.default_rng(0), quoted_terms()
    rows = []
    for row in range(800):
        theme = row % len(NAMES)
        own = [f"{NAMES[theme]}{a}{b}" for a in "aeiou" for b in "bdgkmp"]
        words = [*random.choice(own, 14), *random.choice(quoted[theme :: len(NAMES)], 5)]
        text = ", ".join(random.permutation(words + [NAMES[theme]] * (row % 3 == 0)))
        rows.append({"id": f"d{row}", "text": text, "label": NAMES[theme], "year": 2000 + row % 7})
    return pd.DataFrame(rows)


def provide(argument, table):
    """Create what a flag names, unless an earlier example has."""
    flag, _, value = argument.removeprefix("--").partition("=")
    path = Path(value)
    if path.exists():
        return
    if flag in ("model", "saved_model") and len(path.parts) > 1:
        cate_jax.fit(table.text, NAMES, progress=False).save(path)
    elif flag == "pairs":
        path.write_text("hyponym\thypernym\noilab\toil\ngrainab\tgrain\n")
    elif flag == "corpus" and ".txt" in path.suffixes:
        table.text.to_csv(path, sep="\t", header=False, index=False)
    elif flag == "corpus" and ".jsonl" in path.suffixes:
        table.to_json(path, orient="records", lines=True)
    elif flag == "corpus":
        table.to_csv(path, sep="\t" if ".tsv" in path.suffixes else ",", index=False)


@pytest.fixture
def given(table, tmp_path, monkeypatch):
    """The files and variables that the Python examples take for granted."""

    def refuse(*_, **__):
        raise NeedsDownload

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    provide("--corpus=docs.csv", table)
    counter = CountVectorizer().fit(table.text)
    Path("data").mkdir()
    Path("data/vocab.txt").write_text("".join(f"{t} 1\n" for t in counter.get_feature_names_out()))
    numbers = (" ".join(map(str, row.indices)) for row in counter.transform(table.text))
    Path("data/doc_term_mat.txt").write_text("\n".join(numbers))
    return {
        "texts": list(table.text),
        "names": NAMES,
        "true_labels": list(table.label),
        "years": list(table.year),
        "vectorizer": CountVectorizer(),
        "samples": np.random.default_rng(0).normal(size=(60, 5)),
        "labels": np.arange(60) % 3,
    }


def test_the_readme_has_examples_of_both_kinds():
    assert {"python", "run"} <= {kind for kind, _ in PAGES["README.md"]}


@pytest.mark.parametrize("page", sorted(name for name, found in PAGES.items() if found))
def test_the_examples_run(page, given, table, capsys):
    for kind, example in PAGES[page]:
        with contextlib.suppress(NeedsDownload):
            if kind == "python":
                exec(compile(example, page, "exec"), given)
                continue
            columns = [a.partition("_column=")[2] for a in example if "_column=" in a]
            extra = {name: table.label for name in columns if name not in table}
            extra |= {a.partition("=")[2]: table.text for a in example if "--text_column=" in a}
            for argument in example:
                provide(argument, table.assign(**extra))
            capsys.readouterr()
            with (
                contextlib.suppress(SystemExit) if "--help" in example else contextlib.nullcontext()
            ):
                importlib.import_module(f"experiments.{kind}").main(example)
            printed = capsys.readouterr()
            assert printed.out.strip() and "no report.html" not in printed.err
