import itertools
import math

import numpy as np
import pytest
import scipy.sparse
from sklearn import metrics as reference

from topic_core.metrics import diversity, f1_scores, nmi, topic_npmi


def test_npmi_against_a_loop():
    present = np.random.default_rng(0).random((50, 4)) < 0.4

    def npmi(a, b):
        joint = (present[:, a] & present[:, b]).mean()
        return math.log(joint / present[:, a].mean() / present[:, b].mean()) / -math.log(joint)

    expected = np.mean([npmi(a, b) for a, b in itertools.combinations([3, 0, 2], 2)])
    assert topic_npmi(scipy.sparse.csr_array(present * 3), [[3, 0, 2]]) == pytest.approx([expected])


def test_npmi_is_finite_and_never_rewards_absent_terms():
    present = scipy.sparse.csr_array(np.array([[1, 1, 0, 0], [1, 1, 0, 0]]))
    assert topic_npmi(present, [[0, 1], [2, 3], [0], []]).tolist() == [0, -1, -1, -1]


@pytest.mark.parametrize("seed", range(20))
def test_an_absent_or_repeated_term_never_raises_coherence(seed):
    random = np.random.default_rng(seed)
    present = random.random((seed, 6)) < random.choice([0, 0.1, 0.5, 1], 6)  # from no documents on
    present[:, 4:] = False
    topics = [[0, 1, 2, 3], [0, 1, 2, 3, 4], [0, 1, 2, 3, 3], [4, 5], [0, 0]]
    plain, absent, repeated, *no_pair = topic_npmi(scipy.sparse.csr_array(present), topics)
    assert -1 <= absent <= plain == repeated <= 1
    assert no_pair == [-1, -1]


def test_label_scores_against_scikit_learn():
    said, real = np.random.default_rng(0).integers(4, size=(2, 80))
    assert nmi(said, real) == pytest.approx(reference.normalized_mutual_info_score(real, said))
    assert f1_scores(said, real) == pytest.approx(
        {f"{kind}_f1": reference.f1_score(real, said, average=kind) for kind in ("micro", "macro")}
    )


def test_diversity():
    assert diversity([["a", "b"], ["b", "c"]]) == 0.75
