"""Markdown, and the harmless HTML within it, as Jupyter renders them. Other tags are shown as typed."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from markupsafe import escape

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token
    from nh3 import Cleaner

PLACE = "\ue000"
"""A private-use character for the caller's placeholders. It never comes out inside an attribute."""

_BLOCKS = ("p", "h1", "h2", "h3", "h4", "h5", "h6", "ul", "ol", "dl", "div", "td", "th")
_TAGS = {
    *_BLOCKS,
    *("b", "strong", "i", "em", "u", "s", "del", "ins", "mark", "small", "big", "sub", "sup", "span", "font"),
    *("br", "hr", "code", "pre", "kbd", "tt", "blockquote", "center", "li", "dt", "dd", "details", "summary"),
    *("table", "caption", "thead", "tbody", "tfoot", "tr"),
}
_OTHER_TAG = re.compile(rf"<(?!/?(?:{'|'.join(sorted(_TAGS))})[\s/>])", re.IGNORECASE)
_ATTRIBUTES = {
    "*": {"style", "align"},
    "a": {"href"},
    "font": {"color"},
    "ol": {"start"},
    "td": {"colspan", "rowspan"},
    "th": {"colspan", "rowspan"},
}
_STYLES = {"color", "font-style", "font-weight", "text-align", "text-decoration"}


@lru_cache(maxsize=512)
def render(markdown: str, *, links: bool, breaks: bool) -> str:
    """Without `links`, a link stays as it was typed. With `breaks`, each new line is kept."""
    return _cleaner().clean(_markdown(links, breaks).render(markdown))


@cache
def _cleaner() -> "Cleaner":
    from nh3 import Cleaner

    return Cleaner(
        tags={*_TAGS, "a"},
        attributes=_ATTRIBUTES,
        attribute_filter=lambda _tag, _name, value: None if PLACE in value else value,
        filter_style_properties=_STYLES,
        url_schemes={"http", "https", "mailto"},
        # Each paragraph runs in the direction of its own script. A `details` hides nothing from a marker.
        set_tag_attribute_values={tag: {"dir": "auto"} for tag in _BLOCKS} | {"details": {"open": ""}},
    )


@cache
def _markdown(links: bool, breaks: bool) -> "MarkdownIt":
    from markdown_it import MarkdownIt

    def fence(_renderer: Any, tokens: Sequence["Token"], index: int, *_: Any) -> str:
        return f"<pre>{escape(tokens[index].content)}</pre>\n"

    def html(_renderer: Any, tokens: Sequence["Token"], index: int, *_: Any) -> str:
        return _OTHER_TAG.sub("&lt;", tokens[index].content)

    markdown = MarkdownIt("js-default", {"html": True, "breaks": breaks})
    markdown.disable(["image"] if links else ["image", "link", "autolink", "reference"])
    markdown.add_render_rule("fence", fence)
    markdown.add_render_rule("html_block", html)
    markdown.add_render_rule("html_inline", html)
    return markdown
