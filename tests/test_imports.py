"""Imports run one way, are declared, and stay off the paths that do not need them."""

import ast
import graphlib
import re
import subprocess
import sys
import tomllib
from importlib import metadata
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
MAY_IMPORT = {
    "topic_core": set(),
    "cate_jax": {"topic_core"},
    "seanmf_jax": {"topic_core"},
    "experiments": {"topic_core", "cate_jax", "seanmf_jax"},
}


def imported_by(package):
    """Yield each file with each package that it imports, at its top or inside a function."""
    for file in sorted((ROOT / package).rglob("*.py")):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                modules = [node.module] if hasattr(node, "module") else [a.name for a in node.names]
                yield from ((file, module.partition(".")[0]) for module in modules)


def module_name(file):
    return ".".join(file.relative_to(ROOT).with_suffix("").parts).removesuffix(".__init__")


def import_graph():
    """Return the modules of ours that each one imports: at its top, lazily, or for types alone."""
    files = {module_name(f): f for package in MAY_IMPORT for f in (ROOT / package).rglob("*.py")}

    def targets(node):
        if isinstance(node, ast.Import):
            return [alias.name for alias in node.names]
        if not isinstance(node, ast.ImportFrom):
            return []
        assert not node.level, "A relative import would escape this check."
        inner = (f"{node.module}.{alias.name}" for alias in node.names)
        return [name if name in files else node.module for name in inner]

    return {
        name: {t for node in ast.walk(ast.parse(file.read_bytes())) for t in targets(node)}
        & files.keys()
        for name, file in files.items()
    }


def between_folders(graph):
    """Replace each import by one between the two entries of the folder that holds both ends."""
    folded = {}
    for source, target in ((s.split("."), t.split(".")) for s in graph for t in graph[s]):
        differing = (n for n, (a, b) in enumerate(zip(source, target, strict=False), 1) if a != b)
        if depth := next(differing, 0):
            folded.setdefault(".".join(source[:depth]), set()).add(".".join(target[:depth]))
    return folded


def test_no_modules_or_folders_import_each_other_in_a_circle():
    graph = import_graph()
    folders = between_folders(graph)
    assert "topic_core.report.page" in graph["topic_core.result"]  # which is lazy
    assert "cate_jax.embedding" in folders["cate_jax.selection"]
    for imports in (graph, folders):
        graphlib.TopologicalSorter(imports).prepare()  # its error names the circle


def test_a_name_is_imported_from_its_home():
    """Only a package's `__init__` may hand on what another module defines."""
    trees = {
        module_name(f): ast.parse(f.read_bytes())
        for p in MAY_IMPORT
        for f in (ROOT / p).rglob("[!_]*.py")
    }
    imports = {
        name: [n for n in ast.walk(tree) if isinstance(n, ast.ImportFrom)]
        for name, tree in trees.items()
    }
    borrowed = {
        (name, alias.name) for name, nodes in imports.items() for n in nodes for alias in n.names
    }
    asked = {
        (n.module, alias.name) for nodes in imports.values() for n in nodes for alias in n.names
    }
    assert not asked & borrowed


def test_the_tests_mirror_the_packages():
    folders = {f.parent.relative_to(ROOT / "tests") for f in (ROOT / "tests").rglob("test_*.py")}
    assert {folder for folder in folders if not (ROOT / folder).is_dir()} == {Path("examples")}


def loaded_by(*arguments):
    """Run Python, and return what it prints and the packages that it imports."""
    command = [sys.executable, "-X", "importtime", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, check=True)
    return done.stdout, set(re.findall(r"^import time:.*\| +(\w+)", done.stderr, re.MULTILINE))


@pytest.mark.parametrize("package", MAY_IMPORT)
def test_imports_run_one_way(package):
    used = {name for _, name in imported_by(package)}
    assert used & set(MAY_IMPORT) - {package} == MAY_IMPORT[package]


def test_every_imported_package_is_declared():
    def key(requirement):
        return re.sub("[-_.]", "-", re.match(r"[\w.-]+", requirement)[0]).lower()

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    lists = [project["dependencies"], *project["optional-dependencies"].values()]
    declared = {key(requirement) for own in lists for requirement in own}
    providers, ours = metadata.packages_distributions(), {*MAY_IMPORT, *sys.stdlib_module_names}
    assert not {
        (file.name, name)
        for package in MAY_IMPORT
        for file, name in imported_by(package)
        if name not in ours and declared.isdisjoint(map(key, providers.get(name, [name])))
    }


def test_text_and_the_report_need_no_jax():
    parts = ("reading", "text", "findings", "report")
    files = [file for part in parts for file in (ROOT / "topic_core" / part).rglob("*.py")]
    modules = ", ".join(map(module_name, files))
    _, loaded = loaded_by("-c", f"import {modules}; topic_core.build_corpus(['a'])")
    assert "pyarrow" in loaded and "jax" not in loaded
    assert not [f for f, name in imported_by("topic_core") if name == "jax" and f in files]


@pytest.mark.parametrize("command", ["run", "apply", "ask", "benchmark", "tables"])
def test_help_imports_nothing_heavy(command):
    printed, loaded = loaded_by("-m", f"experiments.{command}", "--help")
    assert "--output" in printed and "absl" in loaded
    assert not loaded & {"jax", "numpy", "scipy", "pyarrow"}
