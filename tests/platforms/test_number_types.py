"""C's types have other widths on other machines, and two of one width are still two types to NumPy."""

import runpy

import numpy as np
import pytest

from fisher_grader.execution import codec
from fisher_grader.values import Budget

TYPES = [np.bool_, np.int32, np.int64, np.uint64, np.float32, np.float64, np.complex64, np.complex128]


@pytest.mark.parametrize("kind", TYPES)
def test_an_array_comes_back_with_the_very_type_that_it_had(kind):
    assert codec.decode(codec.encode(np.ones(2, kind)), Budget()).dtype.type is kind


def test_floats_stay_floats_where_a_long_double_is_no_longer_than_a_double(monkeypatch):
    real = np.dtype

    def narrow(code):
        return real({"g": "d", "G": "D"}.get(code, code), metadata={"made from": code})

    with monkeypatch.context() as patch:
        patch.setattr(np, "dtype", narrow)
        there = runpy.run_path(codec.__file__)
    for value in (np.ones(2), np.ones(2, complex)):
        back = there["decode"](there["encode"](value), Budget())
        assert back.dtype.metadata["made from"] not in ("g", "G")
