"""What every page shares: its templates, how numbers read, and figures as inline SVG.

A template extends `frame.html`, and fills the blocks `title` and `content`. The classes on offer
are `verdict` with `pass`, `fail` or `inconclusive`; `figures`, a grid; `scroll`, around a table;
and `note`. The filters `number`, `percent` and `interval` show None as a dash. A page with a look
of its own replaces the block `style`.
"""

import io
import itertools
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

if TYPE_CHECKING:
    from matplotlib.figure import Figure

# Okabe and Ito's colours, which stay apart for colour-blind readers.
BLUE, ORANGE, GREEN, PINK, GREY = "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#8a8f98"
GOLD, SKY, INK = "#e69f00", "#56b4e9", "#1c2128"
PALETTE = (BLUE, ORANGE, GREEN, PINK, GREY)
MISSING = "\N{EN DASH}"
FIGURE_INCHES = (4.2, 2.8)
"""Narrow enough to read on a phone; wider screens put figures side by side."""

_STYLE: dict[Any, Any] = {
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.edgecolor": GREY,
    "figure.constrained_layout.use": True,
    "font.size": 9.5,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "luteal",
    "svg.image_inline": True,
    "text.parse_math": False,  # a "$" in a category's name is a dollar sign
    "text.usetex": False,
}


def render(template: str, **context: Any) -> str:
    """A whole page. Everything in `context` is escaped, except `Markup`."""
    return _number_figures(_environment().get_template(template).render(context))


@contextmanager
def drawing(inches: tuple[float, float] = FIGURE_INCHES) -> Iterator["Figure"]:
    """A blank figure in the pages' style. Call `inline_svg` before the block ends."""
    # Late: the personal page draws without Matplotlib, and cannot wait for it.
    from matplotlib import rc_context
    from matplotlib.figure import Figure
    from matplotlib.rcsetup import cycler

    with rc_context(_STYLE | {"axes.prop_cycle": cycler(color=PALETTE)}), warnings.catch_warnings():
        # The browser draws the text, with its own fonts.
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield Figure(figsize=inches)


def inline_svg(figure: "Figure", description: str) -> Markup:
    """The figure as an element that scales with the page; screen readers say `description`."""
    buffer = io.StringIO()
    blank = dict.fromkeys(["Creator", "Date", "Format", "Type"])
    figure.savefig(buffer, format="svg", metadata=blank, transparent=True)
    opening = re.search(r'<svg [^>]*viewBox="([^"]*)"[^>]*>', buffer.getvalue())
    assert opening is not None
    # Matplotlib's style sheet would apply to the whole page; the frame has the same rule.
    body = re.sub(r"<style.*?</style>", "", buffer.getvalue()[opening.end() :], flags=re.DOTALL)
    body = re.sub(r"font-family: [^;\"]*", "font-family: inherit", body)
    tag = Markup('<svg viewBox="{}" role="img" aria-label="{}">').format(opening[1], description)
    return tag + Markup(body)


def number(value: float | None, digits: int = 2) -> str:
    return MISSING if value is None else f"{value:z,.{digits}f}"


def percent(share: float | None, digits: int = 1) -> str:
    return MISSING if share is None else f"{share:z.{digits}%}"


def interval(figure: Mapping[str, Any], digits: int = 2) -> str:
    """`value (low to high)`."""
    value, low, high = (number(figure[name], digits) for name in ("value", "low", "high"))
    return value if MISSING in (value, low, high) else f"{value} ({low} to {high})"


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("luteal.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number=number, percent=percent, interval=interval)
    return environment


def _number_figures(page: str) -> str:
    """Give each figure ids of its own: Matplotlib starts afresh in every one."""
    count = itertools.count()

    def numbered(svg: re.Match[str]) -> str:
        prefix = rf"\g<0>f{next(count)}-"
        return re.sub(
            r"<[^>]*>", lambda tag: re.sub(r' id="|href="#|"url\(#', prefix, tag[0]), svg[0]
        )

    return re.sub(r"<svg .*?</svg>", numbered, page, flags=re.DOTALL)
