"""Public data sets, fetched on request and checked against their publishers' digests."""

from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from drift.errors import InputError
from drift.progress import Progress, part, silent
from tee4ehr.readers.physionet2012.dictionary import SETTINGS as P12

FOLDER = "downloads"
CHUNK = 2**16  # bytes


@dataclass(frozen=True)
class Source:
    title: str
    size: str
    notice: str
    credit: str
    url: str
    files: dict[str, str]
    """The SHA-256 digest of each file under `url`."""
    cohort: bool
    """Whether it holds stays to import, and not a table for drift."""


SOURCES = {
    "physionet2012": Source(
        title=P12.title,
        size="20 MB",
        notice="12,000 real, de-identified stays with their outcomes. Credit the source in what you publish.",
        credit=f"{P12.credit}.",
        url="https://physionet.org/files/challenge-2012/1.0.0/",
        files={
            "Outcomes-a.txt": "2613ea60ccda29f87571a7d6b09ad130858a8ccd66325bd073365925026883c2",
            "set-a.tar.gz": "8cb250f179cd0952b4b9ebcf8954b63d70383131670fac1cfee13deaa13ca920",
            "Outcomes-b.txt": "1305f29734da374a809483229a99f33a9230aa8d4fa74b1a2d6ad788136423d5",
            "set-b.tar.gz": "b1637a2a423a8e76f8f087896cfc5fdf28f88519e1f4e874fbda69b2a64dac30",
            "Outcomes-c.txt": "0b32dcb7753c0f18f2f5fde498a28618b8879c5e527ce0dae8ad120dd7e205c9",
            "set-c.tar.gz": "a4a56b95bcee4d50a3874fe298bf2998f2ed0dd98a676579573dc10419329ee1",
        },
        cohort=True,
    ),
    "nhds": Source(
        title="US National Hospital Discharge Survey: 32,577 stays from 2000 to 2010",
        size="0.6 MB",
        notice="By law, these data serve statistical reporting and analysis only. "
        "Never try to identify a person or an establishment.",
        credit="National Center for Health Statistics, CDC; sampled for EHRtemporalVariability "
        "by Sáez, Gutiérrez-Sacristán, Kohane, García-Gómez and Avillach.",
        url="https://raw.githubusercontent.com/hms-dbmi/EHRtemporalVariability/"
        "038e6c5b9ed8fb88f46cf0be2519f0ed2a823adf/inst/extdata/",
        files={"nhdsSubset.csv.xz": "51af1c472fe67b0ad598444bee6749a931b5e1176f967e25c6802dd342d661f7"},
        cohort=False,
    ),
}


class Store(Protocol):
    """What downloads need of a workspace."""

    @property
    def root(self) -> Path | None: ...

    def folder(self, name: str) -> Path: ...


def find_source(name: str) -> Source:
    if name not in SOURCES:
        raise InputError(f"There is no data set called '{name}'. Choose {' or '.join(SOURCES)}.")
    return SOURCES[name]


def downloaded(workspace: Store, name: str) -> Path | None:
    """Where a complete download is: its one file, or the folder of its several."""
    if workspace.root is None:
        return None
    files = [workspace.root / FOLDER / name / file for file in find_source(name).files]
    return _location(files) if all(file.is_file() for file in files) else None


def download(workspace: Store, name: str, progress: Progress = silent, mirror: str | None = None) -> Path:
    """Fetches the files that are missing or altered. `mirror` is the address of a folder with copies."""
    source = find_source(name)
    base = (mirror or source.url).rstrip("/")
    if not base.lower().startswith(("https://", "http://")):
        raise InputError("A mirror's address starts with https:// or http://.")
    files = [workspace.folder(FOLDER) / name / file for file in source.files]
    for done, file in enumerate(files):
        step = part(progress, done / len(files), (done + 1) / len(files))
        _fetch(f"{base}/{file.name}", source.files[file.name], file, _Bar(step, f"Downloading {file.name}"))
    return _location(files)


def _location(files: list[Path]) -> Path:
    return files[0] if len(files) == 1 else files[0].parent


@dataclass
class _Bar:
    """A progress bar as pooch expects one."""

    progress: Progress
    message: str
    total: int = 0
    received: int = 0

    def update(self, count: int) -> None:
        self.received += count
        self.progress(min(self.received / self.total, 1) if self.total else 0, self.message)

    def reset(self) -> None:
        self.received = 0

    def close(self) -> None:
        self.progress(1, self.message)


def _fetch(url: str, digest: str, file: Path, bar: _Bar) -> None:
    import pooch
    import requests

    pooch.get_logger().setLevel("WARNING")
    downloader = pooch.HTTPDownloader(progressbar=bar, chunk_size=CHUNK)
    bar.update(0)
    try:
        pooch.retrieve(url, f"sha256:{digest}", file.name, file.parent, downloader=downloader)
    except requests.HTTPError as error:
        status = error.response.status_code if error.response is not None else "an error"
        raise InputError(f"The server answered {status} for {file.name}. Try again later.") from error
    except requests.RequestException as error:
        raise InputError(
            f"{file.name} couldn't be fetched. Check the connection and try again; finished files are kept."
        ) from error
    except ValueError as error:
        raise InputError(
            f"{file.name} arrived with another checksum than the published file's, so it was not kept. "
            "A proxy or a sign-in page may be in the way."
        ) from error
