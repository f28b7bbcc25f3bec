"""The marking site as a WSGI application, and who may use it.

A marker's secret is the first part of every address. There are no cookies, since a browser would send those
to every other server on this machine, and along with other sites' requests.
"""

import contextlib
import secrets
import sqlite3
from typing import Any

import flask
from werkzeug.exceptions import HTTPException

from autograder.classroom.marking import class_views, task_views
from autograder.classroom.marking.desk import Desk, Visit
from autograder.classroom.marking.store import ConflictError, open_store
from autograder.errors import AutograderError

_MAX_REQUEST_BYTES = 8_000_000
_LOOPBACK_NAMES = ("127.0.0.1", "localhost")
_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; style-src 'self' 'unsafe-inline'; "
        "img-src data:; frame-src blob:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def make_app(desk: Desk) -> flask.Flask:
    app = flask.Flask(__name__, static_url_path="/<secret>/static")
    app.config.update(MAX_CONTENT_LENGTH=_MAX_REQUEST_BYTES, MAX_FORM_MEMORY_SIZE=_MAX_REQUEST_BYTES)
    app.register_blueprint(task_views.views, url_prefix="/<secret>")
    app.register_blueprint(class_views.views, url_prefix="/<secret>")

    @app.url_value_preprocessor
    def take_secret(endpoint: str | None, values: dict[str, Any] | None) -> None:
        flask.g.secret = values.pop("secret") if values else ""

    @app.before_request
    def admit() -> None:
        _refuse_other_sites(flask.request)
        flask.g.closing = contextlib.ExitStack()
        store = flask.g.closing.enter_context(open_store(desk.folder))
        given = flask.g.secret.encode(errors="replace")
        names = [name for name, own in store.markers().items() if secrets.compare_digest(own.encode(), given)]
        if names:
            flask.g.visit = Visit(desk, store, names[0])
        elif flask.request.url_rule or flask.request.path == "/":
            flask.abort(403, "Open your own link, which `autograder mark` printed.")

    @app.teardown_request
    def close_store(error: BaseException | None) -> None:
        flask.g.get("closing", contextlib.ExitStack()).close()

    @app.after_request
    def add_headers(response: flask.Response) -> flask.Response:
        response.headers.update(_HEADERS)
        return response

    app.register_error_handler(HTTPException, lambda error: _refusal(error.description, error.code))
    app.register_error_handler(ConflictError, lambda error: _refusal(str(error), 409))
    app.register_error_handler(AutograderError, lambda error: _refusal(str(error), 400))
    app.register_error_handler(sqlite3.Error, lambda error: _refusal(f"Not saved: {error}.", 500))
    return app


def _refuse_other_sites(request: flask.Request) -> None:
    # Any port will do, since SSH may forward another. Any other host name could be DNS rebinding.
    if request.host.partition(":")[0] not in _LOOPBACK_NAMES:
        flask.abort(403, "This site answers only at 127.0.0.1 and localhost.")
    own_origin = f"http://{request.host}"
    is_own = request.headers.get("Origin", own_origin) == own_origin
    is_own &= request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
    follows_a_link = request.method == "GET" and request.headers.get("Sec-Fetch-Dest") == "document"
    if not is_own and not follows_a_link:
        flask.abort(403, "Other sites cannot use this one.")


def _refusal(message: str, status: int) -> flask.Response:
    return flask.Response(message.encode(errors="replace"), status, mimetype="text/plain")
