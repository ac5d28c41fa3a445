"""Who runs the embedded server, and from which folder. PostgreSQL refuses to run as root."""

import os
import pwd
import subprocess
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path

from nyc3dgeo.home import ROOT_HOME, home
from nyc3dgeo.progress import warn


def _stand_in() -> pwd.struct_passwd | None:
    return pwd.getpwnam("nobody") if os.geteuid() == 0 else None


def run_as_server(
    command: Sequence[str | Path], environment: Mapping[str, str] | None = None
) -> subprocess.CompletedProcess[str]:
    account = _stand_in()
    return subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        cwd="/",
        env={"PATH": os.defpath, "LC_ALL": "C", **(environment or {})},
        user=account.pw_uid if account else None,
        group=account.pw_gid if account else None,
        extra_groups=[] if account else None,
        check=False,
    )


def give_to_server(path: Path) -> None:
    if account := _stand_in():
        os.chown(path, account.pw_uid, account.pw_gid)


@contextmanager
def readable_by_server() -> Iterator[None]:
    """Programs and folders made inside are open to the server's account, whatever root's umask."""
    if not _stand_in():
        yield
        return
    before = os.umask(0o022)
    try:
        yield
    finally:
        os.umask(before)


def make_server_folder(folder: Path) -> None:
    """Make `folder`, or a link in its place if the server's account cannot reach it there."""
    if folder.exists():
        return
    if not _stand_in() or run_as_server(["test", "-x", home()]).returncode == 0:
        folder.mkdir()
        return
    ROOT_HOME.mkdir(parents=True, exist_ok=True)
    reachable = Path(tempfile.mkdtemp(prefix="server-", dir=ROOT_HOME))
    reachable.chmod(0o755)
    folder.unlink(missing_ok=True)
    folder.symlink_to(reachable)
    warn(
        f"PostgreSQL cannot run as root, and no other user may enter {home()}, so the databases "
        f"are kept in {reachable}. To choose the place, set NYC3DGEO_HOME to a folder that "
        "other users can enter."
    )
