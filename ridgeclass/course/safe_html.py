"""Turn markdown, formulas, code and outputs into HTML that runs nothing and fetches nothing."""

import base64
import html
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any
from urllib.parse import quote

import nh3
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from pygments import highlight
from pygments.formatters import HtmlFormatter
from pygments.lexers import PythonLexer

MATHML = """math mrow mi mn mo ms mtext mspace mfrac msqrt mroot mstyle mpadded mphantom menclose msub msup msubsup
    munder mover munderover mtable mtr mtd""".split()
MATH_ATTRIBUTES = """style display displaystyle mathvariant stretchy fence form accent width linethickness columnalign
    minsize maxsize movablelimits lspace rspace""".split()
IMAGE = re.compile(r"data:image/(png|jpe?g|gif|webp|svg\+xml);base64,[A-Za-z0-9+/=\s]*")
MATH = re.compile(
    r"""(?P<code>(?P<ticks>`+)[^`].*?(?P=ticks)|\\\$)
    |\$\$(?P<display>.+?)\$\$
    |(?P<environment>\\begin\{(?P<name>[a-zA-Z]+\*?)\}.*?\\end\{(?P=name)\})
    |\$(?P<inline>(?:[^$\n]|\n(?!\n))+)\$
    |\\{1,2}\[(?P<brackets>.+?)\\{1,2}\]
    |\\{1,2}\((?P<parentheses>.+?)\\{1,2}\)""",
    re.S | re.X,
)
FORMATTING = "b|i|u|em|strong|sub|sup|br|p|center|code|ul|ol|li|table|tr|td|th|font|span"
LONGEST_MARKUP = 50_000
FORMATTER = HtmlFormatter(nowrap=True, style="friendly")
LEXER = PythonLexer()


def _attribute(tag: str, name: str, value: str) -> str | None:
    if name == "src":
        return value if IMAGE.fullmatch(value) or value.startswith("attachment:") else None
    if name == "href":
        return value if re.match(r"https?://", value) else None
    if name == "style":
        return value if re.fullmatch(r"text-align:\s*[\w-]+;?", value) else None
    return value


CLEANER = nh3.Cleaner(
    tags=nh3.ALLOWED_TAGS | set(MATHML),
    attributes={tag: set(MATH_ATTRIBUTES) for tag in MATHML}
    | {"a": {"href"}, "img": {"src", "alt"}, "td": {"style", "colspan"}, "th": {"style", "colspan"}},
    url_schemes={"http", "https", "data", "attachment"},
    attribute_filter=_attribute,
)


def _math(latex: str, display: bool) -> str:
    # latex2mathml knows one aligned environment and no centred one, and shows what it does not know as letters.
    plain = re.sub(r"\\(begin|end)\{equation\*?\}|\\(nonumber|notag)\b|\\(label|tag)\{[^{}]*\}", "", latex)
    plain = re.sub(r"\{(align|aligned|eqnarray|split)\*?\}", "{align*}", plain)
    plain = re.sub(r"\{(gather|gathered|multline)\*?\}", "{matrix}", plain)
    if "\\\\" in plain and "\\begin" not in plain:  # lines with no environment around them
        plain = rf"\begin{{matrix}}{plain}\end{{matrix}}"
    try:
        typeset = convert(plain, display="block" if display else "inline")
        # Browsers align a column by its style, not by MathML's own attribute.
        return re.sub(r'<mtd columnalign="(left|right)"', r'<mtd style="text-align:-webkit-\1"', typeset)
    except Exception:  # anything that does not parse is shown as it was typed
        return f"<code>{html.escape(latex)}</code>"


def _picture(source: str) -> str:
    if source.startswith("attachment:"):
        return f'<img src="{html.escape(source)}" alt="A picture in this answer">'
    return f'<a href="{html.escape(source)}">[A picture that is not in the notebook: {html.escape(source[:200])}]</a>'


def _students_tag(self: Any, tokens: Any, i: int, *_: Any) -> str:
    """Formatting tags work as in Jupyter. Any other is shown as text, so that nothing typed goes missing."""
    tag = str(tokens[i].content)
    if picture := re.match(r"""(?is)<img\b.*?\bsrc\s*=\s*["']?([^"'\s>]+)""", tag):
        return _picture(picture[1])
    # "a<b and c>d" is arithmetic, not a tag with two attributes.
    return tag if re.match(rf"(?i)</?({FORMATTING})\s*(/?>|\s\w+=)", tag) else html.escape(tag)


