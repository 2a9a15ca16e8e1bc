"""Ten signed-in people browse one cohort at once: how long each answer takes.

    python -m benchmarks.team [MODEL COHORT]

The workspace holds what `tee4ehr prepare` stores for the same words; it is copied, and left as it was. Each person is a
websocket that sends what a browser would. An answer lasts until the page has run to its end with no progress bar left.
The browser's own drawing is not in it: `benchmarks.clicks` has that.
"""

import argparse
import asyncio
import json
import os
import random
import secrets
import shutil
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pandas as pd
import psutil
from streamlit.proto.BackMsg_pb2 import BackMsg
from streamlit.proto.ForwardMsg_pb2 import ForwardMsg
from streamlit.web.server.starlette.starlette_app_utils import create_signed_value, generate_xsrf_token_string
from websockets.asyncio.client import ClientConnection, connect

from benchmarks.clicks import cpu, server
from tee4ehr.analysis.lookup import stay_key
from tee4ehr.workspace import Workspace

TARGET = 2.0
RESULTS = Path(__file__).parent / "results" / "team.json"
SETTINGS = """
[auth]
redirect_uri = "http://127.0.0.1/oauth2callback"
cookie_secret = "{secret}"
client_id = "unused"
client_secret = "unused"
server_metadata_url = "http://127.0.0.1/unused"
allowed_users = {users}
"""

Click = tuple[str, str, dict[str, str]]
"""Its name, its page, and the choices that it changes. The app keeps every choice in the address."""


def tour(stays: Sequence[str], chance: random.Random) -> Iterator[Click]:
    def patient() -> dict[str, str]:
        return {"stay": chance.choice(stays), "tab": "their-course"}

    yield "Open Home", "", {}
    yield "Open the map", "Patient_map", {}
    yield "Recolour the map", "Patient_map", {"colour": "risk"}
    yield "Open a patient", "Similar_patients", patient()
    yield "Change the tab", "Similar_patients", {"tab": chance.choice("1234")}
    yield "Open a patient", "Similar_patients", patient()
    yield "Change the match", "Similar_patients", {"match": chance.choice(["ordering", "physiology", "both"])}
    yield "Open Attention", "Attention", {"part": "ordering"}
    yield "Show Table 1", "Attention", {"part": "who"}
    yield "Open a patient", "Similar_patients", patient()
    yield "Open Models", "Models", {}


def signed_in(address: str, secret: str, user: str) -> connect:
    """With the cookie that the server would have set after the provider's answer."""
    claims = {"email": user, "email_verified": True, "exp": time.time() + 3600}
    session = json.dumps(claims | {"is_logged_in": True, "origin": address})
    cookie, token = (
        create_signed_value(secret, "_streamlit_user", session).decode(),
        generate_xsrf_token_string(),
    )
    return connect(
        f"{address.replace('http', 'ws')}/_stcore/stream",
        origin=address,
        subprotocols=["streamlit", token],
        additional_headers={"Cookie": f"_streamlit_user={cookie}; _streamlit_xsrf={token}"},
        max_size=None,
        proxy=None,
        ping_interval=None,
    )


async def answer(socket: ClientConnection, page: str, query: dict[str, str]) -> str:
    """Returns the page's text."""
    asked = BackMsg()
    asked.rerun_script.page_name = page
    asked.rerun_script.query_string = "&".join(f"{key}={value}" for key, value in query.items())
    await socket.send(asked.SerializeToString())
    waiting, poll, said = False, None, []
    while True:
        message = ForwardMsg.FromString(await socket.recv())
        element = message.delta.new_element
        kind = element.WhichOneof("type")
        if kind == "exception" or (kind == "alert" and element.alert.format == element.alert.ERROR):
            raise SystemExit(f"{page or 'Home'} failed: {element}")
        if kind == "button" and element.button.label.startswith(("Sign in", "Prepare")):
            raise SystemExit(f"{page or 'Home'} shows only '{element.button.label}'.")
        if message.HasField("new_session"):
            waiting = False
        if message.HasField("navigation"):  # Without these two, a poll's rerun would show Home.
            asked.rerun_script.page_script_hash = message.navigation.page_script_hash
        if message.HasField("page_info_changed"):
            asked.rerun_script.query_string = message.page_info_changed.query_string
        if message.HasField("auto_rerun") and message.auto_rerun.interval <= 1:
            poll = message.auto_rerun
        said.append(element.markdown.body)
        waiting |= kind == "progress"
        if (
            message.HasField("script_finished")
            and message.script_finished != message.FINISHED_EARLY_FOR_RERUN
        ):
            if not waiting:
                return " ".join(said)
            await asyncio.sleep(poll.interval)
            asked.rerun_script.fragment_id, asked.rerun_script.is_auto_rerun = poll.fragment_id, True
            await socket.send(asked.SerializeToString())


