"""Imports run one way, are declared, and stay off the paths that do not need them."""

import ast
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
    files = [file for part in ("text", "report") for file in ROOT.glob(f"topic_core/{part}/*.py")]
    modules = ", ".join(f"topic_core.{file.parent.name}.{file.stem}" for file in files)
    _, loaded = loaded_by("-c", f"import {modules}; topic_core.build_corpus(['a'])")
    assert "pyarrow" in loaded and "jax" not in loaded
    assert not [f for f, name in imported_by("topic_core") if name == "jax" and f in files]


@pytest.mark.parametrize("command", ["run", "apply", "ask", "benchmark", "tables"])
def test_help_imports_nothing_heavy(command):
    printed, loaded = loaded_by("-m", f"experiments.{command}", "--help")
    assert "--output" in printed and "absl" in loaded
    assert not loaded & {"jax", "numpy", "scipy", "pyarrow"}
