"""The kinds of answer, and all that a spec needs to describe one. Each is fetched on first use."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from fisher_grader.checks.by_hand import Code as Code
    from fisher_grader.checks.by_hand import Plot as Plot
    from fisher_grader.checks.choice import RIGHT as RIGHT
    from fisher_grader.checks.choice import Choice as Choice
    from fisher_grader.checks.data import Data as Data
    from fisher_grader.checks.data import OwnData as OwnData
    from fisher_grader.checks.data import Unmet as Unmet
    from fisher_grader.checks.data import exact as exact
    from fisher_grader.checks.derivation import Derivation as Derivation
    from fisher_grader.checks.derivation import Milestone as Milestone
    from fisher_grader.checks.expression import Expression as Expression
    from fisher_grader.checks.expression import Slip as Slip
    from fisher_grader.checks.function import Function as Function
    from fisher_grader.checks.mistakes import Assumption as Assumption
    from fisher_grader.checks.mistakes import Crash as Crash
    from fisher_grader.checks.mistakes import HardCoded as HardCoded
    from fisher_grader.checks.mistakes import Mistake as Mistake
    from fisher_grader.checks.mistakes import Symptom as Symptom
    from fisher_grader.checks.mistakes import step as step
    from fisher_grader.checks.property import Property as Property
    from fisher_grader.checks.prose import Prose as Prose
    from fisher_grader.checks.quantity import Array as Array
    from fisher_grader.checks.quantity import Number as Number
    from fisher_grader.checks.tests import Tests as Tests
    from fisher_grader.checks.tests import public as public
    from fisher_grader.checks.value import Table as Table
    from fisher_grader.checks.value import Value as Value
    from fisher_grader.checks.vectors import Direction as Direction
    from fisher_grader.checks.vectors import Eigenvectors as Eigenvectors

_EXPORTS = {
    "by_hand": ("Code", "Plot"),
    "choice": ("RIGHT", "Choice"),
    "data": ("Data", "OwnData", "Unmet", "exact"),
    "derivation": ("Derivation", "Milestone"),
    "expression": ("Expression", "Slip"),
    "function": ("Function",),
    "mistakes": ("Assumption", "Crash", "HardCoded", "Mistake", "Symptom", "step"),
    "property": ("Property",),
    "prose": ("Prose",),
    "quantity": ("Array", "Number"),
    "tests": ("Tests", "public"),
    "value": ("Table", "Value"),
    "vectors": ("Direction", "Eigenvectors"),
}


def __getattr__(name: str) -> Any:
    for module, names in _EXPORTS.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
