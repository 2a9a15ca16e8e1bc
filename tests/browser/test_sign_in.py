"""A team's server, with a real OpenID Connect provider on loopback."""

import json
import os
import re
import subprocess
import sys
from contextlib import suppress

import pytest
from playwright.sync_api import TimeoutError as PlaywrightTimeout
from playwright.sync_api import expect

from tee4ehr.locations import app_folder
from tee4ehr.ui.common.shell import FOOTER
from tee4ehr.workspace import Workspace, audit
from tests.signing_in import BOB, ENTRA, OBJECT, TENANT, write_secrets

PROVIDER = app_folder() / ".venv" / "provider"
START = """
import json, sys
from oidc_provider_mock import User, run_server_in_thread
with run_server_in_thread(user_claims=[User(**each) for each in json.loads(sys.argv[1])]) as server:
    print(server.server_port, flush=True)
    sys.stdin.read()
"""
ACCOUNTS = {
    "ann": {"email": "ann@example.org", "tid": TENANT, "oid": OBJECT},
    "eve": {"email": "ann@example.org", "tid": TENANT.replace("a", "f"), "oid": OBJECT},
}


@pytest.fixture
def provider(page):
    if not PROVIDER.is_dir():
        pytest.skip("The provider isn't installed: make .venv/provider")
    page.context.route("**/pico.min.css", lambda route: route.fulfill(body=""))  # its form's style sheet
    users = json.dumps([{"sub": name, "claims": claims} for name, claims in ACCOUNTS.items()])
    env = os.environ | {"PYTHONPATH": str(PROVIDER), "AUTHLIB_INSECURE_TRANSPORT": "1"}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", START, users], env=env, **pipes) as process:
        yield f"http://localhost:{int(process.stdout.readline())}"


def test_only_listed_users_get_in_and_what_they_open_is_logged(
    provider, serve, page, settle, tmp_path, home, capfd
):
    file = tmp_path / "secrets.toml"

    def configure(**changes):
        metadata = f"{provider}/.well-known/openid-configuration"
        changes = {"allowed_users": [ENTRA]} | changes
        write_secrets(file, redirect_uri=f"{address}/oauth2callback", server_metadata_url=metadata, **changes)

    def sign_in(name):
        page.get_by_role("button", name="Sign in").click()
        page.get_by_role("button", name=name, exact=True).click()

    write_secrets(file)
    address = serve(launcher=[sys.executable, "-m", "tee4ehr", "app", "--secrets", str(file), "--port"])
    configure()

    page.goto(f"{address}/Similar_patients")
    expect(page.get_by_text("Sign in to see this page")).to_be_visible()
    assert page.get_by_test_id("stSidebar").count() == 0
    sign_in("eve")
    expect(page.get_by_text("isn't on this server's list")).to_be_visible()
    assert page.get_by_test_id("stSidebar").count() == 0
    assert not home.exists()

    page.context.clear_cookies()
    page.goto(f"{address}/Similar_patients?k=3&tab=what-happened")
    sign_in("ann")
    expect(page.get_by_text(FOOTER)).to_be_visible()
    csv = page.get_by_role("button", name="Download CSV")
    expect(page.get_by_text("Predicted risk").first).to_be_visible()
    settle(page)
    assert re.match(rf"{address}/Similar_patients\?.*\bk=3", page.url)
    patient = page.get_by_label("Patient id").input_value()
    with page.expect_download() as download:
        csv.click()
    assert download.value.suggested_filename == "neighbors.csv"
    neighbor = re.search(r"\n([^,]+),", download.value.path().read_text(encoding="utf-8-sig"))[1]
    logged = [(each.user, each.action) for each in audit.entries(Workspace.open(home), patient=neighbor)]
    assert logged == [(ENTRA, "shown as neighbors"), (ENTRA, "downloaded neighbors.csv")]
    assert "opened" in [each.action for each in audit.entries(Workspace.open(home), ENTRA, patient)]

    # A download and a dialog each run without their page.
    configure(allowed_users=[BOB])
    csv.click()
    expect(page.get_by_text("Failed to generate file")).to_be_visible()
    configure()
    page.get_by_test_id("stSidebar").get_by_role("link", name="Attention").click()
    page.get_by_role("button", name="New subgroup").click()
    expect(page.get_by_role("dialog")).to_be_visible()
    settle(page)
    configure(session_hours=1e-6)
    with suppress(PlaywrightTimeout):  # The page may notice by itself first.
        page.get_by_role("radio", name="List of ids").click(timeout=3000)
    expect(page.get_by_text("Your sign-in has expired")).to_be_visible()
    expect(page.locator(".js-plotly-plot")).to_have_count(0)

    configure()
    page.reload()
    other, kept = page.context.new_page(), page.context.cookies()
    other.goto(f"{address}/Data")
    expect(other.get_by_text(FOOTER)).to_be_visible()
    assert page.request.get(download.value.url).status != 403
    page.get_by_role("button", name="Sign out").click()
    page.wait_for_url(f"{provider}/**")
    expect(other.get_by_text("Sign in to see this page")).to_be_visible()
    expect(other.get_by_text(FOOTER)).to_have_count(0)
    assert other.url.startswith(f"{address}/Data")
    assert page.request.get(download.value.url).status == 403
    page.context.add_cookies(kept)
    assert page.request.get(download.value.url).status == 403
    page.goto(f"{address}/Data")
    expect(page.get_by_text("You have signed out")).to_be_visible()
    sign_in("ann")
    expect(page.get_by_text(FOOTER)).to_be_visible()
    assert patient not in "".join(capfd.readouterr())
