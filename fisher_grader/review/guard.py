"""Who may use the page: whoever holds its address, from this machine, and no other site on their behalf.

The token is the first part of every path. A cookie would be sent to every other server on this machine too.
"""

from hmac import compare_digest

from flask import Flask, Response, request

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'unsafe-inline'; img-src data:;"
        " font-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_LOCAL_NAMES = {"127.0.0.1", "localhost"}


def protect(app: Flask, token: str) -> None:
    @app.before_request
    def refuse_strangers() -> Response | None:
        # A site that points its own name at 127.0.0.1 still sends that name. Any port will do, for tunnels.
        is_local = request.host.partition(":")[0] in _LOCAL_NAMES
        has_token = compare_digest(request.path[1:].partition("/")[0].encode(), token.encode())
        is_ours = request.origin in (None, f"http://{request.host}")
        if is_local and has_token and is_ours:
            return None
        return Response("Open the address that `fisher-grader review` printed.", 403, mimetype="text/plain")

    @app.after_request
    def confine_page(response: Response) -> Response:
        response.headers.update(_HEADERS)
        return response
