import dataclasses
import re

import numpy as np
import pandas as pd
import pytest

import cate_jax
from topic_core import InputError


@pytest.fixture(params=["fitted", "factorised"])
def result(request):
    return request.getfixturevalue(request.param)


def test_frames_and_the_notebook_table_hold_the_result(result, themed):
    topics, terms = result.to_frame(), result.to_frame("terms")
    assert list(topics.topic) == list(result.topics)
    assert terms.groupby("topic").term.agg(list).to_dict() == result.topics
    assert terms.strength.between(0.1, 1).all()
    counts = result.to_frame("words").set_index("term")["count"]
    assert list(terms["count"]) == list(counts[terms.term])
    labelled = result.to_frame("documents").categories.str.split("|").explode().value_counts()
    assert list(labelled[topics.topic]) == list(topics.documents)
    html = result._repr_html_()
    assert all(listed in html for listed in topics.terms) and "<script" not in html


def test_columns_of_a_filtered_frame_are_read_by_position(result, themed, tmp_path):
    table = pd.DataFrame({"text": themed.texts, "theme": pd.Categorical(themed.themes)})
    table["key"] = [f"key-{row}." for row in range(len(table))]
    table.index = table.index[::-1]
    result.save_report(tmp_path / "r.html", table.text, groups=table.theme, ids=table.key)
    html = (tmp_path / "r.html").read_text(encoding="utf-8")
    row = result.to_frame().best_rows[0][0]
    assert themed.texts[row] in re.sub("</?mark[^>]*>", "", html)
    assert f"Row {row} · <bdi>key-{row}." in html and "Topics by theme" in html


@pytest.mark.parametrize(
    ("name", "start"), [("a.png", b"\x89PNG"), ("a.svg", b"<?xml"), ("a.pdf", b"%PDF")]
)
def test_a_figure_is_saved_in_the_format_of_its_name(fitted, tmp_path, name, start):
    bars = fitted.plot("sizes", tmp_path / name).axes[0].patches
    assert [bar.get_width() for bar in bars] == sorted(fitted.to_frame().documents, reverse=True)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_every_figure_shows_its_data(factorised, themed):
    first = factorised.topics["0"][0]
    years = np.arange(len(themed.texts)) % 5 + 2000
    labels = [f"${theme}^$" for theme in themed.themes]  # not valid as mathematics
    shows = {
        "terms": first,
        "map": first,
        "training": "Loss",
        "groups": "2002",
        "confusion": "sail",
    }
    for name, expected in shows.items():
        figure = factorised.plot(name, labels=labels, groups=years)
        figure.draw_without_rendering()
        texts = figure.findobj(lambda artist: hasattr(artist, "get_text"))
        assert any(expected in text.get_text() for text in texts), name


def test_figure_3_shows_the_categories_drawing_apart(themed):
    settings = {"progress": False, "dimension": 24, "epochs": 8, "snapshots": True}
    panels = cate_jax.fit(themed.texts, themed.names, **settings).plot("epochs").axes
    assert [axes.get_title() for axes in panels][::3] == ["Epoch 1 (warm-up)", "Epoch 8"]
    assert not len(panels[0].collections[2].get_offsets())
    _, terms, stars = panels[-1].collections
    nearest = np.linalg.norm(terms.get_offsets()[:, None] - stars.get_offsets(), axis=2).argmin(1)
    assert (stars.get_facecolors()[nearest] == terms.get_facecolors()).all(axis=1).mean() > 0.9


def test_table_6_has_the_papers_ranges_where_kappa_spreads_as_far(fitted):
    space = fitted.space
    kappa = np.random.default_rng(0).uniform(1, 2.5, len(space.specificity)) * space.trained
    kappa[space.term_id("cooking")] = kappa[space.term_id("football")] = 1
    result = dataclasses.replace(fitted, space=dataclasses.replace(space, specificity=kappa))
    table = result.to_frame("table_6")
    assert list(table["Range of κ"])[::3] == ["κc < κ < 1.25 κc", "κ > 1.75 κc"]
    bounds = [1, 1.25, 1.5, 1.75, 9]
    for low, high, cell in zip(bounds, bounds[1:], table["cooking (κc = 1.00)"], strict=False):
        assert all(low < result.specificity(term) <= high for term in cell.split(", "))
    bands = [", ".join(band.terms) for band in fitted.coarse_to_fine("cooking")]
    assert list(fitted.to_frame("coarse_to_fine").cooking) == bands
    assert "cooking" in [text.get_text() for text in fitted.plot("coarse_to_fine").axes[0].texts]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r, path: r.plot("epochs"), "snapshots=True"),
        (lambda r, path: r.plot("pie"), "Choose from: sizes"),
        (lambda r, path: r.plot("groups"), "needs groups="),
        (lambda r, path: r.plot("map", path / "map.txt"), "must end in .png"),
        (lambda r, path: r.save_report(path / "docs.csv"), "must end in .html"),
        (lambda r, path: r.save_report(path / "r.html", ["one"]), "1 texts for 1,200 documents"),
        (lambda r, path: r.save_report(path / "r.html", labels="theme"), "list or one column"),
    ],
)
def test_a_mistake_gets_a_message_and_writes_nothing(fitted, tmp_path, call, message):
    with pytest.raises(InputError, match=message):
        call(fitted, tmp_path)
    assert not list(tmp_path.iterdir())
