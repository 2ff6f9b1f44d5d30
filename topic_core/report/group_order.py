"""Put groups that are numbers or dates in order, in few enough bins to read."""

import itertools

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

_BINS = 40
_NUMBER = r"^-?\d{1,15}(\.\d+)?$"
_DATE = r"^\d{4}-(0[1-9]|1[0-2])($|-[0-3]\d)"
_WRITTEN_DATE = (
    r"^(?P<day>\d{4}[./]\d\d?[./]\d\d?|\d\d?[-./ ]\w{1,9}[-./ ]\d{4}|[A-Za-z]{3,9} \d\d?, \d{4})"
    r"(?:$|[ ,T])"
)
_DATE_FORMS = (
    *("%Y/%m/%d", "%Y.%m.%d", "%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y", "%d-%m-%Y", "%m-%d-%Y"),
    *("%d %b %Y", "%d-%b-%Y", "%b %d, %Y"),
)
_LEAST_ORDERED = 0.9  # of the documents that have a value


def ordered_bins(distinct: pa.Array, sizes: np.ndarray) -> tuple[np.ndarray, list[str]] | None:
    """Return each value's bin or -1, and the bins' names; `None` if the values have no order.

    `sizes` holds the number of documents with each value.
    """
    distinct = _with_iso_dates(distinct)
    filled = sizes[pc.not_equal(distinct, "").to_numpy(zero_copy_only=False)].sum()
    for pattern, make_bins in ((_NUMBER, _number_bins), (_DATE, _date_bins)):
        fits = pc.match_substring_regex(distinct, pattern).to_numpy(zero_copy_only=False)
        fits = fits & (sizes > 0)
        if filled and sizes[fits].sum() >= _LEAST_ORDERED * filled:
            bins = np.full(len(distinct), -1)
            bins[fits], names = make_bins(distinct.filter(fits))
            return bins, names
    return None


def _with_iso_dates(values: pa.Array) -> pa.Array:
    """Rewrite dates in the form that fits most, or as their years if day and month could swap."""
    days = pc.extract_regex(values, _WRITTEN_DATE).flatten()[0]
    if days.null_count == len(days):
        return values
    read = [pc.strptime(days, form, "s", error_is_null=True) for form in _DATE_FORMS]
    fewest = min(dates.null_count for dates in read)
    best, *others = (dates for dates in read if dates.null_count == fewest)
    form = "%Y-%m-%d" if all(map(best.equals, others)) else "%Y"
    written = pc.strftime(best, form).cast(values.type)
    has_order = form != "%Y" or pc.count_distinct(written).as_py() > 1
    return pc.coalesce(written, values) if has_order else values


def _number_bins(values: pa.Array) -> tuple[np.ndarray, list[str]]:
    numbers = values.cast(pa.float64()).to_numpy()
    distinct = np.unique(numbers)
    if len(distinct) <= _BINS:
        return np.searchsorted(distinct, numbers), [f"{number:.15g}" for number in distinct]
    whole = bool((distinct % 1 == 0).all())
    # A stray value, such as the year 9999, gets its own bin and does not widen the others.
    span = np.ptp(np.quantile(distinct, [0.05, 0.95]))
    powers = itertools.count(max(int(np.floor(np.log10(span / _BINS))), 0 if whole else -15))
    for width in (digit * 10.0**power for power in powers for digit in (1, 2, 5)):
        steps = np.unique(np.floor(distinct / width + 1e-9))
        if len(steps) <= _BINS:
            break
    dash = "\u2013" if distinct[0] >= 0 else " to "
    names = [f"{s * width:.12g}{dash}{(s + 1) * width - whole:.12g}" for s in steps.tolist()]
    return np.searchsorted(steps, np.floor(numbers / width + 1e-9)), names


def _date_bins(values: pa.Array) -> tuple[np.ndarray, list[str]]:
    """Bin ISO dates by day, month or year: the finest that gives few enough."""
    for length in (10, 7):
        periods = pc.utf8_slice_codeunits(values, 0, length)
        distinct = pc.unique(periods).sort()
        if len(distinct) <= 1.5 * _BINS:
            return pc.index_in(periods, distinct).to_numpy(), distinct.to_pylist()
    return _number_bins(pc.utf8_slice_codeunits(values, 0, 4))
