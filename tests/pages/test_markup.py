import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fisher_grader.notebook import read_notebook
from fisher_grader.reports.html.markup import comment, listing, to_html
from fisher_grader.reports.html.messages import counterexample, message
from fisher_grader.symbolic.errors import ReadError
from tests.pages.reading import HOSTILE, PIXEL, Page


@pytest.mark.parametrize(
    "text",
    [
        r"so $a_1 = b_2$ holds",
        r"so $ a_1 = b_2 $ holds",
        r"\(a = b\)",
        r"\\[a = b\\]",
        "then\n$$\na\n=\nb\n- c\n$$\nends it",
        "\\begin{align}\na &= b \\\\[2pt]\n&= c \\tag{2}\n\\end{align}",
        r"$$\begin{equation}\begin{split} a &= b \label{x} \end{split}\end{equation}$$",
        r"\begin{eqnarray*} a &=& b \\ &=& c \nonumber \end{eqnarray*}",
        r"\begin{gather} a = b \\ c = d \end{gather}",
        r"$$a &= b$$",
        r"$\pmb{w}^\rm{T} \mbox{ so } \frac{\part J}{\part w} \mathop{\arg\max}\limits_w$",
        r"$a \text{ for all $w$ here}$",
        r"$$a \text{ for all $w$ here}$$",
        "- one\n\n    $$a = b$$",
    ],
)
def test_mathematics_is_typeset_however_it_is_written(text):
    page = Page(to_html(text))
    assert len(page.find("math")) == 1
    assert not set(page.text) & set("$\\")


def test_lines_without_an_environment_stay_apart():
    assert len(Page(to_html(r"$$a = b \\ c = d$$")).find("mtr")) == 2


def test_a_macro_serves_the_whole_cell_and_no_other():
    defined = r"$\newcommand{\outer}[1]{#1#1^T} \def\dd{d} \DeclareMathOperator{\Tr}{Tr}$ "
    assert Page(to_html(defined + r"$\Tr \outer{\dd}$")).text.endswith("ddT")
    assert Page(to_html(r"$\Tr \outer{\dd}$")).text == r"\Tr \outer{\dd}"


@pytest.mark.parametrize(
    "definition",
    [r"\def\a#1{\a{#1#1}}", r"\def\a{\a\a}", r"\def\a{\a}", r"\gdef\a#1{\a{#1#1}}", r"\def\a#1.{\a#1#1.}"],
)
def test_a_runaway_macro_is_shown_as_source(definition):
    assert Page(to_html(rf"${definition} \a x.$")).text == rf"{definition} \a x."


@pytest.mark.parametrize("tex", [r"\frac{a}{", r"\nosuch x", "x+" * 3000 + "x"], ids=lambda tex: tex[:9])
def test_what_cannot_be_typeset_is_shown_as_source(tex):
    page = Page(to_html(f"See ${tex}$ and $y$."))
    assert tex in page.text
    assert len(page.find("math")) == 1


@pytest.mark.parametrize("text", ["It costs $5 or $6.", r"\$a\$", "`$a$`", "```\n$a$\n```", "$a\n\nb$"])
def test_other_dollar_signs_stay(text):
    assert Page(to_html(text)).text.count("$") == 2


def test_markdown_is_rendered_and_comments_are_not():
    assert to_html("<!-- answer: why -->\n**so**") == '<p dir="auto"><strong>so</strong></p>\n'


def test_only_pictures_from_the_notebook_are_shown():
    text = "![scan](attachment:my scan.png) ![far](http://example.invalid/a.png) ![bad](b)"
    pictures = {"attachment:my scan.png": PIXEL, "b": "javascript:alert(1)", "plot": PIXEL}
    page = Page(to_html(text, pictures))
    assert page.find("img") == [{"src": PIXEL, "alt": "scan"}, {"src": PIXEL, "alt": "A picture"}]
    assert "far (not in the notebook)" in page.text


@pytest.mark.parametrize(
    "text", ["`![](a)`7$b$", "$5 ![](a) b$", "```\n![](a)7$b$\n```", "<!-- ![](b) -->![](a)"]
)
def test_a_picture_is_shown_wherever_it_stands(text):
    assert len(Page(to_html(text, {"a": PIXEL})).find("img")) == 1


@pytest.mark.parametrize(
    "form", ["![image.png]({})", '<img alt="scan" src="{}" width=300>', "![][scan]\n\n[scan]: <{}>"]
)
def test_a_pasted_picture_is_shown_and_does_not_count_as_text(form):
    address = PIXEL + "A" * 100_000
    page = Page(to_html("$a$ " + form.format(address)))
    assert [image["src"] for image in page.find("img")] == [address]
    assert page.find("math")


