"""Cut a formula into mathematics, signs, words and breaks, leaving out what is only layout or decoration."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from fisher_grader.derivations.reading.cell import Passage
from fisher_grader.derivations.reading.prose import OTHER_SCRIPTS, spelled
from fisher_grader.derivations.reading.tex import TooLong, argument, line_breaks
from fisher_grader.symbolic import SIGNS, LimitError, Token, read_head, tokenize

Kind = Literal["maths", "sign", "words", "brace", "gap", "row", "stop", "iff", "block", "picture"]


class Piece(NamedTuple):
    kind: Kind
    """A brace is the relation that an underbrace states. A gap is space within a row, and a stop is
    punctuation or an arrow."""
    text: str
    line: int
    marks: tuple[str, ...] = ()
    """The engine's spelling of each token in it."""


_MOST_DECORATIONS = 100
_END = "(?![A-Za-z])"
_GROUP = r"\{(?:[^{}\n]|\{[^{}\n]*\})*\}"
_ENVIRONMENT = "(?:fl)?align(?:ed)?(?:at)?|eqnarray|equation|gather(?:ed)?|multline|split|displaymath"
_LAYOUT = [
    (re.compile(pattern, re.DOTALL), replacement)
    for pattern, replacement in [
        # Comments, colours and what MathJax is told to load.
        (
            rf"\\left\\\{{(?=\s*\\begin)|\\right\.|(?<![\\\d])%[^\n]*|\\(?:colorbox|require|cancelto){_GROUP}",
            " ",
        ),
        # Rows. An array or a brace of cases is layout if it starts the formula and holds a relation.
        (
            rf"\\(?:begin|end)\{{(?:{_ENVIRONMENT})\*?\}}(?:\{{\d\}})?|\\\\\[[-\d.]+[a-z]+\]|\\newline",
            r"\\\\",
        ),
        (
            r"^([\s\\]*)\\begin\{(array|cases)\}(?:\{[lcr|@{} ]*?\})?(?=[^\n]*\n?[^\n]*=)(.*?)\\end\{\2\}",
            r"\1\3\\\\",
        ),
        # Tags, references and arrows that the engine does not know, which all keep formulas apart.
        (rf"\\(?:tag\*?|label|hspace\*?){_GROUP}|\\hfill|(?:\\[;: ] ?|~){{3,}}", r"\\quad "),
        (
            rf"\\(?:eq)?ref{_GROUP}|\\x(?:left|right|Right)arrow(?:\[[^\]\n]*\])?{_GROUP}|-->|==>|[⟶↦∵∃∎□■✓✔，。；：、（）?]",
            ";",
        ),
        (
            rf"\\(?:(?:[Ll]ongl|[Ll])eftarrow|impliedby|mapsto|leadsto|because|exists|(?:black)?square|Box|qed|checkmark){_END}",
            ";",
        ),
        (r"(?:^|(?<=[\s;,]))\((?:\d{1,2}[a-z]?|\*+|\\star|\\ast|\\dagger)\)(?=[ .,]*(?:$|\n|\\\\))", ""),
        (rf"\\(?:nonumber|notag){_END}|\\(?:text)?color{_GROUP}", " "),
        (r"\{\s*(=|\\propto)\s*\}|\{\}", r"\1"),
        (r"(?<=\\left)\\(?=\()|(?<=\\right)\\(?=\))", ""),
        # A matrix to the power 0 or 1 is a label.
        (r"(?<=[A-Z])_\{?(\w)\}?\^([01])(?![\d/.])", r"_{\1,\2}"),
        # Dots for the same bracket again.
        (r"(\([^()]{1,60}\))\s*\(\s*(?:\\[lc]?dots|\.\.\.|…)\s*\)", r"\1\1"),
        (r"(?<=\d)\.(?=\s|$|\\)", " ."),
        (r":=|=:|\\eqqcolon", "≔"),
    ]
]
_DECORATION = re.compile(
    rf"\\(?:(?P<brace>(?:und|ov)erbrace)|(?P<stacked>overset|stackrel)"
    rf"|boxed|fbox|[bx]?cancel|not(?=\{{[^=])|mathrel|bbox(?:\[[^\]]*\])?){_END}"
)
_TEXT = re.compile(rf"\\(?:text(?:rm|it|bf|sf|normal)?|mbox|mathrm|(?:short)?intertext){_END}\s*(?=\{{)")
_BARE_WORD = re.compile(
    rf"[{OTHER_SCRIPTS}]+|(?<![\\\w^.])(?:[A-Za-z][a-z]{{3,}}|[A-Za-z][a-z]+(?= ?(?:\\ |~)))(?![\w(^])"
)
_BREAKS: dict[str, Kind] = {"&": "gap", "\\\\": "row", "⇔": "iff"}
_BREAKS |= dict.fromkeys([*",;:⇒→∀", "if", "and", "otherwise"], "stop")
_OPENERS, _CLOSERS = ("(", "[", "{", "⟨", "begin", "cases"), (")", "]", "}", "⟩", "end")
_OPERATOR_TEXTS = (*"+-*/^_=", "\\cdot", "\\times")
_SIGNS = SIGNS | {"∼", "∈"}


