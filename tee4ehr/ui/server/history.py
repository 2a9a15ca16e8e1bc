"""One action is one step of the browser's history.

Streamlit adds a step for every key that a page writes into the address, even while it loads, and has no way to
replace one. So only the first change after a gesture is let through as a step, and the others amend that step.
The script must be there before the first run, which is why it is in the document and not on the page.
"""

from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from tee4ehr.ui.server.gate import DOWNLOADS
from tee4ehr.ui.server.requests import route

SCRIPT = b"""<script>{
let acted = false;
for (const gesture of ["pointerdown", "keydown", "input", "drop"]) addEventListener(gesture, () => acted = true, true);
addEventListener("click", event => acted ||= !event.detail, true);  // a screen reader's, which has no pointer
addEventListener("popstate", () => acted = false);
const push = history.pushState.bind(history);
history.pushState = (...step) => {
    acted ? push(...step) : history.replaceState(...step);
    acted = false;
};
}</script>"""
WHOLE_AND_PLAIN = (b"accept-encoding", b"if-none-match", b"if-modified-since", b"range")
"""Without these headers, the document comes whole and uncompressed."""


@dataclass
class History:
    app: ASGIApp

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if _asks_for_a_page(scope):
            headers = [header for header in scope["headers"] if header[0] not in WHOLE_AND_PLAIN]
            scope, send = {**scope, "headers": headers}, _with_script(send)
        await self.app(scope, receive, send)


def _asks_for_a_page(scope: Scope) -> bool:
    return (
        scope["type"] == "http"
        and scope["method"] == "GET"
        and "text/html" in Headers(scope=scope).get("Accept", "")
        and not route(scope).startswith(DOWNLOADS)
    )


def _with_script(send: Send) -> Send:
    start: Message = {}
    parts: list[bytes] = []

    async def sending(message: Message) -> None:
        if message["type"] == "http.response.start" and "text/html" in Headers(scope=message).get(
            "Content-Type", ""
        ):
            start.update(message)
        elif not start:
            await send(message)
        else:
            parts.append(message.get("body", b""))
            if not message.get("more_body"):
                body = b"".join(parts).replace(b"</head>", SCRIPT + b"</head>", 1)
                MutableHeaders(scope=start)["Content-Length"] = str(len(body))
                await send(start)
                await send({"type": "http.response.body", "body": body})

    return sending