async def browse(
    connection: connect,
    clicks: Sequence[Click],
    choice: dict[str, str],
    pauses: Iterator[float],
    process: psutil.Process,
) -> list[dict[str, Any]]:
    answers, query, last = [], choice, None
    async with connection as socket:
        for name, page, changes in clicks:
            await asyncio.sleep(next(pauses))
            query, last = (query if page == last else choice) | changes, page
            started, used = time.perf_counter(), cpu([process])
            await answer(socket, page, query)
            answers.append(
                {"click": name, "seconds": time.perf_counter() - started, "cpu": cpu([process]) - used}
            )
    return answers


async def measure(
    options: argparse.Namespace, process: psutil.Process, address: str, secret: str
) -> dict[str, Any]:
    cohort = Workspace.open().cohort(options.cohort)
    stays = [stay_key(cohort, row) for row in random.Random(0).choices(cohort.eligible.nonzero()[0], k=1000)]
    choice = {"cohort": options.cohort, "model": options.model}

    async def person(number: int, think: float) -> pd.DataFrame:
        chance = random.Random(number)
        clicks = list(tour(stays, chance))
        # Each begins at another page, as people do.
        start = chance.choice([place for place, click in enumerate(clicks) if click[0].startswith("Open")])
        pauses = iter([chance.uniform(0, 2 * think) for _ in clicks])
        connection = signed_in(address, secret, f"user{number}@example.org")
        return pd.DataFrame(
            await browse(connection, clicks[start:] + clicks[:start], choice, pauses, process)
        )

    first, alone = await person(options.people, 0), await person(options.people + 1, 0)
    started, used = time.perf_counter(), cpu([process])
    team = pd.concat(
        await asyncio.gather(*(person(number, options.think) for number in range(options.people)))
    )
    elapsed, used = time.perf_counter() - started, cpu([process]) - used
    hour: list[Click] = [("Move the hour", "Similar_patients", {"stay": stays[0], "hour": "24"})]
    [moved] = await browse(signed_in(address, secret, "user0@example.org"), hour, choice, iter([0]), process)
    table = pd.DataFrame(
        {
            "First after a start (s)": first.groupby("click")["seconds"].max(),
            "Alone (s)": alone.groupby("click")["seconds"].mean(),
            "Server CPU (s)": alone.groupby("click")["cpu"].mean(),
            "Together, median (s)": team.groupby("click")["seconds"].median(),
            "Together, slowest (s)": team.groupby("click")["seconds"].max(),
        }
    ).loc[list(dict.fromkeys(name for name, _, _ in tour(stays, random.Random(0))))]
    return {
        "stays": len(cohort),
        "people": options.people,
        "think": options.think,
        "answers": len(team),
        "within_target": int((team["seconds"] <= TARGET).sum()),
        "median": team["seconds"].median(),
        "slowest": team["seconds"].max(),
        "elapsed": elapsed,
        "new_hour": moved["seconds"],
        "new_hour_cpu": moved["cpu"],
        "cpu_per_answer": used / len(team),
        "megabytes": process.memory_info().rss / 2**20,
        "load": psutil.getloadavg()[0],
        "cores": psutil.cpu_count(),
        "clicks": table.round(2).to_dict("index"),
    }


def report(result: dict[str, Any]) -> str:
    table = pd.DataFrame(result["clicks"]).T
    rows = [["Click", *table], ["---"] * (table.shape[1] + 1)]
    rows += [[name, *(f"{each:.2f}" for each in row)] for name, row in table.iterrows()]
    summary = (
        "{people} people on {stays:,} stays, thinking {think:g} s on average: {within_target} of {answers} answers "
        "within 2 s, median {median:.2f} s, slowest {slowest:.2f} s, in {elapsed:.0f} s.\n"
        "The server used {cpu_per_answer:.2f} CPU seconds an answer and {megabytes:,.0f} MB. "
        "Load average {load:.1f} on {cores} cores.\n"
        "Alone, an hour that nobody had asked for took {new_hour:.1f} s ({new_hour_cpu:.1f} CPU seconds)."
    )
    return "\n".join([*(f"| {' | '.join(row)} |" for row in rows), "", summary.format(**result)])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", nargs="?", default="physionet2012")
    parser.add_argument("cohort", nargs="?", default="physionet2012")
    parser.add_argument("--people", type=int, default=10)
    parser.add_argument(
        "--think", type=float, default=4, help="Mean seconds between an answer and the next click."
    )
    options = parser.parse_args()

    secret, users = (
        secrets.token_hex(32),
        [f"user{number}@example.org" for number in range(options.people + 2)],
    )
    with tempfile.TemporaryDirectory() as folder:
        settings = Path(folder, "secrets.toml")
        settings.write_text(SETTINGS.format(secret=secret, users=json.dumps(users)), encoding="utf-8")
        home = shutil.copytree(Workspace.open().root, Path(folder, "workspace"))
        os.environ.update(TEE4EHR_HOME=str(home), STREAMLIT_SECRETS_FILES=str(settings))
        with server() as (process, address):
            result = asyncio.run(measure(options, process, address, secret))
    RESULTS.write_text(json.dumps(result, indent=1) + "\n", encoding="utf-8")
    print(report(result))


if __name__ == "__main__":
    main()
