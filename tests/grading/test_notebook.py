import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fisher_grader.errors import GraderError
from fisher_grader.notebook import MAX_BYTES, MAX_CELLS, read_notebook
from tests.notebooks import code, markdown, notebook

CLEAN = notebook(markdown("μ and\nmore"), "x = 1\ny = 2")


def contents(data):
    return [(cell.kind, cell.source) for cell in read_notebook(data).cells]


def edited(change):
    document = json.loads(CLEAN)
    change(document)
    return json.dumps(document).encode()


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf" + CLEAN,
        CLEAN.decode().encode("utf-16"),
        CLEAN.replace(b"\\n", b"\\r\\n"),
        edited(lambda document: document.pop("metadata")),
        edited(lambda document: document["cells"][1].pop("metadata")),
        edited(lambda document: document["cells"][1].update(source=["x = 1\n", "y = 2"], outputs=None)),
        edited(lambda document: document.update(nbformat="4", nbformat_minor="5")),
        edited(lambda document: document.update(metadata={"kernelspec": {"name": "conda-env-ml"}})),
    ],
)
def test_a_notebook_reads_the_same_however_it_was_saved(data):
    assert contents(data) == contents(CLEAN)


def test_format_3_is_converted():
    cells = [
        {"cell_type": "markdown", "source": ["μ and\n", "more"]},
        {"cell_type": "code", "input": ["x = 1\n", "y = 2"], "language": "python"},
    ]
    old = {"nbformat": 3, "nbformat_minor": 0, "metadata": {}, "worksheets": [{"cells": cells}]}
    assert contents(json.dumps(old).encode()) == contents(CLEAN)


@pytest.mark.parametrize("source", ["<!-- answer: proof -->\n$x = x$", "%%answer proof\n$x = x$"])
def test_a_written_answer_in_a_code_cell_is_text(source):
    assert contents(notebook(code(source))) == [("markdown", "<!-- answer: proof -->\n$x = x$")]


def test_pictures_come_from_attachments_and_from_the_files_handed_in():
    cell = markdown("![](attachment:a.png) <img src='my%20page.jpg'> ![](absent.png)")
    cell["attachments"] = {"a.png": {"image/png": "AAAA"}, "b.svg": {"image/svg+xml": "<svg/>"}}
    assert read_notebook(notebook(cell), {"my page.jpg": b"abc"}).cells[0].pictures == {
        "attachment:a.png": "data:image/png;base64,AAAA",
        "attachment:b.svg": "data:image/svg+xml;base64,PHN2Zy8+",
        "my%20page.jpg": "data:image/jpeg;base64,YWJj",
    }


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: b"", "empty"),
        (lambda: CLEAN[:80], "cut short"),
        (lambda: b"{\n<<<<<<< HEAD\n", "merge conflict"),
        (lambda: b"<!DOCTYPE html>", "web page"),
        (lambda: b'{"cells": "\xe9"}', "UTF-8"),
        (lambda: b"[" * 100_000, "nested too deeply"),
        (lambda: b"[]", "not laid out"),
        (lambda: edited(lambda document: document.update(nbformat=5)), "format 5"),
        (lambda: b" " * (MAX_BYTES + 1), "over the limit"),
        (lambda: notebook(*[""] * (MAX_CELLS + 1)), "the limit is"),
        (lambda: notebook("x" * 2_000_001), "longer than the limit"),
        (lambda: notebook(markdown("<!-- answer: a -->" * 1001)), "written answers pass the limit"),
    ],
)
def test_a_refusal_names_its_cause(make, cause):
    with pytest.raises(GraderError, match=cause):
        read_notebook(make())


def reads_or_refuses(data):
    try:
        return all(isinstance(cell.source, str) for cell in read_notebook(data).cells)
    except GraderError:
        return True


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=5),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=3),
    max_leaves=6,
)


@given(st.integers(0, len(CLEAN)), st.integers(0, 20), st.binary(max_size=8))
def test_damaged_bytes_get_only_clean_refusals(start, length, patch):
    assert reads_or_refuses(CLEAN[:start] + patch + CLEAN[start + length :])


@given(st.sampled_from(["cells", "nbformat", "source", "cell_type", "attachments", "outputs"]), JSON)
def test_a_damaged_structure_gets_only_clean_refusals(key, value):
    assert reads_or_refuses(edited(lambda document: document.update({key: value})))
    assert reads_or_refuses(edited(lambda document: document["cells"][0].update({key: value})))
