"""Find a table's header among its first rows, under any titles and notes."""

from collections.abc import Sequence

from topic_core.reading.csv_parser import csv

Row = list[str]

HEADER_SEARCH_ROWS = 50
_DELIMITERS = ",\t;|"


def column_key(name: str) -> str:
    """Column names match whatever their case and surrounding space."""
    return " ".join(name[:1000].split()).casefold()


def find_header(top: list[str], text_column: str, usual_delimiter: str) -> tuple[Row, str, int]:
    """Return the header, its delimiter and its last line.

    That is the earliest row that names the column, or else the one above rows of even width.
    """
    choices = []
    for delimiter in dict.fromkeys(usual_delimiter + _DELIMITERS):
        short = (line[: 2**17].replace("\r", " ") + "\n" for line in top)
        reader = csv.reader(short, delimiter=delimiter, skipinitialspace=True)
        rows, ends = zip(*((row, reader.line_num) for row in reader), strict=True)
        named = naming_row(rows, text_column)
        at = fullest_row(rows) if named is None else named
        width = len(rows[at])
        even = sum(len(row) == width > 1 for row in rows[at:])
        rank = (
            (2, -even * (even > len(rows) / 2)) if named is None else (width == 1, ends[at], -width)
        )
        choices.append((rank, (rows[at] or [""], delimiter, ends[at])))
    return min(choices, key=lambda choice: choice[0])[1]


def naming_row(rows: Sequence[Row], column: str) -> int | None:
    """Return the row that names a column, unless rows of the table itself lie above it.

    A cell of data may read "text" too. So the row counts as a header only if it has more filled
    cells than every row above, or if just a short title is above it and no later row has the name.
    """
    top = rows[:HEADER_SEARCH_ROWS]
    naming = [at for at, row in enumerate(top) if column_key(column) in map(column_key, row)]
    if not naming:
        return None
    at = naming[0]
    if len(naming) > 1 and filled(top[at]) == 1 and naming[1] <= at + 2:
        below = [row for row in top[naming[1] :] if row]
        if filled(below[0]) > 1 and min(map(len, below)) > 1 and len(below) > 1:
            at = naming[1]  # the first was a title of the same name
    for later in naming[1:]:
        if filled(top[at]) > 1 and _heads_a_wider_table(top, later):
            return later  # the first was a note, such as "Filter, Text"
    *above, here = (filled(row) for row in top[: at + 1])
    short_title = len(naming) == 1 and (at <= 1 or (at <= 10 and not above[-1]))
    return at if max(above, default=0) < here or short_title else None


def _heads_a_wider_table(rows: Sequence[Row], at: int) -> bool:
    """Tell whether a row of names, and most rows below it, reach further than any row above."""
    reach = max(place + 1 for row in rows[:at] for place, cell in enumerate(row) if cell.strip())
    wider = [filled(row[reach:]) > 0 for row in rows[at:] if filled(row)]
    is_names = all(any(map(str.isalpha, cell)) for cell in rows[at] if cell.strip())
    return is_names and wider[0] and 2 * sum(wider[1:]) >= len(wider)


def filled(row: Row) -> int:
    return sum(bool(cell.strip()) for cell in row)


def fullest_row(rows: Sequence[Row]) -> int:
    """Return the first row with two cells filled (a title has one), or else the first with any."""
    counts = [filled(row) for row in rows[:HEADER_SEARCH_ROWS]]
    least = 2 if sum(count > 1 for count in counts) > sum(count == 1 for count in counts) else 1
    return next((at for at, count in enumerate(counts) if count >= least), 0)
