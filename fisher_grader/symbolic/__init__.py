"""Prove or refute the mathematics of a course, for all sizes, as people type it.

>>> context = Context({"X": "matrix(n, p)", "w": "vector(p)"})
>>> context.check("‖Xw‖² = w.T @ X.T @ X @ w").basis
'proof'

`reading` turns text into a `Tree` of `nodes`, and `calculus` takes derivatives on it. `sampling` evaluates it
at points, `algebra` and `bounds` prove relations, `bridge` hands work to SymPy, and `compare` weighs them all
into a `Verdict`. Code outside this package uses only the names in `__init__.pyi`, each imported
on first use, so that loading an exercise stays quick.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
