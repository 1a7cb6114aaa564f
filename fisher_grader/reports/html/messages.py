"""The grader's plain messages, dressed for a page."""

import re
from functools import lru_cache

from markupsafe import Markup, escape

from fisher_grader.reports.html.tex import typeset

_NUMBER = r"-?\d+(?:[./]\d+)?"
_NUMBERS = rf"{_NUMBER}(?:, {_NUMBER})*"
_ROWS = rf"\[\[{_NUMBERS}\](?:, \[{_NUMBERS}\])+\]"
_LETTER = r"(?<![^\s(/])[A-Za-zα-ω]"
_INDEX = r"_(?:[A-Za-z]|\d+)(?![A-Za-z\d_\[]|\.\w)"

_CODE = rf"`(?P<name>[^`\n]+)`|(?P<data>{_ROWS}|\[{_NUMBERS}\])"
_SYMBOL = rf"{_LETTER}{_INDEX}(?:⁻¹|ᵀ)?"
_VALUE = rf"{_ROWS}|\({_NUMBER}, {_NUMBERS}\)"
_BINDING = rf"{_LETTER}(?:{_INDEX})? = (?:{_VALUE}|{_NUMBER})"

_QUOTE = r"\n  (?P<quote>[^\n]*\n   *\^)\n?"
"""An unreadable formula, and a caret under the spot."""

_IN_MESSAGES = re.compile(rf"{_QUOTE}|{_CODE}|(?P<maths>{_SYMBOL})(?P<stop>[.,]?)")
_IN_COUNTEREXAMPLES = re.compile(rf"{_QUOTE}|(?P<maths>{_BINDING}|{_VALUE}|{_SYMBOL})(?P<stop>[.,]?)|{_CODE}")

_TO_TEX = {"[[": r"\begin{pmatrix}", "], [": r"\\", "]]": r"\end{pmatrix}", "⁻¹": "^{-1}", "ᵀ": r"^\top"}


@lru_cache(maxsize=2048)
def message(text: str) -> Markup:
    """`Names` and lists of numbers become code, to be copied, and S_W gets its subscript."""
    return Markup(_IN_MESSAGES.sub(_dress, str(escape(text))))


@lru_cache(maxsize=2048)
def counterexample(text: str) -> Markup:
    """A message whose values are there to be read, so they are set as mathematics."""
    return Markup(_IN_COUNTEREXAMPLES.sub(_dress, str(escape(text))))


def _dress(span: re.Match[str]) -> str:
    if span["quote"]:
        return f'<pre class="fg-quote">  {span["quote"]}</pre>'
    if not (tex := span["maths"]):
        return f"<code>{span['name'] or span['data']}</code>"
    is_matrix = "[[" in tex
    for plain, command in _TO_TEX.items():
        tex = tex.replace(plain, command)
    tex = re.sub(r"_(\d+)", r"_{\1}", tex.replace(",", "&") if is_matrix else tex)
    return f'<span class="fg-inline">{typeset(tex)}{span["stop"]}</span>'
