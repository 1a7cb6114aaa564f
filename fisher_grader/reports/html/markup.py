"""Anyone's Markdown and mathematics as HTML that runs nothing, loads nothing and links nowhere."""

import re
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from markupsafe import Markup, escape

from fisher_grader.derivations.reading.tex import LONGEST_FORMULA, macros_in
from fisher_grader.notebook import COMMENT
from fisher_grader.reports.html.tex import typeset

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

# Ten pages of mathematics. Anything longer is shown as it was typed.
_LONGEST_TEXT = 30_000

# Formulas and pictures are lifted out before the Markdown is read, as Jupyter does, so that `_` and `\\`
# keep their meaning. A private-use character holds each one's place.
_PLACE = "\ue000"
_PICTURE = re.compile(
    r"""
      !\[(?P<label>[^\[\]\n]{0,200})\]\(<?(?P<link>[^()<>"\n]*)>?(?:"[^"\n]*"\s*)?\)
    | <img\s[^<>]{0,200}?src=["'](?P<source>[^"'<>]*)["'][^<>]{0,200}>
    | ^\[[^\[\]\n]{1,200}\]:\ *<?(?P<reference>(?:data|attachment):[^\s<>]*)>?
    """,
    re.VERBOSE | re.MULTILINE,
)
_BITMAP = re.compile(r"data:image/(?:png|jpe?g|gif|webp);base64,")
_BODY = rf"[^{_PLACE}]{{1,{LONGEST_FORMULA}}}?"
# Inline mathematics ends at a dollar sign, but for those in `\text{}`, and never passes a blank line.
_INLINE_PIECE = r"\\text\{[^{}\ue000]*\} | \\[^\ue000] | [^$\\\n\ue000] | \n(?![ \t]*\n)"
_SPANS = re.compile(
    rf"""
      (?P<picture>{_PLACE})
    | (?P<comment>{COMMENT.pattern})
    | (?P<kept>```[^{_PLACE}]*?(?:```|\Z) | `[^`\n{_PLACE}]+` | \\\$)
    | \$\$(?P<dollars>{_BODY})\$\$
    | \\\\?\[(?P<brackets>{_BODY})\\\\?\]
    | (?P<environment>\\begin\{{(?P<name>[a-z]+\*?)\}}{_BODY}\\end\{{(?P=name)\}})
    | \\\\?\((?P<parentheses>{_BODY})\\\\?\)
    | \$(?P<dollar>(?>(?:{_INLINE_PIECE})+))\$(?!\d)
    """,
    re.DOTALL | re.VERBOSE,
)
_DISPLAYED = {"dollars", "brackets", "environment"}
_NUMBERED_PLACE = re.compile(rf"{_PLACE}(\d+){_PLACE}([.,;:?!)]*)")


def to_html(markdown: str, pictures: Mapping[str, str] | None = None) -> Markup:
    """An image is shown if its link is a `data:` address, or `pictures` gives one for it."""
    text = markdown.replace(_PLACE, "\ufffd")
    addresses = {unquote(link): address for link, address in (pictures or {}).items()}
    links = [
        (found["label"], unquote(found[found.lastgroup or 0].strip())) for found in _PICTURE.finditer(text)
    ]
    # Each is drawn once, however often it is linked, so that the page is no larger than the notebook.
    first = {link: place for place, (_, link) in reversed(list(enumerate(links)))}
    in_place = [
        _picture(label, addresses.pop(link, link)) if first[link] == place else Markup("(the picture above)")
        for place, (label, link) in enumerate(links)
    ]
    text = _PICTURE.sub(_PLACE, text)
    if len(text) > _LONGEST_TEXT:
        return listing(text.replace(_PLACE, "")) + Markup().join(in_place) + gallery(addresses)
    return _convert(text, in_place) + gallery(addresses)


@lru_cache(maxsize=512)
def course_text(markdown: str) -> Markup:
    """`to_html` for the assignment's own words, which come back on every page."""
    return to_html(markdown)


def listing(code: str, line: int = 0) -> Markup:
    """Code with one line picked out, counting from 1."""
    lines = str(escape(code)).split("\n")
    if len(lines) > 1 and 1 <= line <= len(lines):
        lines[line - 1] = f"<mark>{lines[line - 1]}</mark>"
    return Markup("<pre>" + "\n".join(lines) + "</pre>")


def gallery(pictures: Mapping[str, str]) -> Markup:
    return Markup().join(_picture("", address) for address in pictures.values())


def _picture(label: str | None, address: str) -> Markup:
    label = label or "A picture"
    if _BITMAP.match(address):
        return Markup('<img src="{}" alt="{}">').format(address, label)
    return Markup('<span class="fg-absent">{} (not in the notebook)</span>').format(label)


def _convert(text: str, pictures: Sequence[Markup]) -> Markup:
    spans: list[re.Match[str]] = []

    def lift(span: re.Match[str]) -> str:
        if span.lastgroup == "kept":
            return span[0]
        if span.lastgroup == "comment":
            return ""
        spans.append(span)
        return f"{_PLACE}{len(spans) - 1}{_PLACE}"

    skeleton = _SPANS.sub(lift, text)
    formulas = [span[span.lastgroup or 0] for span in spans]
    macros = macros_in(formulas)
    picture_at = dict(zip((place.start() for place in re.finditer(_PLACE, text)), pictures, strict=True))

    def restore(place: re.Match[str]) -> str:
        number, punctuation = int(place[1]), place[2]
        span = spans[number]
        if span.lastgroup == "picture":
            return f"{picture_at[span.start()]}{punctuation}"
        if span.lastgroup in _DISPLAYED:
            return f'<span class="fg-display">{typeset(formulas[number], True, macros)}</span>{punctuation}'
        return f'<span class="fg-inline">{typeset(formulas[number], False, macros)}{punctuation}</span>'

    return Markup(_NUMBERED_PLACE.sub(restore, _render(skeleton)))


@lru_cache(maxsize=512)
def _render(skeleton: str) -> str:
    """Cached apart from the formulas, since the variants of a prompt differ only in those."""
    return str(_markdown().render(skeleton))


@cache
def _markdown() -> "MarkdownIt":
    """A renderer that puts no text in an attribute, so that every place to restore is between tags."""
    from markdown_it import MarkdownIt

    def fence(_renderer: Any, tokens: Sequence["Token"], index: int, *_: Any) -> str:
        return f"<pre>{escape(tokens[index].content)}</pre>\n"

    markdown = MarkdownIt("js-default").disable(["link", "image", "autolink", "reference", "entity"])
    markdown.add_render_rule("fence", fence)
    return markdown