def pieces(passage: Passage) -> list[Piece]:
    if passage.kind in ("words", "block", "picture"):
        return [Piece(passage.kind, passage.text, passage.line)]
    text = passage.text
    if passage.kind == "plain":
        text = re.sub(r"(?<=\S) {3,}(?=\S)", r" \\quad ", text)
    for pattern, replacement in _LAYOUT:
        text = pattern.sub(replacement, text)
    text, remarks = _undecorated(text, passage.line)
    return [*remarks, *_Cutter(text, passage.line).pieces()]


def _undecorated(text: str, first_line: int) -> tuple[str, list[Piece]]:
    """The bare formula, and the relations that its braces state. The innermost decoration goes first."""
    remarks = []
    decorations = list(_DECORATION.finditer(text))
    if len(decorations) > _MOST_DECORATIONS:
        raise TooLong(f"One formula has more than the limit of {_MOST_DECORATIONS} boxes and braces.")
    for decoration in reversed(decorations):
        start = decoration.start()
        body, end = argument(text, decoration.end())
        if decoration["stacked"]:
            body, end = argument(text, end)
        elif decoration["brace"]:
            if script := re.match(r"\s*[_^]", text[end : end + 9]):
                label, end = argument(text, end + script.end())
                if claim := _claim(body, label.strip()):
                    line = first_line + text.count("\n", 0, start)
                    remarks.append(Piece("brace", claim.replace("\n", " "), line))
            # A brace groups, as in −\underbrace{a + b}.
            body = f"{{{body}}}"
        elif re.match(r"\s*\^", text[end : end + 9]):
            body = f"{{{body}}}"
        dropped = line_breaks(text[start:end])[body.count("\n") :]
        text = f"{text[:start]} {body} {dropped}{text[end:]}"
    return text, remarks[::-1]


def _claim(body: str, label: str) -> str:
    """The label of a brace is its value, a relation that continues it, or a comment."""
    marks = [token.text for token in _tokens(label)]
    if marks and marks[0] in _SIGNS:
        return f"{body} {label}"
    if not marks or _TEXT.search(label) or re.search(r"\\times|×|^\(.{0,3}\)$|^[IV*]+$", label):
        return ""
    return f"{body} {'≔' if read_head(label) else '='} {label}"


def _tokens(text: str) -> list[Token]:
    try:
        return tokenize(text)
    except LimitError as error:
        raise TooLong(f"It is past the limit of one formula. {error.reason}") from None


