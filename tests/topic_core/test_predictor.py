"""Both models give none or several categories, and learn from verdicts, in the same way."""

import numpy as np
import pandas as pd
import pytest

import cate_jax
import seanmf_jax
from topic_core import InputError

CATE = {"progress": False, "encoder": "none", "dimension": 24, "epochs": 8}


@pytest.fixture(scope="module")
def anchored(themed):
    return seanmf_jax.fit(themed.texts, 4, categories=themed.names, progress=False)


@pytest.fixture(scope="module", params=["fitted", "anchored"])
def result(request):
    return request.getfixturevalue(request.param)


def by_our_rule(themes):
    """Return verdicts that no model could guess: sailing and astronomy are kinds of cooking."""
    return ["Football" if theme == "football" else "cooking" for theme in themes]


@pytest.fixture(scope="module")
def verdicts(themed):
    return dict(enumerate(by_our_rule(themed.themes[:150]))) | {0: "none", 1: "astronomy|cooking"}


@pytest.fixture(scope="module")
def checked(result, verdicts):
    return result.check(verdicts, checked_at_random=True)


def named(labelling):
    """Return each row as a verdict, without the unnamed topics, of which ours say nothing."""
    rows = (sorted(name for name in own if not name.isdecimal()) for own in labelling.categories)
    return ["|".join(names) or "none" for names in rows]


def agreement(labelling, themes, start=0):
    return np.mean((np.array(named(labelling)) == by_our_rule(themes))[start:])


def load(result, folder, texts):
    if isinstance(result, cate_jax.Result):
        return cate_jax.load(folder)
    return seanmf_jax.load(folder, texts)


def test_texts_that_say_nothing_have_no_category(result, checked):
    texts = ["", "12345", "n/a", "?!", "Ich habe das nicht gewusst und wir sind auch nicht dort"]
    for model in (result, checked):
        found = model.predict(texts)
        assert found.categories == [[]] * 5 and found.labels == [""] * 5


def test_a_known_word_does_not_label_a_text_in_another_language(fitted):
    found = fitted.predict(["Ich habe das nicht und wir sind auch nicht mit dem garlic"])
    assert (found.nearest, found.categories) == (["cooking"], [[]])


def test_a_text_on_two_subjects_has_both_unless_one_is_the_most(fitted):
    text = ["cooking oven flour garlic butter astronomy galaxy orbit comet nebula"]
    assert sorted(fitted.predict(text).categories[0]) == ["astronomy", "cooking"]
    assert len(fitted.remine(one_label=True).predict(text).categories[0]) == 1


def test_a_complete_list_labels_every_text_that_says_anything(fitted, themed):
    rejected = fitted.check(
        {r: t.replace("sailing", "none") for r, t in enumerate(themed.themes[:99])}
    )
    assert rejected.documents.is_labelled.mean() < 0.8 and all(rejected.documents.nearest)
    complete = rejected.remine(complete=True)
    assert complete.documents.is_labelled[99:].all()
    assert complete.predict(["", "12345"]) == ["", ""]


def test_checked_rows_keep_their_verdicts_and_the_others_learn(result, checked, verdicts, themed):
    assert named(checked.documents)[:150] == list(verdicts.values())
    before, after = (agreement(r.documents, themed.themes, 150) for r in (result, checked))
    assert before < 0.8 and after > 0.95 and result.review is None
    texts, themes = themed.more(200, seed=5)
    assert agreement(checked.predict(texts), themes) > 0.95
    np.testing.assert_allclose(checked.transform(texts), checked.predict(texts).probabilities)
    assert checked.review.scores["before"] < checked.review.scores["after"]


def test_the_terms_learn_too(fitted, themed):
    swapped = {"sailing": "Football", "football": "none"}
    learned = fitted.check({row: swapped.get(t, t) for row, t in enumerate(themed.themes[:300])})
    assert themed.terms["sailing"].isdisjoint(fitted.topics["Football"])
    assert len(themed.terms["sailing"] & set(learned.topics["Football"])) > 3


def test_every_count_is_the_tally_of_categories(checked):
    tallies = [sum(name in own for own in checked.documents.categories) for name in checked.topics]
    listed = checked.to_frame("documents").categories.str.split("|").explode().value_counts()
    assert [listed.get(name, 0) for name in checked.topics] == tallies
    assert list(checked.to_frame().documents) == list(checked.counts()["documents"]) == tallies
    assert all(f"; {tally:,} labelled" in str(checked) for tally in tallies[:3])


