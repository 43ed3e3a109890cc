"""What released versions stored, in tests/integration/stored, and the way to put it back."""

import contextlib
import sqlite3
import subprocess
import tarfile
import tomllib

from harness.paths import ROOT

STORED = ROOT / "tests/integration/stored"
# The tables of 2/source.sql were copied by the jobs of 2/jobs.toml that each sink can serve.
SECOND = STORED / "2"
LATE_ROW = (7, "late", "7.00", 0, "2026-03-01", "2026-03-01 10:00:00")


def load_sqlite(path, dump):
    with contextlib.closing(sqlite3.connect(path)) as file:
        file.executescript(dump.read_text())


def load_dump(database, dump):
    if database.kind == "postgres":
        database.psql("-f", dump)
    elif database.kind == "sqlite":
        load_sqlite(database.path, dump)
    else:
        client = ["mariadb", "--no-defaults", "--skip-ssl", "-S", database.server.socket]
        subprocess.run([*client, "-u", "root", database.name], input=dump.read_bytes(), check=True)


def unpack(archive, folder):
    """The files get new modification times, as after a move to another disk."""
    with tarfile.open(archive) as packed:
        packed.extractall(folder, filter="data")
    for path in folder.rglob("*"):
        path.touch()


def fill_source(source):
    for statement in (SECOND / "source.sql").read_text().splitlines():
        source.sql(statement)


def change_source(source):
    """Adds a row at the very watermark, and edits another."""
    source.insert("t", LATE_ROW)
    source.sql("UPDATE t SET note = 'edited', at = '2026-03-02 10:00:00' WHERE id = 1")
    source.insert("keyless", (3, "new"))


def define_jobs(project, names=None):
    settings = tomllib.loads((SECOND / "jobs.toml").read_text())
    project.defaults |= settings["defaults"]
    project.jobs = {name: settings["jobs"][name] for name in names or settings["jobs"]}
    if project.connections["source"].get("connector") == "odbc":  # which makes no checksums
        project.jobs["bucketed"]["buckets"]["change_column"] = "at"
    project.save()


def written_by_job(project):
    return {report["job"]: report["rows_written"] for report in project.lines("run")}
