"""Figure creation, the plot style, and the formatting of labels and ticks."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager

import matplotlib
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, Locator, LogLocator, MaxNLocator, NullFormatter

from lasso_cli.reporting.formatting import escape_control_characters

BLUE = "#1f6fb2"
RED = "#c0392b"
GREY = "#b8bcc2"
RC_PARAMS = {
    "text.parse_math": False,  # a column named $x$ is not a formula
    "text.usetex": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titleweight": "bold",
    "axes.titlesize": 10,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "lasso",  # makes element ids deterministic
}
# Metadata without timestamps, which makes the files reproducible
METADATA_BY_FORMAT = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}
# (ratio of the axis limits that must be exceeded, tick positions within a decade)
LOG_TICK_POSITIONS = (
    (300, (1,)),
    (20, (1, 3)),
    (8, (1, 2, 5)),
    (3, (1, 1.5, 2, 3, 4, 5, 7)),
)
# (minimum magnitude, divisor, suffix)
TICK_ABBREVIATIONS = ((1e9, 1e9, "B"), (1e6, 1e6, "M"), (1e4, 1e3, "k"))
MAX_ABBREVIATED_MAGNITUDE = 1e12


@contextmanager
def create_figure(suffix: str) -> Iterator[tuple[Figure, Callable[[], bytes]]]:
    """Yield a figure, and a function that renders it in the file format of `suffix`."""
    file_format = suffix.lower().lstrip(".")

    def render_figure() -> bytes:
        stream = io.BytesIO()
        metadata = METADATA_BY_FORMAT[file_format]
        figure.savefig(stream, format=file_format, dpi=120, metadata=metadata)
        return stream.getvalue()

    with matplotlib.rc_context(RC_PARAMS), warnings.catch_warnings():  # type: ignore[arg-type]
        warnings.simplefilter("ignore", UserWarning)  # glyphs that are missing from the font
        figure = Figure(layout="constrained")
        yield figure, render_figure


def truncate_label(text: str, max_length: int = 28) -> str:
    """Truncate `text` at the end, because eliding the middle could remove a negation."""
    text = escape_control_characters(text)
    is_path = "/" in text and " " not in text
    if is_path and len(text) > max_length:
        text = "…/" + text.rpartition("/")[2]  # the last segment is the most specific
    if len(text) > max_length:
        text = text[: max_length - 1] + "…"
    return text


def format_tick(value: float, _position: object = None) -> str:
    """Abbreviate a large `value`: 1,500,000 becomes 1.5M."""
    for min_magnitude, divisor, suffix in TICK_ABBREVIATIONS:
        if min_magnitude <= abs(value) < MAX_ABBREVIATED_MAGNITUDE:
            return f"{value / divisor:.4g}{suffix}"
    return f"{value:.6g}"


def set_plain_ticks(axis: Axis, log: bool = False) -> None:
    """Label ticks with `format_tick`. Call this after drawing, since it reads the axis limits."""
    if log:
        axis.axes.set(**{f"{axis.axis_name}scale": "log"})  # type: ignore[attr-defined]
        lower_limit, upper_limit = sorted(axis.get_view_interval())
        axis.set_major_locator(_choose_log_locator(lower_limit, upper_limit))
        axis.set_minor_formatter(NullFormatter())
    axis.set_major_formatter(FuncFormatter(format_tick))


def _choose_log_locator(lower_limit: float, upper_limit: float) -> Locator:
    for min_ratio, positions in LOG_TICK_POSITIONS:
        if upper_limit > min_ratio * lower_limit:
            return LogLocator(subs=positions)
    return MaxNLocator(5)