def _parser(allow_html: bool) -> MarkdownIt:
    return MarkdownIt("commonmark", {"html": allow_html}).enable(["table", "strikethrough"])


PARSERS = {False: _parser(False), True: _parser(True)}
STUDENTS_PARSER = _parser(True).disable("html_block")
STUDENTS_PARSER.add_render_rule("html_inline", _students_tag)
STUDENTS_PARSER.add_render_rule("image", lambda self, tokens, i, *_: _picture(tokens[i].attrs["src"]))
for parser in (*PARSERS.values(), STUDENTS_PARSER):
    parser.render("*x*")  # it compiles its rules on first use, which two threads must not do together


def _render(text: str, parser: MarkdownIt) -> str:
    """As in Jupyter, formulas are lifted out before markdown can take their stars and backslashes."""
    if len(text) > LONGEST_MARKUP:
        return f"<pre>{html.escape(text)}</pre>"
    formulas: list[str] = []

    def lift(match: re.Match[str]) -> str:
        if match["code"]:
            return match[0]
        latex = match["display"] or match["brackets"] or match["environment"]
        formulas.append(
            _math(re.sub(r"(?m)^ *> ", "", latex or match["inline"] or match["parentheses"]), bool(latex))
        )
        return f"\ue000{len(formulas) - 1}\ue000"

    page = parser.render(MATH.sub(lift, text.replace("\ue000", "")))
    return CLEANER.clean(
        re.sub(
            "\ue000([0-9]+)\ue000", lambda m: formulas[int(m[1])] if int(m[1]) < len(formulas) else "", page
        )
    )


@lru_cache(maxsize=1024)
def markdown(text: str, allow_html: bool = False) -> str:
    """The lesson's text, or a marker's comment. Without `allow_html`, tags are shown as text."""
    return _render(text, PARSERS[allow_html])


def with_pictures(text: str, pictures: Mapping[str, str], by_student: bool) -> str:
    """A cell's text. Each picture is shown once: where the text puts it, or else at the end."""
    if not (pictures or by_student):
        return markdown(text, True)
    numbers = {spelling: i for i, name in enumerate(pictures) for spelling in (name, quote(name))}
    names = "|".join(map(re.escape, sorted(numbers, key=len, reverse=True)))
    if pictures:
        text = re.sub(f"attachment:({names})", lambda match: f"attachment:{numbers[match[1]]}", text)
    page = _render(text, STUDENTS_PARSER if by_student else PARSERS[True])
    for i, address in enumerate(pictures.values()):
        if IMAGE.fullmatch(address):
            page += "" if f'src="attachment:{i}"' in page else f"<p>{_picture(f'attachment:{i}')}</p>"
            page = page.replace(f'src="attachment:{i}"', f'style="max-width:100%" src="{address}"', 1)
    return re.sub(r'<img src="attachment:[^>]*>', "[A picture that was not saved in the notebook]", page)


def anchor(heading: str) -> str:
    return "section-" + "-".join(re.findall(r"\w+", heading.lower()))


@lru_cache(maxsize=1024)
def with_anchors(page: str) -> str:
    """The lesson's own text, with an id on each heading for feedback to link to."""

    def label(heading: re.Match[str]) -> str:
        words = html.unescape(re.sub(r"<[^>]*>", "", heading[2]))
        return f'<{heading[1]} id="{anchor(words)}">{heading[2]}</{heading[1]}>'

    return re.sub(r"<(h[1-4])>(.*?)</\1>", label, page)


@lru_cache(maxsize=1024)
def formula(latex: str) -> str:
    return CLEANER.clean(_math(latex, False))


@lru_cache(maxsize=1024)
def code(source: str) -> str:
    return str(highlight(source, LEXER, FORMATTER)) if len(source) < LONGEST_MARKUP else html.escape(source)


def sealed_cell(body: str, metadata: dict[str, Any]) -> dict[str, Any]:
    """A markdown cell of one unbroken HTML block, which no renderer reads again as markdown or formulas."""
    sealed = re.sub(r"[\r\n$\\`\x0b\x0c\x1c-\x1e\x85\u2028\u2029]", lambda match: f"&#{ord(match[0])};", body)
    return {
        "cell_type": "markdown",
        "source": f'<div class="tex2jax_ignore mathjax_ignore">{sealed}</div>',
        "metadata": metadata,
    }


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
