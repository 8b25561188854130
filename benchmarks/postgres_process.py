"""A PostgreSQL server of one's own, in a temporary folder and on a free loopback port."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from typing import Self

from deploy.kafka.cluster import HOST


def programs_folder() -> Path | None:
    """Debian keeps the server's programs off the PATH."""
    if found := shutil.which("initdb"):
        return Path(found).resolve().parent
    return max((path.parent for path in Path("/usr/lib/postgresql").glob("*/bin/initdb")), default=None)


class Postgres:
    """It has PostgreSQL's default settings, and asks for a password."""

    def __init__(self) -> None:
        self.password = secrets.token_hex(8)
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self._folder = Path(tempfile.mkdtemp(prefix="notesieve-postgres-"))
        with socket.create_server((HOST, 0)) as reserved:
            self.port = reserved.getsockname()[1]

    def __enter__(self) -> Self:
        (self._folder / "password").write_text(self.password)
        if self._user:
            for path in (self._folder, self._folder / "password"):
                shutil.chown(path, self._user)
        login = ("--username=notesieve", "--pwfile=password", "--auth=scram-sha-256")
        self._run("initdb", *login, "--encoding=UTF8", "--locale=C", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        if (self._folder / "data" / "postmaster.pid").exists():
            self.crash()
        shutil.rmtree(self._folder)

    def url(self, database: str = "postgres") -> str:
        return f"postgresql://notesieve:{self.password}@{HOST}:{self.port}/{database}"

    @property
    def pid(self) -> int:
        return int((self._folder / "data" / "postmaster.pid").read_text().partition("\n")[0])

    def start(self) -> None:
        self._run("pg_ctl", "start", "--log=log", "--timeout=300", f"--options=-h {HOST} -p {self.port} -k ''")

    def crash(self) -> None:
        """Stops it with no checkpoint, so that it must recover when it starts again."""
        self._run("pg_ctl", "stop", "--mode=immediate")

    def _run(self, program: str, *arguments: str) -> None:
        command = [str(Path(programs_folder() or "", program)), "--pgdata=data", *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, check=True, stdout=subprocess.DEVNULL)
