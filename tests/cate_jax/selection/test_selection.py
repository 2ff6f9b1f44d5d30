import dataclasses

import numpy as np
import pytest

import cate_jax
from cate_jax import rank_product
from cate_jax.embedding.specificity import from_contexts


@pytest.mark.parametrize("shortlist", [0, 8])
@pytest.mark.parametrize("seed", range(5))
def test_equation_12_against_sorting(seed, shortlist):
    random = np.random.default_rng(seed)
    words, category = random.normal(size=(40, 5)), random.normal(size=5)
    kappa, allowed = random.uniform(1, 9, 40), random.random(40) < 0.8
    eligible = [w for w in range(40) if allowed[w] and kappa[w] > 3]
    by_similarity = sorted(eligible, key=lambda w: -words[w] @ category)[: shortlist or None]
    by_kappa = sorted(by_similarity, key=lambda w: kappa[w])
    products = {w: (by_similarity.index(w) + 1) * (by_kappa.index(w) + 1) for w in by_kappa}
    chosen = int(rank_product(words, kappa, category, 3.0, allowed, shortlist))
    assert products[chosen] == min(products.values())
    assert rank_product(words, kappa, category, 9.0, allowed, shortlist) == -1


@pytest.fixture(scope="module")
def cluttered(themed):
    """Cooking texts gain inflections, a first name and a sibling, and a rare theme is added."""
    random = np.random.default_rng(1)
    texts = []
    for row, (text, theme) in enumerate(zip(themed.texts, themed.themes, strict=True)):
        extras = ["cooked", "ovens", f"Gordon Chef{row}", "brewing", "cooking and brewing"]
        chosen = [e for e in extras if random.random() < (0.06 if "and" in e else 0.4)]
        words = text.split() + chosen * (theme == "cooking")
        texts.append(" ".join(random.permutation(words)))
    chess = ["rook", "pawn", "bishop", "gambit", "knight", "castling"]
    for text in themed.texts[:30]:
        filler = [word for word in text.split() if len(word) == 4][:8]
        texts.append(" ".join(random.permutation([*filler, *random.choice(chess, 9), "chess"])))
    texts += ["A zither goal"] * 2
    names = ["cooking", "football", "chess", "zither"]
    return cate_jax.fit(
        texts, names, progress=False, encoder="none", dimension=24, num_terms=12
    ), set(chess)


def test_lists_are_not_padded(cluttered):
    terms = set(cluttered[0].top_terms("cooking", 30))
    assert not terms & {"cooked", "gordon", "brewing", "cooking"}
    assert len(terms & {"oven", "ovens"}) == 1


def test_a_category_of_thirty_documents_is_found(cluttered):
    result, chess = cluttered
    assert set(result.topics["chess"][:6]) == chess


def test_a_name_under_the_cut_runs_and_is_flagged(cluttered):
    result = cluttered[0]
    assert result.details[3].mentions == {"zither": 2}
    assert "thin evidence: It is named in only 2" in result.warnings["zither"][0]
    assert "football" not in result.warnings


def test_no_term_is_in_two_lists(cluttered):
    listed = [term for terms in cluttered[0].topics.values() for term in terms]
    assert len(listed) == len(set(listed))


def test_equation_12_goes_by_the_kappa_that_the_result_reports(themed):
    settings = {"selection": "rank_product", "encoder": "none", "dimension": 24, "epochs": 8}
    result = cate_jax.fit(themed.texts, themed.names, progress=False, **settings)
    assert all(result.topics.values()) and result.remine().topics == result.topics
    for name, terms in result.topics.items():
        assert min(map(result.specificity, terms)) > result.specificity(name)


def test_the_rule_reads_the_learned_category_vectors_and_kappa(fitted):
    order = fitted.topics["cooking"]
    vectors = fitted.category_vectors.copy()
    vectors[1] = fitted.vector(order[-1]) - 0.9 * fitted.vector(order[0])
    assert dataclasses.replace(fitted, category_vectors=vectors).remine().topics["cooking"] != order
    kappa = fitted.space.specificity.copy()
    kappa[fitted.vocabulary.index[order[-1]]] /= 100
    broad = dataclasses.replace(fitted, space=dataclasses.replace(fitted.space, specificity=kappa))
    assert broad.remine().topics["cooking"][0] == order[-1]


def test_a_name_added_later_has_its_own_kappa(themed):
    texts = [*themed.texts, *(f"oven garlic zabaglione roast {n}" for n in "abc")]
    texts += [
        f"{a} {b} thingummy {c}" for a, b, c in zip(*[iter(texts[0].split())] * 3, strict=True)
    ][:4]
    settings = {"progress": False, "encoder": "none", "dimension": 24, "epochs": 8}
    result = cate_jax.fit(texts, themed.names, **settings).remine(add="zabaglione, thingummy")
    space = result.space
    expected = from_contexts(space.passages, space.word_vectors, space.trained)
    found = [result.specificity(name) for name in ("zabaglione", "thingummy")]
    np.testing.assert_allclose(found[0], expected[space.term_id("zabaglione")], rtol=0.02)
    assert abs(found[0] / found[1] - 1) > 0.01
