import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from experiments import run
from topic_core.findings.view import TopicWarning
from topic_core.report import page

MARKUP = [
    "</script><script>document.title='ran'</script>",
    "<img src=x onerror=\"document.title='ran'\"><!--",
    "<a href='x'><b>bold</b></a> &amp;",
    "{{ 7*7 }} {% x %} %{x} $a^2$",
]


def visit(browser, path, width=1200):
    from selenium.webdriver.support.ui import WebDriverWait

    metrics = {"width": width, "height": 900, "deviceScaleFactor": 1, "mobile": False}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    browser.get("about:blank")
    browser.get_log("performance")
    browser.get(path.as_uri())
    WebDriverWait(browser, 60).until(
        lambda b: b.execute_script("return document.body.dataset.drawn")
    )
    events = [json.loads(entry["message"])["message"] for entry in browser.get_log("performance")]
    sent = [e["params"]["request"]["url"] for e in events if e["method"].endswith("WillBeSent")]
    assert [url for url in sent if not url.startswith("data:")] == [path.as_uri()]
    assert browser.get_log("browser") == []
    assert browser.execute_script("return document.documentElement.scrollWidth") <= width


def texts_of(browser, selector):
    script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
    return browser.execute_script(script, selector)


@pytest.fixture(scope="module")
def corpus(themed, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "it's $mine.jsonl"
    rows = (
        {"text": f"{text.title()}!", "theme": theme, "year": 995 + row % 10, "key": f"id-{row}"}
        for row, (text, theme) in enumerate(zip(themed.texts, themed.themes, strict=True))
    )
    path.write_text("\n".join(map(json.dumps, rows)))
    return path


@pytest.fixture(scope="module")
def command(corpus):
    flags = ["--config=seanmf", f"--corpus={corpus}", f"--output={corpus.parent / 'out'}"]
    flags += ["--num_topics=4", "--label_column=theme", "--group_column=year", "--id_column=key"]
    module = ["-m", "experiments.run"]
    subprocess.run([sys.executable, *module, *flags], check=True, cwd=Path(__file__).parents[3])
    return ["python", *module, *flags]


def test_a_command_writes_a_report_that_works_on_a_phone(browser, corpus, command, themed):
    visit(browser, corpus.parent / "out" / "report.html", width=360)
    topics = json.loads((corpus.parent / "out" / "topics.json").read_text())
    assert set(texts_of(browser, ".overview td[dir]")) == set(map(", ".join, topics.values()))
    sizes = sorted((themed.themes.count(theme) for theme in themed.terms), reverse=True)
    assert texts_of(browser, ".size > :last-child") == list(map(str, sizes))
    quoted, caption = texts_of(browser, "figure:first-of-type > *")[:2]
    row = int(caption.split()[1])
    assert quoted == f"{themed.texts[row].title()}!" and f"id-{row} " in caption
    assert all(word.istitle() for word in texts_of(browser, "mark")) and texts_of(browser, "mark")
    assert texts_of(browser, "#groups th[scope=row]") == [str(year) for year in range(995, 1005)]
    assert sorted(map(int, texts_of(browser, "#labels .dark")), reverse=True) == sizes
    assert len(texts_of(browser, ".chart .js-line")) == 4 + 1
    assert shlex.split(texts_of(browser, "#command")[0]) == command


def test_the_map_can_be_zoomed_searched_and_hovered(browser, fitted, themed, tmp_path):
    from selenium.webdriver import ActionChains
    from selenium.webdriver.support.ui import WebDriverWait

    fitted.save_report(tmp_path / "r.html", themed.texts)
    visit(browser, tmp_path / "r.html")
    assert len(texts_of(browser, ".bands dd")) == 4 * len(fitted.names)
    chart, span = browser.find_element("id", "map"), "return byId('map').layout.xaxis.range"
    browser.execute_script("arguments[0].scrollIntoView({block: 'center'})", chart)
    whole = browser.execute_script(span)
    ActionChains(browser).drag_and_drop_by_offset(chart, 100, 100).perform()
    WebDriverWait(browser, 10).until(lambda b: np.ptp(b.execute_script(span)) < np.ptp(whole) / 2)
    ActionChains(browser).double_click(chart).perform()
    WebDriverWait(browser, 10).until(lambda b: b.execute_script(span) == whole)
    term = fitted.topics["cooking"][0]
    browser.find_element("id", "search").send_keys(term.upper())
    assert texts_of(browser, "#found") + texts_of(browser, "#map .annotation") == ["1 found", term]
    dot = browser.find_element("css selector", "#map .point[style*='opacity: 0.9']")
    ActionChains(browser).move_to_element(dot).perform()
    lines = WebDriverWait(browser, 10).until(lambda b: texts_of(b, "#map .hovertext .line"))
    assert lines[1] == "cooking" and lines[2].endswith(" uses")


def test_markup_stays_text_everywhere(browser, make_view, tmp_path):
    texts = [f"{MARKUP[row % 4]} word{row % 4} n{row} \x1b[2J\ud83d" for row in range(12)]
    terms = {name: [f"word{index}"] for index, name in enumerate(MARKUP)}
    view = make_view(terms, texts, np.tile(np.eye(4), (3, 1)))
    line = view.curves[0]._replace(x=MARKUP[2:])
    view.curves[0] = line._replace(series=dict.fromkeys(MARKUP, line.series["loss"]))
    column, settings = MARKUP * 3, dict(zip(MARKUP, MARKUP, strict=True))
    context = page.Context(MARKUP[0], column, column, MARKUP[1], column, {}, MARKUP, settings)
    (tmp_path / "r.html").write_bytes(page.render_report(view, context))
    visit(browser, tmp_path / "r.html")
    assert browser.title == f"Topics in {MARKUP[0]}"
    assert len(texts_of(browser, "script")) == 3 and not texts_of(browser, "img, .chart a")
    for place in (".card h3", "#groups th[scope=row]", "#labels th[scope=row]", ".legendtext"):
        assert texts_of(browser, place) == MARKUP
    assert set(MARKUP[3:]) <= set(texts_of(browser, "#map .annotation"))
    assert f"{MARKUP[1]} word1 n1 \ufffd[2J\ufffd" in texts_of(browser, "blockquote")
    added = "const s = document.createElement('script'); s.text = 'document.title = 1';"
    browser.execute_script(added + "document.body.append(s)")
    assert browser.title != "1" and "Content Security" in browser.get_log("browser")[0]["message"]


def test_hundreds_of_topics_with_bulky_text_stay_under_ten_megabytes(make_view):
    names = [f"{index}{'&' * 200}" for index in range(400)]
    texts = [f"t{row % 400} w{row} " + '"' * 400 for row in range(2000)]
    weights = np.tile(np.eye(400), (5, 1))
    view = make_view({name: [f"t{i}"] for i, name in enumerate(names)}, texts, weights)
    view.topics[:] = [
        t._replace(warnings=[TopicWarning("odd", *texts[:2])] * 2) for t in view.topics
    ]
    html = page.render_report(view, page.Context(labels=texts, groups=texts, ids=texts))
    assert len(html) < 10**7 and html.count(b"<tr style=") == 400
    assert 50 < html.count(b'<details class="card"') < 300


def test_new_documents_are_quoted_by_their_own_rows(fitted, themed):
    texts, _ = themed.more(200, seed=5)
    html = page.render_report(fitted.view_of(fitted.predict(texts), texts), page.Context()).decode()
    quoted = re.findall(r"<blockquote[^>]*>(.*?)</blockquote>\s*<figcaption>Row (\d+)", html)
    assert len(quoted) == 15 and "of the 200 documents" in html
    assert all(re.sub("<.*?>", "", text) == texts[int(row)] for text, row in quoted)


@pytest.mark.parametrize("texts", [[""], ["unheard of"], ["garlic oven", None]])
def test_a_report_of_next_to_nothing_says_so(fitted, texts):
    context = page.Context(labels=texts, groups=texts)
    html = page.render_report(fitted.view_of(fitted.predict(texts), texts), context)
    assert b"No document is about it" in html


def test_a_failing_report_costs_nothing_else(corpus, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(page, "term_map", lambda view: 1 / 0)
    run.main(["--config=seanmf", f"--corpus={corpus}", f"--output={tmp_path}", "--num_topics=4"])
    assert "there is no report.html (ZeroDivisionError" in capsys.readouterr().err
    written = {path.name for path in tmp_path.glob("[!.]*")}
    tables = {"documents.csv", "words.csv", "counts.csv", "to_check.csv"}
    assert written == {"topics.json", "metrics.json", "model", "corpus", *tables}
