import numpy as np
import pytest

from cate_jax.embedding import word2vec_files


@pytest.mark.parametrize("block", [2, 7, 100])
def test_vectors_are_written_the_same_in_blocks_of_any_size(tmp_path, monkeypatch, block):
    monkeypatch.setattr(word2vec_files, "_BLOCK_NUMBERS", block)
    vectors = np.arange(9, dtype=np.float32).reshape(3, 3) / 2
    word2vec_files.write_vectors(tmp_path / "v.txt", ["a", "b c", "d"], vectors, with_width=True)
    assert (tmp_path / "v.txt").read_text() == "3 3\na 0 0.5 1\nb_c 1.5 2 2.5\nd 3 3.5 4\n"
