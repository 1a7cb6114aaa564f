"""Serves the review page on this machine alone."""

import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from werkzeug.serving import WSGIRequestHandler, make_server

from fisher_grader.course.gradebook import Gradebook
from fisher_grader.course.publish import publish
from fisher_grader.course.replay import Replayer
from fisher_grader.course.specs import complete
from fisher_grader.errors import GraderError
from fisher_grader.execution.sandbox import Confine
from fisher_grader.review.app import create_app
from fisher_grader.review.publisher import Publisher

_LOOPBACK = "127.0.0.1"


class _QuietHandler(WSGIRequestHandler):
    def log_request(self, code: int | str = "-", size: int | str = "-") -> None:
        """Every path holds the token, so none is logged."""


@contextmanager
def serving(
    folder: Path, port: int = 0, *, marker: str = "", confine: Confine = Confine.REQUIRED
) -> Iterator[str]:
    """Gives the page's address. On leaving, the files in `folder` are brought up to date with the marks."""
    with Gradebook(folder) as book, _listen(port) as listener, Replayer(book, confine) as replayer:
        complete(book)
        publisher = Publisher(lambda: publish(book))
        token = secrets.token_urlsafe(24)
        app = create_app(book, publisher, replayer, token, marker)
        server = make_server(
            _LOOPBACK, port, app, threaded=True, request_handler=_QuietHandler, fd=listener.fileno()
        )
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        if book.unpublished():
            publisher.soon()
        try:
            yield f"http://{_LOOPBACK}:{listener.getsockname()[1]}/{token}/"
        finally:
            server.shutdown()
            publisher.finish()


def _listen(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise GraderError(f"Cannot listen on port {port}: {error.strerror}. Try another --port.") from error
