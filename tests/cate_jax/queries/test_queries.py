import dataclasses

import numpy as np
import pytest

import cate_jax
from cate_jax import InputError
from cate_jax.queries.tree_names import parse_tree
from topic_core.findings.view import TopicWarning


def test_a_name_can_be_added_without_training(fitted, themed):
    result = fitted.remine(add="Sailing, COOKING: garlic")
    assert result.names == [*themed.names, "Sailing"]
    assert set(result.topics["Sailing"]) <= themed.terms["sailing"]
    assert "garlic" not in result.topics["cooking"] and "garlic" in result.details[1].mentions
    assert (np.char.lower(result.documents.labels) == themed.themes).mean() > 0.98
    assert result.space.word_vectors is fitted.space.word_vectors


def test_rejections_last(fitted):
    football, cooking = fitted.topics["Football"][0], fitted.topics["cooking"][0]
    result = fitted.remine(reject=[football, f"Cooking: {cooking}"]).remine(num_terms=13)
    assert len(result.topics["astronomy"]) == 13
    assert not {football, cooking} & {term for terms in result.topics.values() for term in terms}
    assert "keel" not in fitted.remine(reject="keel").remine(add="sailing").top_terms("sailing", 30)
    with pytest.raises(InputError, match="Nearest terms: garlic"):
        fitted.remine(reject="garlik")
    with pytest.raises(InputError, match="no category 'golf'"):
        fitted.remine(reject="golf: goal")


def test_a_phrase_that_was_no_term_can_be_a_name(fitted, themed):
    assert "mast keel" not in fitted.vocabulary.index
    result = fitted.remine("mast keel, cooking, astronomy")
    assert set(result.topics["mast keel"][:5]) <= themed.terms["sailing"] | {"sailing"}
    np.testing.assert_array_equal(result.vector("oven"), fitted.vector("oven"))
    with pytest.raises(InputError, match="Nearest terms: sailing"):
        fitted.remine(add="saililng")
    assert "saililng" in fitted.remine(add="saililng", check_spelling=False).warnings


def test_nearest_terms_and_best_documents(fitted, themed):
    terms, cosines = zip(*fitted.nearest_terms("Comet", 5), strict=True)
    assert set(terms) <= themed.terms["astronomy"] - {"comet"} | {"astronomy"}
    assert list(cosines) == sorted(cosines, reverse=True)
    assert [themed.themes[e.row] for e in fitted.best_documents("cooking")] == ["cooking"] * 5
    examples = fitted.best_documents("milky way", 3)
    assert len(examples) == 3
    assert all("milky way" in e.text and e.text == themed.texts[e.row] for e in examples)


def test_the_theme_without_a_name_is_proposed(fitted, themed):
    (proposal,) = fitted.propose_topics(1)
    assert len(proposal.terms) == 10 and set(proposal.terms) <= themed.terms["sailing"] | {
        "sailing"
    }
    assert np.mean([themed.themes[row] == "sailing" for row in proposal.rows]) > 0.95


def test_expansion_prefers_what_is_listed_beside_the_examples(themed):
    lists = ["garlic and onion", "onion and pepper", "pepper or butter", "butter and garlic"]
    texts = [
        f"{text} {lists[row % 4]}" if theme == "cooking" and row % 5 == 0 else text
        for row, (text, theme) in enumerate(zip(themed.texts, themed.themes, strict=True))
    ]
    result = cate_jax.fit(texts, themed.names, progress=False, dimension=24, epochs=8)
    assert set(result.expand("garlic, onion", 2)) == {"pepper", "butter"}


def test_paths_make_a_tree():
    sports, music = parse_tree("sports > golf, Sports: games > tennis: racket, music")
    assert [c.terms for c in sports.walk()] == [
        ("sports", "games"),
        ("golf",),
        ("tennis", "racket"),
    ]
    assert music.children == []
    nested = parse_tree({"sports": ["golf", {"ball": "tennis"}], "music": []})
    assert nested == parse_tree("sports -> golf, sports > ball > tennis, music")
    with pytest.raises(InputError, match="twice"):
        parse_tree("sports > golf, music > golf")


def test_a_tree_shows_its_leaves(fitted, themed, tmp_path):
    tree = fitted.mine_tree("Outdoors > football, Outdoors > sailing, cooking")
    flat = fitted.remine("football, sailing, cooking").documents
    assert np.mean((tree.in_scope > 0.5) == (flat.in_scope > 0.5)) > 0.95

    view = tree.view(themed.texts)
    names = [topic.name for topic in view.topics]
    assert names == ["Outdoors > football", "Outdoors > sailing", "cooking"]
    weights, own = tree.weigh(np.arange(len(tree.labels))), tree.documents.topic
    np.testing.assert_allclose(weights.sum(axis=1), 1, rtol=1e-5)
    np.testing.assert_allclose(weights[np.arange(len(own)), own], tree.confidence, rtol=1e-5)
    leanings = view.leanings(view.ids(["football", "sailing", "cooking"]))
    assert leanings.argmax(axis=1).tolist() == [0, 1, 2]
    tree.save_report(tmp_path / "tree.html", themed.texts)
    assert "Outdoors &gt; sailing" in (tmp_path / "tree.html").read_text(encoding="utf-8")

    tree.details["Outdoors"].warnings.append(TopicWarning("drift", "It strays.", "Add seeds."))
    reasons = [
        [doubt.reason for doubt in topic.warnings]
        for topic in dataclasses.replace(tree).view().topics
    ]
    assert ["Its parent “Outdoors”: It strays." in own for own in reasons] == [True, True, False]


def test_a_dropped_name_goes_and_the_others_keep_their_corrections(fitted):
    first, second, *_ = fitted.names
    rejected = fitted.topics[first][0]
    changed = fitted.remine(reject={first: rejected}).remine(drop=second.upper())
    assert changed.names == [name for name in fitted.names if name != second]
    assert changed.details[0].rejected == [rejected] and second not in changed.documents.names
    for drop, message in [("x", "no category"), (fitted.names, "No cat"), (f"{first}: y", "alone")]:
        with pytest.raises(InputError, match=message):
            fitted.remine(drop=drop)


def test_children_are_mined_within_their_parent_and_are_more_specific(fitted, themed):
    # The made-up terms are all equally specific, so give them some spread.
    kappa = np.random.default_rng(0).uniform(1, 9, len(fitted.vocabulary)) * fitted.space.trained
    space = dataclasses.replace(fitted.space, specificity=kappa)
    fitted = dataclasses.replace(
        fitted, space=space, config=dataclasses.replace(fitted.config, num_terms=5)
    )
    tree = fitted.mine_tree("Outdoors > football, Outdoors > sailing, cooking, astronomy")
    assert list(tree.topics)[:3] == ["Outdoors", "Outdoors > football", "Outdoors > sailing"]
    leaves = [label.rpartition(" > ")[2] for label in tree.labels]
    assert np.mean(np.array(leaves) == themed.themes) > 0.95
    general = min(
        map(
            fitted.specificity,
            fitted.remine("x: football | sailing, cooking, astronomy").topics["x"],
        )
    )
    for child in ("football", "sailing"):
        terms = tree.topics[f"Outdoors > {child}"]
        assert terms and set(terms) <= themed.terms[child] - set(tree.topics["Outdoors"])
        assert min(map(fitted.specificity, terms)) > general
        assert set(tree.rows[f"Outdoors > {child}"]) < set(tree.rows["Outdoors"])
