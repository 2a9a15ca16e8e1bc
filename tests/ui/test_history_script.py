from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.responses import FileResponse
from starlette.routing import Route
from starlette.testclient import TestClient

from tee4ehr.ui.server.history import SCRIPT, History


def test_a_page_gets_the_script_even_if_cached_and_a_downloaded_report_does_not(tmp_path):
    document = b"<html><head>" + b" " * 200_000 + b"</head></html>"
    (file := tmp_path / "index.html").write_bytes(document)
    routes = [Route("/{path:path}", lambda request: FileResponse(file))]
    app = Starlette(routes=routes, middleware=[Middleware(History), Middleware(GZipMiddleware)])
    client = TestClient(app, headers={"Accept": "text/html"})

    report = client.get("/media/report.html")
    page = client.get("/Attention", headers={"If-None-Match": report.headers["ETag"], "Range": "bytes=0-9"})
    assert report.content == document
    assert page.content == document.replace(b"</head>", SCRIPT + b"</head>")
    assert int(page.headers["Content-Length"]) == len(page.content)