def test_estimates_lead_once_rows_are_checked_at_random(result, checked, verdicts, themed):
    cooking = checked.to_frame("counts").iloc[1]
    assert cooking.low < by_our_rule(themed.themes).count("cooking") < cooking.high
    assert "90% intervals" in str(checked) and "nobody has checked" not in str(checked)
    for unsampled in (result, result.check(verdicts)):
        assert "nobody has checked" in str(unsampled) and "low" not in unsampled.to_frame()


def test_verdicts_in_two_steps_are_as_good_as_in_one(result, checked, verdicts):
    first = result.check(dict.fromkeys(range(60), "cooking"), checked_at_random=True)
    second = first.check(verdicts, checked_at_random=True)
    pd.testing.assert_frame_equal(second.to_frame("counts"), checked.to_frame("counts"))
    assert second.documents.categories == checked.documents.categories


def test_a_saved_model_keeps_its_verdicts_and_decisions(checked, themed, tmp_path):
    checked.save(tmp_path)
    texts, _ = themed.more(100, seed=5)
    for loaded in (load(checked, tmp_path, None), load(checked, tmp_path, themed.texts)):
        assert loaded.documents.categories == checked.documents.categories
        assert loaded.predict(texts).categories == checked.predict(texts).categories
        np.testing.assert_allclose(loaded.transform(texts), checked.transform(texts), atol=1e-5)
        pd.testing.assert_frame_equal(loaded.to_frame("counts"), checked.to_frame("counts"))
        assert str(loaded) == str(checked)
    more = loaded.check({500: "none"}).documents
    assert more.review.verdicts.rows.tolist() == [*range(150), 500]
    assert named(more)[0] == named(more)[500] == "none"


def test_a_seanmf_model_needs_its_own_texts_to_be_checked(anchored, themed, tmp_path):
    anchored.save(tmp_path)
    with pytest.raises(InputError, match=r"load\(folder, texts\)"):
        seanmf_jax.load(tmp_path).check({0: "none"})
    with pytest.raises(InputError, match="5 texts for 1,200 documents"):
        seanmf_jax.load(tmp_path, themed.texts[:5])
    with pytest.raises(InputError, match="in that order"):
        seanmf_jax.load(tmp_path, themed.texts[::-1])


def test_verdicts_on_new_texts_teach_the_model(result, themed):
    texts, themes = themed.more(400, seed=5)
    texts = pd.Series(texts).rename("k{}".format)
    verdicts = pd.Series(by_our_rule(themes), texts.index)[:150].to_dict() | {"k3": "none"}
    learned, labelled = result.learn_from(texts, verdicts, checked_at_random=True)
    assert named(labelled)[3] == "none" and agreement(labelled, themes, 150) > 0.95
    assert labelled.to_frame().index.equals(texts.index)
    assert agreement(learned.documents, themed.themes) > 0.95
    assert learned.review is None and np.isnan(learned.counts()["estimate"]).all()


def test_fit_takes_verdicts_by_the_index_of_the_texts(result, checked, verdicts, themed):
    texts = pd.Series(themed.texts).rename(lambda row: 5000 - row)
    given = {"checked": {5000 - r: v for r, v in verdicts.items()}, "checked_at_random": True}
    if isinstance(result, cate_jax.Result):
        direct = cate_jax.fit(texts, themed.names, **given, **CATE)
    else:
        direct = seanmf_jax.fit(texts, 4, categories=themed.names, progress=False, **given)
    assert direct.documents.categories == checked.documents.categories
    assert str(direct) == str(checked)


def test_verdicts_outlast_a_change_of_names(fitted, themed):
    row = themed.themes.index("sailing")
    asked = fitted.check({row: "cooking"}).remine(add="sailing", drop="astronomy")
    assert "cooking" in asked.documents.categories[row]
    assert asked.review.verdicts.rows.tolist() == [row]


def test_an_unnamed_topic_goes_by_its_number_or_title(factorised):
    titles = [topic.title for topic in factorised.view().topics]
    checked = factorised.check({0: 2, 1: "2", 2: titles[2], 3: f"{titles[0]}|{titles[3]}"})
    assert list(map(sorted, checked.documents.categories[:4])) == [["2"]] * 3 + [["0", "3"]]
    with pytest.raises(InputError, match="names no category: '4'"):
        factorised.check({0: 4})
