"""Lay the findings out as one HTML file that needs nothing else."""

import base64
import dataclasses
import functools
import hashlib
import importlib.util
import json
import shlex
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import jinja2

from topic_core.columns import cell_at, check_column
from topic_core.errors import InputError
from topic_core.findings.examples import Quotation, marking_terms
from topic_core.findings.sizes import count_notes
from topic_core.findings.topics import Finding, Findings
from topic_core.findings.view import View
from topic_core.findings.wording import clip, percent, printable
from topic_core.report.chart_data import Lines, colour, curve_lines
from topic_core.report.cross_tables import confusion, shares_by_group
from topic_core.report.highlight import Piece, excerpt
from topic_core.report.term_map import term_map

_TEMPLATES = Path(__file__).with_name("templates")
_MOST_BYTES = 9_500_000
_MOST_CARDS = 300
_SCANNED_CHARACTERS = 1_500_000  # over all examples


@dataclasses.dataclass(frozen=True)
class Context:
    """What the page shows beside the result. A column has a value for each document."""

    title: str = ""
    labels: Sequence[Any] | None = None
    groups: Sequence[Any] | None = None
    group_name: str = "group"
    ids: Sequence[Any] | None = None
    scores: Mapping[str, Any] = dataclasses.field(default_factory=dict)
    command: Sequence[str] = ()  # its words
    settings: Mapping[str, Any] = dataclasses.field(default_factory=dict)


def render_report(view: View, context: Context) -> bytes:
    for name in ("labels", "groups", "ids"):
        check_column(name, getattr(context, name), len(view.documents))
    findings, scatter = Findings(view), term_map(view)
    groups = None
    if context.groups is not None:
        groups = shares_by_group(findings, context.groups, context.group_name)
    charts = {
        "map": {
            "terms": [point._replace(text=clip(point.text)) for point in scatter.terms],
            "stars": [point._replace(text=clip(point.text, 32)) for point in scatter.stars],
            "topics": [[clip(t.title), colour(i)] for i, t in enumerate(view.topics)],
        },
        "curves": [_plain(curve_lines(curve)) for curve in view.curves],
        "groups": _plain(groups.lines) if groups and groups.lines else None,
    }
    # With "<" escaped, no text can end the element that holds it.
    data = json.dumps(charts, ensure_ascii=False, separators=(",", ":")).replace("<", "\\u003c")
    scripts = [_plotly(), (_TEMPLATES / "report.js").read_bytes()]
    tail = b"".join(b"<script>%s</script>\n" % script for script in scripts) + b"</body></html>\n"
    values = {
        "context": context,
        "groups": groups,
        "confusion": None if context.labels is None else confusion(findings, context.labels),
        "data": data,
        "style": (_TEMPLATES / "report.css").read_text(encoding="utf-8"),
        "hashes": [base64.b64encode(hashlib.sha256(s).digest()).decode() for s in scripts],
        "id_of": lambda row: clip(str(cell_at(context.ids, row))),
    }
    cards = min(len(view.topics), _MOST_CARDS)
    rows = len(view.topics)
    while True:
        pieces = functools.partial(_pieces, view, _SCANNED_CHARACTERS // (5 * max(cards, 15)))
        body = _render("report.html", findings, cards=cards, rows=rows, pieces=pieces, **values)
        page = body.encode() + tail
        if len(page) <= _MOST_BYTES or not cards:
            return page
        cards, rows = cards // 2, rows if cards > 50 else max(rows // 2, cards)


def render_overview(view: View) -> str:
    """Return the table of topics for a notebook. It has no scripts."""
    return _render("notebook.html", Findings(view), rows=50)


def _render(name: str, findings: Findings, **values: Any) -> str:
    text = _environment().get_template(name).render(view=findings.view, findings=findings, **values)
    return printable(text)


@functools.cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # each template is rendered once, so compiling is most of its cost
    )
    environment.filters.update(clip=clip, colour=colour, percent=percent, quote=shlex.quote)
    environment.filters.update(number="{:,.0f}".format, counted=_counted)
    environment.filters.update(count_notes=count_notes)
    return environment


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def _pieces(
    view: View, scan: int, finding: Finding, example: Quotation, rival: bool
) -> list[Piece]:
    kinds = {}
    if rival and example.rival >= 0:
        terms = [*marking_terms(view.topics[example.rival]), *example.rival_terms]
        kinds = dict.fromkeys(terms, "rival")
    kinds |= dict.fromkeys([*marking_terms(finding.topic), *example.terms], "own")
    return excerpt(view.text(example.row), kinds, 330, scan, view.vocabulary.settings.lowercase)


def _plain(lines: Lines) -> dict[str, Any]:
    return lines._asdict() | {"series": [series._asdict() for series in lines.series]}


def _plotly() -> bytes:
    """Read plotly.js from its Python package, which is too slow to import."""
    package = importlib.util.find_spec("plotly")
    if package is None or package.origin is None:
        raise InputError("The report needs plotly for its charts: pip install plotly")
    return (Path(package.origin).parent / "package_data" / "plotly.min.js").read_bytes()
