"""What cells print, display and draw. Unless a job asks for it, nothing is kept and no figure rendered."""

import io
import sys
from contextlib import suppress
from typing import Any, Literal

import msgspec

MAX_CELL_CHARACTERS = 10_000
MAX_FIGURES = 30
MAX_FIGURE_PIXELS = 1400
"""Along the longer side."""
MAX_OUTPUT_BYTES = 8 * 2**20
"""For a whole notebook."""
_DOTS_PER_INCH = 100


class Output(msgspec.Struct, frozen=True, array_like=True):
    kind: Literal["text", "markdown", "png", "omitted"]
    data: bytes = b""


class _Recorder(io.TextIOBase):
    """Stands in for standard output, and keeps one cell's outputs in their order."""

    encoding = "utf-8"

    def __init__(self) -> None:
        self.outputs: list[Output] = []
        self.room = MAX_CELL_CHARACTERS
        self.drawn: list[object] = []
        """This cell's figures, so that one which is displayed and then closed is shown once."""
        self._figures_left = MAX_FIGURES

    def write(self, text: str) -> int:
        self.add_text("text", text)
        return len(text)

    def add_text(self, kind: Literal["text", "markdown"], text: str) -> None:
        if data := text[: self.room].encode(errors="replace"):
            goes_on = kind == "text" and self.outputs and self.outputs[-1].kind == "text"
            self.outputs.append(Output(kind, (self.outputs.pop().data if goes_on else b"") + data))
        if len(text) > self.room:
            self._omit()
        self.room = max(0, self.room - len(text))

    def add_value(self, value: Any) -> None:
        figures = sys.modules.get("matplotlib.figure")
        if figures and isinstance(value, figures.Figure):
            self._add_figure(value)
        elif png := _view(value, "_repr_png_", bytes):
            if self._has_room_for_figure():
                self.outputs.append(Output("png", png))
        elif markdown := _view(value, "_repr_markdown_", str) or _view(value, "_repr_latex_", str):
            self.add_text("markdown", markdown)
        else:
            self.write(f"{value!r}\n")

    def _add_figure(self, figure: Any) -> None:
        if figure in self.drawn or not figure.axes or not self._has_room_for_figure():
            return
        self.drawn.append(figure)
        if figure.get_layout_engine() is None:
            figure.set_layout_engine("tight")  # The student's own `tight_layout()` is passed over.
        png = io.BytesIO()
        dpi = min(_DOTS_PER_INCH, MAX_FIGURE_PIXELS / max(figure.get_size_inches()))
        figure.savefig(png, format="png", dpi=dpi)
        self.outputs.append(Output("png", png.getvalue()) if png.tell() else Output("omitted"))

    def _has_room_for_figure(self) -> bool:
        self._figures_left -= 1
        if self._figures_left < 0:
            self._omit()
        return self._figures_left >= 0

    def _omit(self) -> None:
        if self.outputs[-1:] != [Output("omitted")]:
            self.outputs.append(Output("omitted"))


def _view(value: object, method: str, kind: type) -> Any:
    view = getattr(value, method)() if hasattr(type(value), method) else None
    return view if isinstance(view, kind) else None


_recorder: _Recorder | None = None


def record() -> None:
    """Start keeping this process's outputs."""
    global _recorder
    sys.stdout = _recorder = _recorder or _Recorder()


def show(*values: object) -> None:
    """A value that cannot be shown must not fail a cell that ran when it was graded."""
    if _recorder:
        for value in values:
            with suppress(Exception):
                _recorder.add_value(value)


def take() -> tuple[Output, ...]:
    """The outputs of the cell that has just run."""
    if not _recorder:
        return ()
    outputs = tuple(_recorder.outputs)
    _recorder.outputs, _recorder.drawn, _recorder.room = [], [], MAX_CELL_CHARACTERS
    return within(outputs, MAX_OUTPUT_BYTES)


def within(outputs: tuple[Output, ...], room: int) -> tuple[Output, ...]:
    """As many of the outputs as fit in so many bytes."""
    for place, output in enumerate(outputs):
        room -= size(output)
        if room < 0:
            return (*outputs[:place], Output("omitted"))
    return outputs


def size(output: Output) -> int:
    """With about what its place on a page takes, so that empty ones count too."""
    return len(output.data) + 100
