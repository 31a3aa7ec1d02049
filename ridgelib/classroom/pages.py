"""The templates of the feedback pages and the report. They escape every value unless told otherwise."""

import jinja2
from markupsafe import Markup

from ..answers.verdicts import STATES, prose
from . import inert
from .folder import TEMPLATES


def number(value: float | None) -> str:
    return "" if value is None else f"{round(value, 4):g}"


PAGES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(TEMPLATES),
    autoescape=True,
    auto_reload=False,
    trim_blocks=True,
    lstrip_blocks=True,
    undefined=jinja2.StrictUndefined,
)
PAGES.filters |= {
    "number": number,
    "prose": lambda text: Markup(prose(text)),
    "markdown": lambda text: Markup(inert.markdown(text)),
    "code": lambda text: Markup(inert.code(text)),
    "formula": lambda latex: Markup(inert.formula(latex)),
}
PAGES.globals |= {
    "STATES": STATES,
    "code_style": Markup("\n".join(inert.FORMATTER.get_token_style_defs(".code"))),
}
