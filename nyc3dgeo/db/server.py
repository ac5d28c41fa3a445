"""The embedded server: one for each user, installed and started on first use."""

import secrets
import shutil
import socket
import subprocess
import time
from pathlib import Path
from urllib.parse import quote

import psycopg
from filelock import FileLock

from nyc3dgeo.db.account import (
    give_to_server,
    make_server_folder,
    readable_by_server,
    run_as_server,
)
from nyc3dgeo.db.install import POSTGRES_MAJOR, ensure_installed
from nyc3dgeo.errors import DatabaseError
from nyc3dgeo.home import home

ROLE = "nyc3dgeo"
_LOOPBACK = "127.0.0.1"
_LONGEST_SOCKET_FOLDER = 85  # the system's limit, less the socket's own name
_START_TIMEOUT_S = 120
# Whoever can reach the socket can read the password beside it. A QGIS project then needs none.
_ACCESS = f"local all all trust\nhost all all {_LOOPBACK}/32 scram-sha-256\n"


class EmbeddedServer:
    @property
    def folder(self) -> Path:
        return (home() / "server").resolve()

    @property
    def exists(self) -> bool:
        return self._data.exists()

    def connect(self, database: str) -> psycopg.Connection:
        """Connect to a database that exists, starting the server if need be."""
        try:
            return self._connect(database)
        except psycopg.OperationalError, FileNotFoundError:
            self.start()
        return self._connect(database)

    def url(self, database: str) -> str:
        login = f"{ROLE}:{self._password}@{_LOOPBACK}:{self._port}"
        return f"postgresql://{login}/{quote(database, safe='')}"

    def start(self) -> None:
        with readable_by_server(), self._lock():
            make_server_folder(home() / "server")
            ensure_installed(self._programs)
            if not self.exists:
                self._create_cluster()
            if not self._is_running():
                self._configure()
                log = self._private / "log"
                started = self._pg_ctl("start", "--log", log, "--timeout", str(_START_TIMEOUT_S))
                if started.returncode:
                    raise DatabaseError(
                        f"The embedded PostgreSQL did not start. {log} ends:\n{_tail(log)}\n"
                        "Remove that cause, or use your own server with --db postgresql://..."
                    )
            self._wait_until_ready()

    def stop(self) -> bool:
        """Whether there was a server to stop."""
        if not self.exists:
            return False
        with self._lock():
            if not self._is_running():
                return False
            stopped = self._pg_ctl("stop", "--mode", "fast")
        if stopped.returncode:
            raise DatabaseError(f"The embedded PostgreSQL did not stop: {stopped.stderr.strip()}")
        return True

    @property
    def _programs(self) -> Path:
        return self.folder / f"postgresql-{POSTGRES_MAJOR}"

    @property
    def _private(self) -> Path:
        return self.folder / "private"

    @property
    def _data(self) -> Path:
        return self._private / "data"

    @property
    def _socket_folder(self) -> str:
        """Empty where the path cannot name a socket; loopback serves alone then."""
        folder = str(self._private)
        return (
            folder if len(folder.encode()) <= _LONGEST_SOCKET_FOLDER and "," not in folder else ""
        )

    @property
    def _password(self) -> str:
        return (self._private / "password").read_text()

    @property
    def _port(self) -> int:
        return int((self._private / "port").read_text())

    def _lock(self) -> FileLock:
        home().mkdir(parents=True, exist_ok=True)
        return FileLock(home() / "server.lock")

    def _connect(self, database: str) -> psycopg.Connection:
        return psycopg.connect(
            host=self._socket_folder or _LOOPBACK,
            port=self._port,
            user=ROLE,
            password=self._password,
            dbname=database,
            sslmode="disable",
            connect_timeout=10,
            autocommit=True,
        )

    def _create_cluster(self) -> None:
        self._private.mkdir(mode=0o700, exist_ok=True)
        give_to_server(self._private)
        password_file = self._write("password", secrets.token_urlsafe(24))
        unfinished = self._private / "unfinished"
        shutil.rmtree(unfinished, ignore_errors=True)
        created = self._run(
            "initdb",
            f"--pgdata={unfinished}",
            f"--username={ROLE}",
            f"--pwfile={password_file}",
            "--auth=scram-sha-256",
            "--encoding=UTF8",
            "--locale-provider=builtin",
            "--builtin-locale=C.UTF-8",
        )
        if created.returncode:
            raise DatabaseError(
                f"PostgreSQL could not make its data folder in {self._private}: "
                f"{created.stderr.strip()}\nSet NYC3DGEO_HOME to a folder on a local disk."
            )
        with (unfinished / "postgresql.conf").open("a") as configuration:
            configuration.write("\ninclude '../settings.conf'\n")
        unfinished.rename(self._data)

    def _configure(self) -> None:
        # The same port as last time keeps saved connections working.
        port = _free_port(self._port if (self._private / "port").exists() else 0)
        self._write("port", str(port))
        settings = {
            "listen_addresses": _LOOPBACK,
            "port": str(port),
            "unix_socket_directories": self._socket_folder and f'"{self._socket_folder}"',
            "unix_socket_permissions": "0700",
            "hba_file": str(self._write("hba.conf", _ACCESS)),
            "shared_buffers": "256MB",
            "work_mem": "32MB",
            "random_page_cost": "1.1",
            "jit": "off",
        }
        quoted = {name: value.replace("'", "''") for name, value in settings.items()}
        self._write("settings.conf", "".join(f"{k} = '{v}'\n" for k, v in quoted.items()))

    def _write(self, name: str, text: str) -> Path:
        unfinished = self._private / f"{name}.new"
        unfinished.unlink(missing_ok=True)
        with unfinished.open("x") as file:
            file.write(text)
        give_to_server(unfinished)
        return unfinished.replace(self._private / name)

    def _is_running(self) -> bool:
        return self._pg_ctl("status").returncode == 0

    def _wait_until_ready(self) -> None:
        """A server that is recovering from a crash runs, but takes no connections yet."""
        deadline = time.monotonic() + _START_TIMEOUT_S
        while True:
            try:
                self._connect("postgres").close()
                return
            except psycopg.OperationalError as error:
                if time.monotonic() > deadline or not self._is_running():
                    raise DatabaseError(
                        f"The embedded PostgreSQL in {self.folder} does not answer: {error}\n"
                        "Run `nyc3dgeo db stop`, then try again."
                    ) from error
                time.sleep(0.2)

    def _pg_ctl(self, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        return self._run("pg_ctl", "--pgdata", self._data, *arguments)

    def _run(self, program: str, *arguments: str | Path) -> subprocess.CompletedProcess[str]:
        environment = {
            "PROJ_DATA": str(self._programs / "share/proj"),
            "PROJ_NETWORK": "OFF",
            "GDAL_DATA": str(self._programs / "share/gdal"),
        }
        return run_as_server([self._programs / "bin" / program, *arguments], environment)


def _free_port(preferred: int) -> int:
    try:
        probe = socket.create_server((_LOOPBACK, preferred))
    except OSError:
        probe = socket.create_server((_LOOPBACK, 0))
    with probe:
        return int(probe.getsockname()[1])


def _tail(log: Path) -> str:
    return "\n".join(log.read_text(errors="replace").splitlines()[-4:]) if log.exists() else ""
