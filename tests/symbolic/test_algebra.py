"""What algebra alone proves, and what it must not, on the identities of a course."""

from pathlib import Path

import pytest

from fisher_grader.symbolic import Context


def named(text, separator):
    return dict(map(str.strip, part.split(separator, 1)) for part in text.split(";"))


def identities():
    """A paragraph is a setting, with the claims that are made in it."""
    for path in sorted((Path(__file__).parent / "test_algebra_identities").glob("*.txt")):
        for paragraph in path.read_text(encoding="utf-8").split("\n\n"):
            setting = {"symbols": {}, "indices": {}, "definitions": {}, "assume": []}
            claims = []
            for word, text in (line.split(" ", 1) for line in paragraph.splitlines()):
                match word:
                    case "setting":
                        setting["symbols"] = named(text, ":")
                    case "index":
                        ranges = named(text, ":").items()
                        setting["indices"] = {
                            name: tuple(map(int, to.split(","))) if "," in to else to for name, to in ranges
                        }
                    case "define":
                        setting["definitions"] |= named(text, "=")
                    case "assume":
                        setting["assume"] = text.split(";")
                    case "+" | "-":
                        claims.append((word == "+", text))
            context = Context(setting.pop("symbols"), **setting)
            yield from (pytest.param(context, *claim, id=claim[1]) for claim in claims)


@pytest.mark.parametrize(("context", "is_true", "text"), list(identities()))
def test_an_identity_is_proved_either_way_round_and_a_false_one_never(context, is_true, text):
    claim = context.relation(text)
    assert context.proves(claim.left, claim.right) is is_true
    assert context.proves(claim.right, claim.left) is is_true
