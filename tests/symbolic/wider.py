"""Relations from a whole course, each in a setting of its own. See `relations/` for the format."""

import json
from pathlib import Path

from fisher_grader.symbolic import Context

LABELS = {"proved": True, "true": True, "false": False, "refused": None}


def relations():
    """Each file has lines `setting {...}`, and under each, lines of a label and a relation."""
    for path in sorted((Path(__file__).parent / "relations").glob("*.txt")):
        for line in path.read_text(encoding="utf-8").splitlines():
            label, _, text = line.partition(" ")
            if label == "setting":
                context = Context(**json.loads(text))
            elif label in LABELS:
                yield context, label, text
