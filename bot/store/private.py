"""The private Postgres: fetched on first use, and shared by the processes of one data folder.

Three file locks, which the kernel frees however a process ends, keep those processes in step.
Whoever starts or stops the server holds `gate`, everyone who needs the server shares `users`, and
the server's own processes inherit `server`.
"""

import asyncio
import fcntl
import hashlib
import logging
import os
import pwd
import shutil
import stat
import subprocess
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from typing import IO

import platformdirs
from psycopg import pq

MAJOR_VERSION = 18
PATIENCE_SECONDS = 120
ROLE = "deskhand"
PORT = 5432  # only names the socket
SETTINGS = {
    "listen_addresses": "",
    "unix_socket_permissions": "0700",
    "max_connections": "200",
    "timezone": "UTC",
    # A failed statement, its error and the error's detail can all quote a requester.
    "log_min_messages": "log",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}

logger = logging.getLogger(__name__)


class PostgresUnavailable(Exception):
    """The private Postgres could not be fetched, started or stopped. The message says why."""


@asynccontextmanager
async def running(data_dir: Path) -> AsyncIterator[str]:
    """Yield the libpq URL of the database kept in `data_dir`. The last user out stops it."""
    server = _Server(data_dir, await programs())
    # One thread, so that leaving follows joining even when the caller is cancelled in between.
    thread = ThreadPoolExecutor(1)
    try:
        await asyncio.wrap_future(thread.submit(server.join))
        yield server.url
    finally:
        left = thread.submit(server.leave)
        thread.shutdown(wait=False)
        await asyncio.shield(asyncio.wrap_future(left))


def exists(data_dir: Path) -> bool:
    """Whether a database has been made there."""
    return _Server(data_dir, Path()).cluster.is_dir()


async def programs() -> Path:
    """The folder of `pg_ctl`, `pg_dump`, `pg_restore` and `psql`, fetched if need be."""
    # Postgres never runs as root, and the user it runs as instead cannot enter root's home.
    cache = platformdirs.site_cache_path if _is_root() else platformdirs.user_cache_path
    prefix = cache("deskhand") / f"postgres-{MAJOR_VERSION}"
    await asyncio.to_thread(_install, prefix)
    return prefix / "bin"


def _install(prefix: Path) -> None:
    complete = prefix / "complete"
    with _explained(f"install Postgres in {prefix}"):
        if complete.exists():
            return
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with _locked(prefix.with_suffix(".lock")):
            if complete.exists():
                return
            logger.info("postgres.fetching", extra={"folder": str(prefix)})
            shutil.rmtree(prefix, ignore_errors=True)
            asyncio.run(_fetch(prefix))
            if _is_root():  # whatever root's umask is
                prefix.parent.chmod(0o755)
                subprocess.run(["chmod", "-R", "go+rX", prefix], check=True)
            complete.touch()


async def _fetch(prefix: Path) -> None:
    import rattler  # slow to import, and needed once

    try:
        with tempfile.TemporaryDirectory(dir=prefix.parent) as downloads:
            packages = await rattler.solve(
                ["conda-forge"],
                [f"postgresql {MAJOR_VERSION}.*"],
                gateway=rattler.Gateway(cache_dir=Path(downloads)),
                virtual_packages=rattler.VirtualPackage.detect(),
            )
            await rattler.install(packages, prefix, cache_dir=Path(downloads), show_progress=False)
    except Exception as error:  # rattler's errors share no base class
        raise PostgresUnavailable(
            f"Could not fetch Postgres {MAJOR_VERSION} from conda-forge: {error}\n"
            "Check the network, or set DATABASE_URL to use a server of your own."
        ) from error


