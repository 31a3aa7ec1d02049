"""Turn markdown, formulas, code and outputs into HTML that runs nothing and fetches nothing."""

import base64
import html
import re
from functools import lru_cache
from typing import Any

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

MATHML = """math mrow mi mn mo ms mtext mspace mfrac msqrt mroot mstyle mpadded mphantom menclose msub msup msubsup
    munder mover munderover mtable mtr mtd""".split()
MATH_ATTRIBUTES = """display displaystyle mathvariant stretchy fence form accent width linethickness columnalign
    minsize maxsize movablelimits lspace rspace""".split()
IMAGE = re.compile(r"data:image/(png|jpeg|gif|webp|svg\+xml);base64,[A-Za-z0-9+/=\s]*")
LONGEST_MARKUP = 50_000
FORMATTER = HtmlFormatter(nowrap=True, style="friendly")
LEXER = PythonLexer()


def _attribute(tag: str, name: str, value: str) -> str | None:
    if name == "src":
        return value if IMAGE.fullmatch(value) else None
    if name == "href":
        return value if re.match(r"https?://", value) else None
    if name == "style":
        return value if re.fullmatch(r"text-align:\s*\w+;?", value) else None
    return value


CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS | set(MATHML),
    attributes={tag: set(MATH_ATTRIBUTES) for tag in MATHML}
    | {"a": {"href"}, "img": {"src", "alt"}, "td": {"style", "colspan"}, "th": {"style", "colspan"}},
    url_schemes={"http", "https", "data"},
    attribute_filter=_attribute,
)


def _math(latex: str, options: dict[str, Any]) -> str:
    try:
        return str(convert(latex, display="block" if options["display_mode"] else "inline"))
    except Exception:  # anything that does not parse is shown as it was typed
        return f"<code>{html.escape(latex)}</code>"


def _parser(allow_html: bool) -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": allow_html}).enable("table")
    parser.use(dollarmath_plugin, renderer=_math, double_inline=True, allow_labels=False)
    parser.render("*x*")  # it compiles its rules on first use, which two threads must not do together
    return parser


PARSERS = {False: _parser(False), True: _parser(True)}


@lru_cache(maxsize=1024)
def markdown(text: str, allow_html: bool = False) -> str:
    """Without `allow_html`, tags are shown as text, so that nothing a student typed goes missing."""
    if len(re.sub(IMAGE, "", text)) > LONGEST_MARKUP:
        return f"<pre>{html.escape(text)}</pre>"
    return CLEANER.clean(PARSERS[allow_html].render(text))


@lru_cache(maxsize=1024)
def formula(latex: str) -> str:
    return CLEANER.clean(_math(latex, {"display_mode": False}))


@lru_cache(maxsize=1024)
def code(source: str) -> str:
    return str(highlight(source, LEXER, FORMATTER)) if len(source) < LONGEST_MARKUP else html.escape(source)


def output(item: dict[str, Any]) -> str:
    """One output of a cell. It comes from the student's process, so no part of it is trusted."""
    data = item.get("data", {})
    if "image/svg+xml" in data:  # inside an <img>, an SVG's scripts do not run
        data = data | {"image/svg+xml": base64.b64encode(str(data["image/svg+xml"]).encode()).decode()}
    for mime in ("image/png", "image/jpeg", "image/svg+xml"):
        if mime in data and IMAGE.fullmatch(source := f"data:{mime};base64,{data[mime]}"):
            return f'<img src="{"".join(source.split())}" alt="A figure drawn by this cell">'
    if "text/html" in data:
        return CLEANER.clean(str(data["text/html"]))
    for mime in ("text/markdown", "text/latex"):
        if mime in data:
            return markdown(str(data[mime]))
    text = str(item.get("text") or item.get("error") or data.get("text/plain", ""))[: LONGEST_MARKUP * 20]
    text = re.sub(r"\x1b\[[0-9;]*m", "", text).encode(errors="replace").decode()
    return f'<pre class="{"error" if "error" in item else "printed"}">{html.escape(text)}</pre>'
