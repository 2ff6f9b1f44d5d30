"""Models of every format version, fitted on the made-up corpus, must keep working."""

from pathlib import Path

import pytest

import cate_jax
import seanmf_jax
from topic_core.storage.model_folder import FORMAT_VERSION

FOLDERS = [Path(__file__).parent / "saved_models" / str(v + 1) for v in range(FORMAT_VERSION)]
FOLDERS.append(FOLDERS[0] / "all_fields")  # the others lack the optional ones
TEXTS = ["goal keeper referee", "garlic butter oven", "comet orbit galaxy"]


@pytest.mark.parametrize("folder", FOLDERS)
def test_cate(folder, themed, tiny_encoder):
    result = cate_jax.load(folder / "cate", tiny_encoder if folder.name == "2" else "none")
    assert result.predict(TEXTS).labels == ["football", "cooking", "astronomy"]
    assert len(result.documents.labels) == 150
    assert result.remine(add="sailing").topics["sailing"][0] in themed.terms["sailing"]


@pytest.mark.parametrize("folder", FOLDERS)
def test_seanmf(folder):
    model = seanmf_jax.load(folder / "seanmf")
    for text, label in zip(TEXTS, model.predict(TEXTS), strict=True):
        assert set(text.split()) & set(model.topics[label])


@pytest.mark.parametrize(
    ("folder", "initials"),
    [
        (
            FOLDERS[0],
            "cafaffcfffacfccacacfafacccccaacaccffffcccacaccccfcccaacacccaffafacaccaacfcafffaacacaccc"
            "caccccccacafcacaaacfafcffcccccaccccfccfcccacccccaccccfcaffcaacc",
        ),
        (
            FOLDERS[-1],
            "fafaffcfffaffcaacfafafaccacfaafaaaffffacfafacfcaffccaacacccaffafaaacaaacfaafffaaaafafac"
            "facccacaacafcacaaafffffffaffccaccacffafcfaacafcfacfacfcaffcaafc",
        ),
    ],
)
def test_format_1_picks_the_categories_that_it_picked(folder, initials, tmp_path):
    cate_jax.load(folder / "cate").save(tmp_path / "again")
    for path in (folder / "cate", tmp_path / "again"):
        assert "".join(label[0] for label in cate_jax.load(path).documents.nearest) == initials


def test_a_model_does_not_name_the_folder_that_it_was_saved_in(fitted, tmp_path):
    fitted.save(tmp_path / "private-place")
    files = [path for path in tmp_path.rglob("*") if path.is_file()]
    assert files and not any(b"private-place" in path.read_bytes() for path in files)