class _Server:
    """One process's hold on the server of a data folder. Every method blocks."""

    def __init__(self, data_dir: Path, programs: Path) -> None:
        self.programs = programs
        self.home = data_dir.expanduser().resolve() / "postgres"
        self.cluster = self.home / "cluster"
        self.log = self.home / "server.log"
        # A socket's path is limited to about 100 bytes, so neither the data folder nor TMPDIR
        # will do. The name is stable so that URLs outlive a restart of the server.
        digest = hashlib.sha256(bytes(self.home)).hexdigest()[:20]
        self.sockets = Path(f"/tmp/deskhand-{digest}")
        self.url = f"postgresql://{ROLE}@/postgres?host={self.sockets}&port={PORT}"
        self.users: IO[str] | None = None

    def join(self) -> None:
        with _explained(f"start Postgres in {self.home}"):
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
            with _locked(self.home / "gate.lock"):
                self._claim_sockets()
                self.users = (self.home / "users.lock").open("a+")
                fcntl.flock(self.users, fcntl.LOCK_SH)
                self._adopt_or_start()

    def leave(self) -> None:
        if self.users is None:
            return
        with _explained(f"stop Postgres in {self.home}"), _locked(self.home / "gate.lock"):
            last = _try_lock(self.users)
            self.users.close()  # inside the gate, or two that leave together would see each other
            if not last:
                return
            if self._ping() != pq.Ping.NO_RESPONSE:
                self._run(self.cluster, "pg_ctl", "stop", "--mode=fast")
            shutil.rmtree(self.sockets, ignore_errors=True)

    def _claim_sockets(self) -> None:
        if not os.path.lexists(self.sockets):
            self.sockets.mkdir(mode=0o700)
            self._hand_over(self.sockets)
        found = self.sockets.lstat()
        owner = self._account().pw_uid if _is_root() else os.geteuid()
        if (found.st_uid, stat.filemode(found.st_mode)) != (owner, "drwx------"):
            raise PostgresUnavailable(
                f"{self.sockets} is meant for Postgres's socket, but it is not a private folder "
                "of Postgres's user. Remove it and try again."
            )

    def _adopt_or_start(self) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        with (self.home / "server.lock").open("a+") as lock:
            while (state := self._ping()) != pq.Ping.OK:
                if state != pq.Ping.REJECT and _try_lock(lock):
                    self._start(lock)
                    return
                if time.monotonic() > deadline:
                    raise PostgresUnavailable(
                        f"A Postgres is using {self.home} but does not answer in {self.sockets}. "
                        "Stop it, or set DATABASE_URL if containers must share a database."
                    )
                time.sleep(0.05)

    def _start(self, lock: IO[str]) -> None:
        if not self.cluster.exists():
            self._create(lock)
        self._hand_over(self.cluster)
        self._forget_dead_server(lock)
        options = f"--options=-k {self.sockets} -p {PORT}"
        self._run(self.cluster, "pg_ctl", "start", options, lock=lock)
        lock.truncate(0)
        lock.write(self._recorded_server())

    def _create(self, lock: IO[str]) -> None:
        draft = self.cluster.with_suffix(".new")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        self._hand_over(draft)
        self._run(
            draft,
            "initdb",
            f"--username={ROLE}",
            "--auth-local=trust",
            "--auth-host=reject",
            "--encoding=UTF8",
            "--locale-provider=builtin",
            "--builtin-locale=C.UTF-8",
            *(f"--set={name}={value}" for name, value in SETTINGS.items()),
            lock=lock,
        )
        draft.rename(self.cluster)

    def _forget_dead_server(self, lock: IO[str]) -> None:
        """After a reboot a dead server's pid may be in use, and Postgres would refuse to start.

        The free lock proves that the server named in it is gone, and says nothing of any other.
        """
        pid_file = self.cluster / "postmaster.pid"
        lock.seek(0)
        if pid_file.exists() and lock.read() == self._recorded_server():
            pid_file.unlink()
            (self.sockets / f".s.PGSQL.{PORT}.lock").unlink(missing_ok=True)

    def _recorded_server(self) -> str:
        """The pid and start time, which are lines one and three of Postgres's pid file."""
        return " ".join((self.cluster / "postmaster.pid").read_text().splitlines()[0:3:2])

    def _ping(self) -> pq.Ping:
        return pq.Ping(pq.PGconn.ping(f"{self.url}&connect_timeout=5".encode()))

    def _account(self) -> pwd.struct_passwd:
        """Whom root runs Postgres as: the data's owner, unless that is root."""
        owner = self.cluster.stat().st_uid if self.cluster.exists() else 0
        return pwd.getpwuid(owner) if owner else pwd.getpwnam("nobody")

    def _hand_over(self, folder: Path) -> None:
        """Make a new folder, or one restored from a copy, private to Postgres's user."""
        folder.chmod(0o700)
        if _is_root() and folder.stat().st_uid == 0:
            account = self._account()
            for path in [*folder.rglob("*"), folder]:
                os.lchown(path, account.pw_uid, account.pw_gid)

    def _run(self, cluster: Path, program: str, *args: str, lock: IO[str] | None = None) -> None:
        account = self._account() if _is_root() else None
        # The child enters the folder while it is still root. By this name it then finds the folder
        # again without passing through parents that its new user may not enter.
        data = "/proc/self/cwd" if account and sys.platform == "linux" else str(cluster)
        with self.log.open("a") as log:
            start = log.tell()
            finished = subprocess.run(
                [self.programs / program, *args],
                cwd=cluster,
                env={"PGDATA": data, "PGCTLTIMEOUT": str(PATIENCE_SECONDS), "LC_ALL": "C"},
                user=account.pw_uid if account else None,
                group=account.pw_gid if account else None,
                extra_groups=[] if account else None,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                pass_fds=[lock.fileno()] if lock else [],
                start_new_session=True,  # out of reach of the terminal's Ctrl-C
            )
        if finished.returncode:
            said = self.log.read_bytes()[start:].decode(errors="replace").strip()
            raise PostgresUnavailable(f"{program} failed in {cluster}:\n{said}")


def _is_root() -> bool:
    return os.geteuid() == 0


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def _try_lock(file: IO[str]) -> bool:
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


@contextmanager
def _explained(action: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise PostgresUnavailable(f"Could not {action}: {error}") from error
