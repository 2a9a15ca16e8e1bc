"""A zip of a format's files, unpacked into scratch space so that every reader meets a folder."""

import shutil
import zipfile
import zlib
from pathlib import Path, PureWindowsPath

from drift.errors import InputError
from drift.tables import limits

MOST_FILES = 200_000


def unpack(source: Path, folder: Path) -> Path:
    """The folder that holds the files, below any that only wrap it. The limits are checked before any is written."""
    top = folder / (source.stem.strip(". ") or "files")
    try:
        with zipfile.ZipFile(source) as archive:
            entries = _files(archive, source)
            for parts, entry in entries:
                (file := top.joinpath(*parts)).parent.mkdir(parents=True, exist_ok=True)
                with archive.open(entry) as packed, file.open("xb") as plain:
                    shutil.copyfileobj(packed, plain)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise InputError(f"{source.name} is damaged or incomplete. Download it again.") from error
    except FileExistsError as error:
        raise InputError(f"{source.name} holds two files called {Path(error.filename).name}.") from error
    except OSError as error:
        raise InputError(
            f"{source.name} couldn't be unpacked ({error.strerror}). Unpack it first."
        ) from error
    while len(inside := list(top.iterdir())) == 1 and inside[0].is_dir() and inside[0].name != "data":
        top = inside[0]
    return top


def check_method(source: Path, entry: zipfile.ZipInfo) -> None:
    """Python unpacks the other methods without a bound, whatever size the entry states."""
    if entry.flag_bits & 1 or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(f"{source.name} has a password or an unusual compression. Unpack it first.")


def _files(archive: zipfile.ZipFile, source: Path) -> list[tuple[tuple[str, ...], zipfile.ZipInfo]]:
    """Without hidden files, and so without any whose path climbs out of the folder."""
    entries = []
    for entry in archive.infolist():
        name = PureWindowsPath(entry.filename)
        parts = name.parts[bool(name.anchor) :]
        hidden = any(part.startswith((".", "__MACOSX")) or ":" in part for part in parts)
        if parts and not hidden and not entry.filename.endswith(("/", "\\")):
            check_method(source, entry)
            entries.append((parts, entry))
    if not entries:
        raise InputError(f"{source.name} holds no files.")
    size = sum(entry.file_size for _, entry in entries)
    limits.check(source.name, len(entries), MOST_FILES, "{count} files", "Unpack it first")
    limits.check(source.name, size, limits.MAX_BYTES, "{size}", "Unpack it first")
    limits.check_expansion(source.name, size, source.stat().st_size)
    return entries