def test_a_picture_linked_many_times_is_drawn_once():
    page = Page(to_html("![](attachment:a%20b.png)" * 50, {"attachment:a b.png": PIXEL}))
    assert len(page.find("img")) == 1
    assert "not in the notebook" not in page.text


def test_a_very_long_answer_is_shown_as_typed():
    text = "$a$ <b> " * 10_000
    assert Page(to_html(text)).text == text.strip()


def test_active_html_and_links_stay_text():
    text = f"{HOSTILE} [here](http://example.invalid) <http://example.invalid>"
    page = Page(to_html(text))
    assert page.text == text
    assert not page.active_parts


PIECES = [
    *"$`{}[]()\"'&#|*_<>\n \ue000\0",
    *[
        "$$",
        "```",
        "~~~",
        "![",
        "](",
        "![](a)",
        "<!--",
        "-->",
        "\\",
        r"\text{",
        r"\tag{",
        r"\color{",
        r"\eqref{",
        "0",
    ],
    *[r"\operatorname{", r"\begin{align}", r"\end{align}", r"\def\a#1{", r"\a", "#1", "&#xe000;", HOSTILE],
    *[
        "<b ",
        '<span style="',
        "color:",
        "<div>",
        "<a href=",
        "</div>",
        "<font color=",
        "onclick=",
        "url(x)",
        "$x$",
    ],
]


@settings(max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_text_becomes_active(text):
    assert not Page(to_html(text)).active_parts
    assert not Page(message(text) + counterexample(text)).active_parts


def test_a_counterexample_sets_code_and_matrices():
    page = Page(counterexample("`w` fails at [[2, -1], [1/2, 3]], as $x$ < *y*."))
    assert (len(page.find("code")), len(page.find("mtd"))) == (1, 4)
    assert page.text.endswith("as $x$ < *y*.")


def test_a_message_leaves_data_and_names_as_they_can_be_typed():
    text = "S_W is wrong on X = [[1, 2], [3, 4]]: 'S_B', S_B_rank, S_W.T and X_rank."
    assert Page(message(text)).text == text.replace("S_W is", "SW is")


def test_a_listing_picks_out_the_line_of_the_answer():
    assert "<span>a = 1\n</span><mark>b = a &lt; 2\n</mark>" in listing("a = 1\nb = a < 2", [2])


def test_harmless_html_and_entities_are_rendered():
    page = Page(
        to_html('<font color="red" onclick="x()">H<sub>2</sub>O</font>&nbsp;&alpha;<br>$a<b$ &lt;i&gt;')
    )
    assert page.text == "H2O αa<b <i>"
    assert (page.find("font"), len(page.find("sub")), len(page.find("br"))) == ([{"color": "red"}], 1, 1)


@pytest.mark.parametrize(
    "text", ['<b align="$x$">a</b>', "<div $x$", "&#xe000;0&#xe000; &#xe000;7&#xe000; $x$"]
)
def test_a_formula_is_shown_once_wherever_it_stands(text):
    assert len(Page(to_html(text)).find("math")) == 1


def test_a_marker_s_comment_keeps_its_links_and_lines():
    text = "See [this](https://example.invalid/a_b)\nhttps://example.invalid/c, util.py [x](javascript:y)"
    page = Page(comment(text))
    assert [a["href"] for a in page.find("a")] == ["https://example.invalid/a_b", "https://example.invalid/c"]
    assert len(page.find("br")) == 1


def test_a_caret_stays_under_its_spot():
    text = str(ReadError("A bracket is missing.", "a < (b + c", 4))
    for dress in message, counterexample:
        assert '<pre class="fg-quote">  a &lt; (b + c\n      ^</pre>' in dress(text)


def test_an_svg_and_a_file_with_brackets_in_its_name_are_shown():
    cell = {
        "cell_type": "markdown",
        "source": "![](attachment:a.svg) ![](Screenshot (12).png)",
        "attachments": {"a.svg": {"image/svg+xml": ["<svg>", "</svg>"]}},
    }
    document = json.dumps({"nbformat": 4, "cells": [cell]}).encode()
    [cell] = read_notebook(document, {"Screenshot (12).png": b"png"}).cells
    page = Page(to_html(cell.source, cell.pictures))
    assert [image["src"].partition(";")[0] for image in page.find("img")] == [
        "data:image/svg+xml",
        "data:image/png",
    ]
    assert not page.text
