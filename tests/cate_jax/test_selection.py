import numpy as np
import pytest

import cate_jax
from cate_jax import rank_product
from cate_jax.drift import drifted, rein_in
from cate_jax.evidence import gather_evidence
from cate_jax.occurrences import count_occurrences
from cate_jax.selection import select_by_evidence
from topic_core import find_mentions, parse_categories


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
    return cate_jax.fit(texts, names, progress=False, dimension=24, num_terms=12), set(chess)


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
    assert "thin evidence: named in only 2" in result.warnings["zither"][0]
    assert "football" not in result.warnings


def test_no_term_is_in_two_lists(cluttered):
    listed = [term for terms in cluttered[0].topics.values() for term in terms]
    assert len(listed) == len(set(listed))


def test_a_list_that_belongs_elsewhere_is_flagged_and_reined_in(fitted, themed):
    space, index = fitted.space, fitted.vocabulary.index
    mentions = find_mentions(space.corpus, parse_categories("cooking, football"))
    found = count_occurrences(space.spans, mentions)
    evidence = gather_evidence(found, space.word_vectors, space.passage_vectors)
    lists = [[index[t] for t in own] for own in (["oven", "garlic"], ["mast", "keel"])]
    assert drifted(found, evidence, space.word_vectors, lists).tolist() == [False, True]

    labels = evidence.labels.copy()
    labels[:, 1] = np.array(themed.themes) == "sailing"
    astray = evidence._replace(labels=labels, support=found.passages @ labels)
    repaired, emphasis = rein_in(found, astray, space.word_vectors, np.array([False, True]))
    for given, theme in (((astray, 1.0), "sailing"), ((repaired, emphasis), "football")):
        terms = select_by_evidence(found, given[0], space.word_vectors, 5, given[1])[1]
        assert terms and {fitted.vocabulary.terms[t] for t in terms} <= themed.terms[theme] | {
            theme
        }
