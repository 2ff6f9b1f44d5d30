import numpy as np
import pytest

from cate_jax import formats


@pytest.mark.parametrize("block", [2, 7, 100])
def test_vectors_are_written_the_same_in_blocks_of_any_size(tmp_path, monkeypatch, block):
    monkeypatch.setattr(formats, "_BLOCK_NUMBERS", block)
    vectors = np.arange(9, dtype=np.float32).reshape(3, 3) / 2
    formats.write_vectors(tmp_path / "v.txt", ["a", "b c", "d"], vectors, with_width=True)
    assert (tmp_path / "v.txt").read_text() == "3 3\na 0 0.5 1\nb_c 1.5 2 2.5\nd 3 3.5 4\n"
