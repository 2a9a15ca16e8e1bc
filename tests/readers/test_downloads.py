"""Every download here comes from a server on loopback."""

import hashlib
import shutil
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from drift.errors import InputError
from tee4ehr.readers.downloads import CHUNK, SOURCES, download, downloaded
from tee4ehr.workspace import Workspace

TABLE = "nhdsSubset.csv.xz"
PUBLISHED = dict(SOURCES)


class Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def copyfile(self, source, target):
        self.server.served.append(self.path.rpartition("/")[2])
        target.write(source.read(self.server.hangs_up_after))


@pytest.fixture(autouse=True)
def server(tmp_path, tiny_p12, monkeypatch):
    """Stands in for both publishers, with made-up files."""
    folder = tmp_path / "public"
    shutil.make_archive(str(folder / "set-a"), "gztar", tiny_p12, "set-a")
    shutil.copy(tiny_p12 / "Outcomes-a.txt", folder)
    (folder / TABLE).write_bytes(b"x" * 4 * CHUNK)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
        server.folder, server.served, server.hangs_up_after = folder, [], None
        server.url = f"http://127.0.0.1:{server.server_port}/"
        for name, files in {"physionet2012": ["Outcomes-a.txt", "set-a.tar.gz"], "nhds": [TABLE]}.items():
            digests = {file: digest(folder / file) for file in files}
            monkeypatch.setitem(SOURCES, name, replace(SOURCES[name], url=server.url, files=digests))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("TEE4EHR_MIRROR", raising=False)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def workspace():
    return Workspace.open()


def digest(file):
    return hashlib.sha256(file.read_bytes()).hexdigest()


def test_a_table_arrives_whole_with_rising_progress(server, workspace):
    assert downloaded(workspace, "nhds") is None
    seen = []
    path = download(workspace, "nhds", lambda fraction, _: seen.append(fraction))
    assert path == downloaded(workspace, "nhds")
    assert digest(path) == digest(server.folder / TABLE)
    assert seen == sorted(seen) and {0, 0.5, 1} <= set(seen)
    assert downloaded(Workspace.demo(), "nhds") is None


def test_only_missing_or_altered_files_are_fetched(server, workspace):
    folder = download(workspace, "physionet2012")
    (folder / "Outcomes-a.txt").write_text("edited")
    download(workspace, "physionet2012")
    assert server.served == ["Outcomes-a.txt", "set-a.tar.gz", "Outcomes-a.txt"]


@pytest.mark.parametrize(
    ("mishap", "message"),
    [
        (lambda server: (server.folder / "set-a.tar.gz").write_text("Sign in"), "another checksum"),
        (lambda server: (server.folder / "set-a.tar.gz").unlink(), "answered 404"),
        (lambda server: setattr(server, "hangs_up_after", 4000), "Check the connection"),
    ],
)
def test_a_failure_is_named_and_keeps_finished_files_only(mishap, message, server, workspace, refusal):
    mishap(server)
    assert message in refusal("download", "physionet2012")
    assert [file.name for file in workspace.root.glob("downloads/*/*")] == ["Outcomes-a.txt"]
    assert downloaded(workspace, "physionet2012") is None
    assert workspace.find("cohort", "physionet2012") is None


def test_physionet_becomes_a_cohort_and_replaces_none(server, workspace, command, refusal):
    result = command("download", "physionet2012")
    assert (result["patients"], result["outcome_rate"]) == (80, 0.25)
    assert len(workspace.cohort("physionet2012")) == 80
    assert "exists" in refusal("download", "physionet2012")
    assert command("download", "physionet2012", "--name", "again")["cohort"] == "again"
    assert len(server.served) == 2


def test_mistakes_are_refused_before_any_request(server, refusal):
    assert "Choose physionet2012 or nhds" in refusal("download", "mimic")
    assert "starts with https://" in refusal("download", "nhds", "--mirror", "copies")
    with pytest.raises(InputError, match="read-only"):
        download(Workspace.demo(), "nhds")
    assert not server.served


def test_a_mirror_of_the_real_files_passes_the_published_digests(server, real_data, command, monkeypatch):
    shutil.copytree(real_data / "nhds", server.folder / "mirror", copy_function=shutil.copyfile)
    (server.folder / "mirror").chmod(0o700)
    monkeypatch.setitem(SOURCES, "nhds", replace(PUBLISHED["nhds"], url=server.url))
    result = command("download", "nhds", "--mirror", f"{server.url}mirror")
    assert Path(result["path"]).stat().st_size == 589_356
    assert "Never try to identify" in result["notice"]
    for name in ("Outcomes-a.txt", "Outcomes-b.txt", "Outcomes-c.txt"):
        assert digest(real_data / "physionet2012" / name) == PUBLISHED["physionet2012"].files[name]
