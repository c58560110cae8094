"""The content that the template lays out. All text is plain, and the template escapes it."""

import base64
from collections.abc import Callable, Sequence
from typing import NamedTuple

from matplotlib.figure import Figure

from lasso_cli.reporting.plots.canvas import create_figure
from lasso_cli.reporting.ratio_tables import TextTable

FIGURE_WIDTH = 9  # inches; a wider figure's text is too small on paper


class Heading(NamedTuple):
    heading: str


class Image(NamedTuple):
    png_base64: str
    description: str


class BulletList(NamedTuple):
    bullets: Sequence[str]


class KeyFigures(NamedTuple):
    values_by_label: dict[str, str]


class Definitions(NamedTuple):
    definitions: Sequence[tuple[str, str]]


type Block = str | Heading | Image | BulletList | KeyFigures | Definitions | TextTable


class Section(NamedTuple):
    title: str
    blocks: Sequence[Block]  # a section without any is omitted


def render_image(draw: Callable[[Figure], None], description: str, height: float = 0) -> Image:
    """`height` is in inches. Without it, the figure keeps the size that `draw` sets."""
    with create_figure(".png") as (figure, render_figure):
        draw(figure)
        if height:
            figure.set_size_inches(FIGURE_WIDTH, height)
        return Image(base64.b64encode(render_figure()).decode(), description)