class _Cutter:
    """Cuts at the marks outside all brackets. A bracket that holds a relation or words is an aside."""

    def __init__(self, text: str, line: int) -> None:
        self.text, self.line = text, line
        self.words = dict(self._words())
        blanked = text
        for start, end in self.words.items():
            blanked = f"{blanked[:start]}{'§'.ljust(end - start)}{blanked[end:]}"
        self.tokens = _tokens(blanked)

    def _words(self) -> Iterator[tuple[int, int]]:
        """Where the words are. One word that is computed with, as in \\text{Bias}^2, is a name."""
        text, end = self.text, 0
        found = [(match.start(), *argument(text, match.end())) for match in _TEXT.finditer(text)]
        found += [(match.start(), match[0], match.end()) for match in _BARE_WORD.finditer(text)]
        for start, words, stop in sorted(found):
            if start < end:
                continue
            end = stop
            before, after = text[max(0, start - 9) : start].rstrip(" {("), text[stop : stop + 9].lstrip(" &)")
            is_operand = before.endswith(_OPERATOR_TEXTS) or after.startswith((*_OPERATOR_TEXTS, "(", "["))
            is_marked = stop - start > len(words)
            is_name = words.isascii() and words.isalpha() and (len(spelled(words)) == 1 or is_operand)
            if text[start:stop].startswith("\\mathrm") and not re.search(r"[A-Za-z]{3}|\.", words):
                continue
            if not is_name and (is_marked or not words.isascii() or re.search("[aeiou]", words)):
                yield start, stop

    def pieces(self) -> Iterator[Piece]:
        tokens, closers, asides = self.tokens, *self._brackets()
        marks: list[str] = []
        start = place = 0
        while place < len(tokens):
            token = tokens[place]
            gap = self.text.find("quad", tokens[place - 1].end if place else 0, token.start)
            if gap >= 0:
                yield from self._maths(start, gap, marks)
                yield Piece("gap", "", self._line(gap))
                start, marks = gap + len("quad"), []
            cuts = self._cuts(place, place in asides)
            if cuts is None:
                last = closers.get(place, place)
                marks += [one.text for one in tokens[place : last + 1]]
                place = last + 1
                continue
            yield from self._maths(start, token.start, marks)
            yield from cuts
            start, marks, place = self.words.get(token.start, token.end), [], place + 1
        yield from self._maths(start, len(self.text), marks)

    def _cuts(self, place: int, is_aside: bool) -> list[Piece] | None:
        """What a token is, unless it is mathematics."""
        token = self.tokens[place]
        written, line = self.text[token.start : token.end], self._line(token.start)
        before = self.tokens[place - 1].text if place else ""
        if token.start in self.words:
            return list(self._said(self.text[token.start : self.words[token.start]], line))
        if is_aside:
            return [Piece("stop" if token.text in "()[]" else "gap", "", line)]
        if token.kind != "mark" or before in ("^", "_"):
            return None
        is_parallel = written in ("\\parallel", "∥") and self.text.count(written) % 2 + self._is_spaced(token)
        if token.text in _SIGNS or is_parallel:
            return [Piece("sign", written, line, ("∝" if token.text in "∼‖" else token.text,))]
        if token.text in ".!" and not re.match(r"\w", self.text[token.end : token.end + 1]):
            return [Piece("stop", written, line)] if token.text == "." else None
        return [Piece(_BREAKS[token.text], written, line)] if token.text in _BREAKS else None

    def _is_spaced(self, token: Token) -> bool:
        """Whether a pair of bars cannot be a norm, which has a power or a subscript when it is typed so."""
        is_norm = re.search(r"(?:parallel|∥)\s*[\^_²]", self.text)
        return not is_norm and self.text[token.start - 1 : token.start] == " "

    def _said(self, text: str, line: int) -> Iterator[Piece]:
        words = argument(text, match.end())[0] if (match := _TEXT.match(text)) else text
        for place, part in enumerate(re.split(r"\$|\\[()]", words)):
            if place % 2:
                yield from _Cutter(part, line).pieces()
            else:
                yield Piece("words" if part.strip() else "gap", part, line)

    def _maths(self, start: int, end: int, marks: list[str]) -> list[Piece]:
        written = self.text[start:end]
        if not marks:
            return []
        # A long bracket may be broken over rows. In a matrix, the rows mean something.
        text = written if re.search(r"\\(?:begin|substack)", written) else re.sub(r"\\\\|&", " ", written)
        text = re.sub(
            r"(?:\\(?:left|right|[bB]igg?[lrm]?|q?quad|q|[,;:! ])|[\s\\~])+$|^(?:\\[,;:! ]|[\s~])+", "", text
        )
        return [Piece("maths", text, self._line(end - len(written.lstrip())), tuple(marks))]

    def _line(self, position: int) -> int:
        return self.line + self.text.count("\n", 0, position)

    def _brackets(self) -> tuple[dict[int, int], set[int]]:
        """Where each bracket closes, and the places of the brackets that make asides or match nothing."""
        closers: dict[int, int] = {}
        asides: set[int] = set()
        opened: list[int] = []
        for place, token in enumerate(self.tokens):
            if token.kind == "mark" and token.text in _OPENERS:
                opened.append(place)
            elif token.kind == "mark" and token.text in _CLOSERS:
                start = opened.pop() if opened else None
                if start in asides or (start is None and token.text == ")"):
                    asides.add(place)
                elif start is not None:
                    closers[start] = place
            elif opened and (token.text in _SIGNS or token.start in self.words):
                if any(map(self._holds_conditions, opened)):
                    continue
                is_font = opened[-1] > 0 and self.tokens[opened[-1] - 1].kind == "font"
                asides |= {opened[-1], opened[-1] - is_font}
        return closers, asides | {place for place in opened if place == 0 and self.tokens[0].text == "("}

    def _holds_conditions(self, place: int) -> bool:
        """Whether a relation belongs in this bracket, as in Σ_{i=1}, P(Y = k), 1{y = 1} and cases."""
        opener, before = self.tokens[place], self.tokens[place - 1]
        if opener.text in ("begin", "cases") or (place and before.text in ("_", "^")):
            return True
        is_call = before.kind in ("name", "number") or before.text in ("ones", "}")
        return bool(place) and is_call and self.text[before.end : opener.start] in ("", "\\left")
