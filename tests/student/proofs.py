"""A right derivation and a wrong one, for the bundled course."""

from tests.notebooks import markdown

PROOF = r"""$$J(cw) = \frac{(c w^\top d)^2}{(cw)^\top S_W (cw)} = \frac{c^2 (w^\top d)^2}{c^2 w^\top S_W w}
= \frac{(w^\top d)^2}{w^\top S_W w} = J(w)$$"""
SLIP = PROOF.replace("{c^2 w", "{c w")
SCALE = "'scale-invariance'"


def proof_cell(text):
    return markdown(f"<!-- answer: proof_scale -->\n{text}")
