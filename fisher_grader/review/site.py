"""What the review's pages share. They are read with GET, and every change is a JSON POST from review.js."""

import re
import secrets
from contextlib import AbstractContextManager
from dataclasses import dataclass
from decimal import Decimal
from functools import cache
from pathlib import Path
from typing import TypeVar
from urllib.parse import unquote

import msgspec
from flask import g, request, url_for
from flask.typing import ResponseReturnValue
from jinja2 import Environment

from fisher_grader.course.gradebook import Gradebook
from fisher_grader.errors import GraderError
from fisher_grader.reports.html.templating import environment
from fisher_grader.review.claims import Claims, Visitor, claims_in
from fisher_grader.review.publisher import Publisher

_LONGEST_NAME = 60
_Record = TypeVar("_Record")


@dataclass(frozen=True)
class Site:
    book: Gradebook
    publisher: Publisher
    marker: str
    """The name of whoever has typed none of their own into the page."""

    @property
    def visitor(self) -> Visitor:
        browser = g.setdefault("browser", request.cookies.get("browser") or secrets.token_hex(8))
        name = unquote(request.cookies.get("marker", "")).strip()[:_LONGEST_NAME]
        return Visitor(browser, name or self.marker)

    def claims(self) -> AbstractContextManager[Claims]:
        return claims_in(self.book.folder, self.visitor)

    def page(self, template: str, **values: object) -> str:
        return (
            _templates()
            .get_template(template)
            .render(
                values,
                title=self.book.settings.title,
                url_for=url_for,
                problem=self.publisher.problem,
                marker=self.visitor.name,
            )
        )

    def done(self, message: str, back: str, onward: str) -> ResponseReturnValue:
        """The reply to a change that is stored."""
        self.publisher.soon()
        return {"message": message, "back": back, "onward": onward}


@cache
def _templates() -> Environment:
    return environment(Path(__file__).parent / "templates")


def compile_templates() -> None:
    """Ahead of the first page, which would otherwise take twice as long as the rest."""
    for name in _templates().list_templates(["html"]):
        _templates().get_template(name)


def posted(record: type[_Record]) -> _Record:
    return msgspec.json.decode(request.get_data(), type=record)


def asked(record: type[_Record]) -> _Record:
    """What the address asks for."""
    return msgspec.convert(request.args.to_dict(), record, strict=False)


def typed_points(text: str) -> Decimal | None:
    """A fraction is refused, since 1/2 may mean a half or one point of two."""
    if not (text := text.strip()):
        return None
    if not re.fullmatch(r"\d{1,6}[.,]?|\d{0,6}[.,]\d{1,6}", text):
        raise GraderError(f"Give the points as a number such as 2 or 1.5, not {text!r}.")
    return Decimal(text.replace(",", "."))
