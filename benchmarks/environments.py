"""Each peer gets an environment of its own, which uv (`pip install uv`) fills from the pins in `peers/`."""

import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

from uv import find_uv_bin

PEERS = Path(__file__).parent / "peers"
ENVIRONMENTS = Path(tempfile.gettempdir()) / "tee4ehr-peers"
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def environment(peer: str, parent: Path = ENVIRONMENTS, *, borrow: bool = False) -> Path:
    """Its Python. With `borrow`, what the pins leave out comes from this one, so both sides run the same torch."""
    parent.mkdir(mode=0o700, exist_ok=True)
    folder, uv = parent / peer, find_uv_bin()
    python = folder / ("Scripts" if os.name == "nt" else "bin") / "python"
    subprocess.run([uv, "venv", "-q", "--allow-existing", "-p", sys.executable, folder], check=True)
    subprocess.run([uv, "pip", "sync", "-q", "-p", python, PEERS / f"{peer}.txt"], check=True)
    if borrow:
        packages = Path(sysconfig.get_path("purelib", "venv", {"base": str(folder)}))
        (packages / "project.pth").write_text(sysconfig.get_path("purelib"), encoding="utf-8")
    return python
