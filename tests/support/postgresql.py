"""A real PostgreSQL on loopback, in a scratch folder. tests/install-postgresql installs it."""

import os
import pwd
import secrets
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

PASSWORD = "open@sesame/4711"


def programs():
    found = list(Path("/usr/lib/postgresql").glob("*/bin/postgres"))
    assert found, "PostgreSQL is not installed. Run tests/install-postgresql."
    return max(found, key=lambda each: float(each.parts[-3])).parent


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class PostgreSQL:
    """Its databases belong to `hive`, a role with no special rights."""

    def __init__(self):
        # PostgreSQL refuses to run as root, and no other account may enter pytest's folders.
        self.folder = Path(tempfile.mkdtemp(prefix="hive-postgresql-"))
        self.data, self.port, self._account = self.folder / "data", free_port(), {}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
        rules = ["--auth-local=trust", "--auth-host=scram-sha-256"]
        self._run("initdb", "--no-sync", "--encoding=UTF8", "--username=admin", *rules)
        with (self.data / "postgresql.conf").open("a") as settings:
            settings.write(
                f"listen_addresses = '127.0.0.1'\nport = {self.port}\nfsync = off\n"
                f"unix_socket_directories = '{self.folder}'\nshared_buffers = 32MB\n"
            )
        self.control("start")
        self.sql("postgres", f"CREATE ROLE hive LOGIN PASSWORD '{PASSWORD}'")

    def control(self, action, mode="fast"):
        self._run("pg_ctl", action, "--wait", f"--mode={mode}", f"--log={self.folder}/server.log")

    def new_database(self):
        self.sql("postgres", f"CREATE DATABASE {(name := f'd{secrets.token_hex(4)}')} OWNER hive")
        return name

    def url(self, database, password=PASSWORD):
        return f"postgresql://hive:{quote(password, safe='')}@127.0.0.1:{self.port}/{database}"

    def sql(self, database, statements):
        return self._run("psql", "-XAtq", "-vON_ERROR_STOP=1", database, input=statements).strip()

    def dump(self, database):
        """A backup as SQL, with bytes spelled out so that text can be found in it."""
        return self._run("pg_dump", database, PGOPTIONS="-c bytea_output=escape")

    def restore(self, database, dump):
        self.sql("postgres", f"DROP DATABASE {database} WITH (FORCE)")
        self.sql("postgres", f"CREATE DATABASE {database} OWNER hive CONNECTION LIMIT 0")
        self.sql(database, dump)
        self.sql("postgres", f"ALTER DATABASE {database} CONNECTION LIMIT -1")

    def close(self):
        if (self.data / "postmaster.pid").exists():
            self.control("stop", "immediate")
        shutil.rmtree(self.folder)

    def _run(self, program, *arguments, input="", **variables):
        variables |= {"PGDATA": self.data, "PGHOST": self.folder, "PGPORT": str(self.port)}
        done = subprocess.run(
            [programs() / program, *arguments],
            input=input,
            env=variables | {"PGUSER": "admin", "PATH": os.defpath, "LANG": "C.UTF-8"},
            cwd=self.folder,
            capture_output=True,
            text=True,
            **self._account,
        )
        assert done.returncode == 0, f"{program}: {done.stderr}"
        return done.stdout
