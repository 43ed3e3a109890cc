"""`floodmark copy` and `floodmark preview`."""

import gzip
import json
import os
import re
import signal
import subprocess
from pathlib import Path

import duckdb
import pyarrow.parquet as pq
import pytest

from harness.paths import BINARY, ROOT
from harness.previews import put
from harness.processes import children_of, wait_for

PEOPLE = '{"id":1,"name":"Ada"}\n{"id":2,"name":"Zoë"}\n'
ROWS = [(1, "Ada"), (2, "Zoë")]


@pytest.fixture(autouse=True)
def scratch(project, tmp_path):
    """The commands' temporary folder, which they must leave empty."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    project.environment["TMPDIR"] = str(folder)
    yield folder
    assert list(folder.iterdir()) == []


@pytest.fixture
def shop(new_postgres):
    database = new_postgres()
    database.create("people", {"id": "int", "name": "text"}, key=["id"])
    database.insert("people", *ROWS)
    return database


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def written(project, *arguments):
    return project.json("copy", *arguments)["rows_written"]


def refused(project, *arguments, status=1):
    return project.command("copy", *arguments, status=status).stderr


def test_the_first_example_of_the_readme_runs_as_written(project, new_postgres):
    example = re.search(r"```sh\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    (command,) = example.splitlines()
    assert command.startswith("floodmark copy people.jsonl postgresql://")
    database = new_postgres()
    put(project, "people.jsonl", PEOPLE)
    command = re.sub(r"postgresql://\S+", database.url, command)
    path = {"PATH": f"{BINARY.parent}:{os.environ['PATH']}"}
    subprocess.run(command, shell=True, check=True, cwd=project.folder, env=os.environ | path)
    assert database.rows("people") == ROWS
    assert files_in(project.folder) == ["people.jsonl"]


@pytest.mark.parametrize("ending", ["parquet", "csv", "jsonl"])
def test_sakila_goes_through_files_and_back_with_equal_values(
    project, sakila, outside_data, new_postgres, ending
):
    runs = project.lines("copy", sakila.url, f"out/{{table}}.{ending}", "--table", "*")
    assert (len(runs), sum(run["rows_written"] for run in runs)) == (15, 46_273)
    tables = [name.split(".")[0] for name in files_in(project.folder / "out")]
    back = new_postgres()
    script = (outside_data / "sakila/load.postgres.sql").read_text()
    for statement in re.findall(r"^CREATE .*?;", script, re.MULTILINE | re.DOTALL):
        back.sql(statement)
    unsettled = ["--source-option", "settle_seconds=0"]
    project.command("copy", "out", back.url, "--table", "*", "--mode", "append", *unsettled)
    assert len(tables) == 15
    for table in tables:
        every_value = f"SELECT t::text FROM {table} t ORDER BY 1"
        assert back.sql(every_value) == sakila.sql(every_value)


READERS = {
    "my people.parquet": lambda file: [tuple(r.values()) for r in pq.read_table(file).to_pylist()],
    "people.tsv.gz": lambda file: duckdb.read_csv(str(file), sep="\t").fetchall(),
    "people.jsonl.zst": lambda file: duckdb.read_json(str(file)).fetchall(),
    "people.json": lambda file: [tuple(row.values()) for row in json.loads(file.read_text())],
}


@pytest.mark.parametrize("name", READERS)
def test_a_destination_is_one_file_in_the_format_of_its_ending(project, shop, name):
    assert written(project, shop.url, name, "--table", "people") == 2
    assert files_in(project.folder) == [name]
    assert READERS[name](project.folder / name) == ROWS


def test_a_file_without_rows_is_still_a_whole_one(project, shop):
    for name in ("a.jsonl.gz", "b.json", "c.csv"):
        project.command("copy", shop.url, name, "--query", "SELECT 1 AS id WHERE false")
    a, b, c = (file.read_bytes() for file in sorted(project.folder.iterdir()))
    assert (a[:2], gzip.decompress(a), json.loads(b), c) == (b"\x1f\x8b", b"", [], b"id\n")


def test_a_file_is_replaced_only_when_told_to_and_stays_private(project, shop):
    file = put(project, "people.csv", "precious")
    file.chmod(0o600)
    arguments = [shop.url, "people.csv", "--table", "people"]
    assert "people.csv exists already" in refused(project, *arguments)
    assert "written whole" in refused(project, *arguments, "--mode", "append", status=64)
    assert file.read_text() == "precious"
    project.command("copy", *arguments, "--mode", "replace")
    assert (file.read_text(), file.stat().st_mode & 0o777) == ("id,name\n1,Ada\n2,Zoë\n", 0o600)


def writes_in(folder, pid):
    """Whether a worker of the command has written to a file there."""
    try:
        files = [link for child in children_of(pid) for link in Path(f"/proc/{child}/fd").iterdir()]
        return any(link.readlink().parent == folder and link.stat().st_size for link in files)
    except OSError:
        return False


@pytest.mark.parametrize("end", ["error", signal.SIGINT, signal.SIGKILL], ids=str)
def test_a_copy_that_does_not_finish_leaves_the_old_file_and_nothing_else(project, shop, end):
    file = put(project, "out.csv", "old")
    last_row = "SELECT 1 / (n - n) FROM pg_advisory_lock(1), (SELECT (random() * 9)::int AS n) n"
    query = f"SELECT n FROM generate_series(1, 500000) n UNION ALL {last_row}"
    shop.sql("SELECT pg_advisory_lock(1)")
    copy = project.start("copy", shop.url, "out.csv", "--query", query, "--mode", "replace")
    wait_for(lambda: writes_in(project.folder, copy.pid), "the first rows")
    if end == "error":
        shop.sql("SELECT pg_advisory_unlock(1)")
    else:
        for pid in children_of(copy.pid) if end == signal.SIGKILL else [copy.pid]:
            os.kill(pid, end)
    copy.communicate(timeout=60)
    assert copy.returncode == 1
    assert (files_in(project.folder), file.read_text()) == (["out.csv"], "old")


def test_one_file_goes_to_an_object_store_and_back(project, shop, minio):
    options = []
    for role in ("source", "sink"):
        options.append([])
        for name, value in minio.options.items():
            if "secret" in name:
                project.environment[f"FLOODMARK_{role}_{name}".upper()] = value
            else:
                options[-1] += [f"--{role}-option", f"{name}={str(value).lower()}"]
    url = f"{minio.url}/out/people.jsonl"
    project.command("copy", shop.url, url, "--table", "people", *options[1])
    assert minio.paths("out") == ["out/people.jsonl"]
    project.command("copy", url, shop.url, "--to-table", "back", *options[0])
    assert shop.rows("back") == ROWS


def test_a_table_changes_only_as_the_mode_says(project, shop):
    put(project, "people.csv", "id,name\n2,Zoe\n3,Cy\n")
    put(project, "more.jsonl", '{"id":4}\n')
    assert 'the table "people" exists already' in refused(project, "people.csv", shop.url)
    assert shop.rows("people") == ROWS
    project.command("copy", "people.csv", shop.url, "--mode", "upsert", "--key", "id")
    project.command("copy", "more.jsonl", shop.url, "--to-table", "people", "--mode", "append")
    assert shop.rows("people") == [(1, "Ada"), (2, "Zoe"), (3, "Cy"), (4, None)]
    for _ in range(2):
        shop.sql("UPDATE people SET name = 'edited'")
        project.command("copy", "people.csv", shop.url, "--mode", "replace")
        assert shop.rows("people") == [(2, "Zoe"), (3, "Cy")]
    query = ["--query", "SELECT 9 AS id", "--to-table", "people"]
    project.command("copy", shop.url, shop.url, *query, "--mode", "append")
    assert shop.column("people", "id") == [2, 3, 9]


def test_a_table_that_another_job_fills_is_not_replaced(project, shop, new_sqlite):
    sink = new_sqlite()
    project.connect(source=shop, sink=sink).job("people").run()
    put(project, "people.csv", "id,name\n3,Cy\n")
    assert "would remove the rows of people" in refused(
        project, "people.csv", "sink", "--mode", "replace"
    )
    assert sink.rows("people") == ROWS


def test_with_a_watermark_the_same_command_moves_only_what_is_new(project, shop, new_sqlite):
    sink = new_sqlite()
    to_table = [shop.url, sink.path, "--table", "people", "--watermark", "id"]
    to_folder = [shop.url, "lake/", *to_table[2:], "--sink-connector", "parquet"]
    assert (written(project, *to_table), written(project, *to_folder)) == (2, 2)
    shop.insert("people", (3, "Cy"))
    assert (written(project, *to_table), written(project, *to_folder)) == (1, 1)
    assert project.command("copy", "lake/people", "-").stdout.count("\n") == 4
    assert "a table's own folder" in refused(project, shop.url, "lake/people", status=64)

    assert "exists already" in refused(project, *to_table[:-1], "name")
    assert "could double them" in refused(project, *to_table[:-1], "name", "--mode", "append")
    sink.sql("DROP TABLE people")
    assert written(project, *to_table) == 3


def test_a_connector_without_an_ending_is_named(project, shop):
    project.command("copy", shop.url, "lake", "--table", "people", "--sink-connector", "delta")
    back = project.command("copy", "lake/people", "-", "--source-connector", "delta")
    assert back.stdout == "id,name\n1,Ada\n2,Zoë\n"


def test_a_folder_that_is_appended_again_gives_only_its_new_files(project, shop):
    put(project, "drops/1.jsonl", PEOPLE)
    assert written(project, "drops", shop.url, "--mode", "append") == 2
    put(project, "drops/2.jsonl", '{"id":3}\n')
    assert written(project, "drops", shop.url, "--mode", "append") == 1
    assert shop.column("drops", "id") == [1, 2, 3]


def test_pipes_take_any_format_and_carry_only_rows(project):
    def through(data, *flags):
        process = project.start("copy", "-", "-", *flags, stdin=subprocess.PIPE, text=False)
        out, err = process.communicate(data)
        assert process.returncode == 0 and b"2 rows written" in err, err
        return out

    parquet = through(PEOPLE.encode(), "--sink-connector", "parquet")
    csv = through(parquet, "--sink-option", "separator=;")
    assert csv.decode() == "id;name\n1;Ada\n2;Zoë\n"
    assert through(csv, "--sink-connector", "json").decode() == PEOPLE


def test_a_password_comes_from_the_environment_and_is_never_saved(project, shop):
    reader = shop.as_reader()
    arguments = [reader["url"], "people.csv", "--table", "people", "--save"]
    assert "password" in refused(project, *arguments)
    spelled = reader["url"].replace("@", f":{reader['password']}@")
    error = refused(project, spelled, *arguments[1:], status=64)
    assert "Set FLOODMARK_SOURCE_PASSWORD" in error and reader["password"] not in error
    assert files_in(project.folder) == []

    project.environment["FLOODMARK_SOURCE_PASSWORD"] = reader["password"]
    project.command("copy", *arguments)
    assert reader["password"] not in project.file.read_text()
    shop.insert("people", (3, "Cy"))
    assert project.written("people") == 3
    assert (project.folder / "people.csv").read_text().endswith("3,Cy\n")


def test_a_saved_job_goes_on_where_the_copy_ended(project, shop):
    project.connect(shop=shop)
    before = project.file.read_text()
    arguments = ["shop", "copy.db", "--table", "peo*", "--watermark", "id"]
    assert (written(project, *arguments), written(project, *arguments, "--save")) == (2, 0)
    assert project.file.read_text().startswith(before)
    assert 'has a job "copy" already' in refused(project, *arguments, "--save", status=64)
    shop.insert("people", (3, "Cy"))
    assert project.written() == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("absent.csv b.csv", 'no file, folder or connection "absent.csv"'),
        ("a.csv b.txt", "Name the connector with --sink-connector"),
        ("a.csv b.xlsx", "the xlsx connector only reads"),
        ("a.csv b.csv --table t", "--to-table names the destination's"),
        ("a.csv b.csv --source-option seperator=;", 'Did you mean "separator"'),
        ("a.csv b.csv --sink-option secret_access_key=x", "FLOODMARK_SINK_SECRET_ACCESS_KEY"),
        ("sqlite:a.db b.csv", "give either --table or --query"),
        ("sqlite:a.db b.csv --table *", "several tables do not fit in one file"),
        ("sqlite:a.db b.db --query x", "Give one with --to-table"),
    ],
)
def test_a_command_that_makes_no_sense_says_what_to_write(project, arguments, message):
    put(project, "a.csv", "id\n1\n")
    assert message in refused(project, *arguments.split(), status=64)
    assert files_in(project.folder) == ["a.csv"]


def test_a_file_is_not_copied_onto_itself(project):
    put(project, "a.csv", "id\n01\n")
    assert "a.csv" in refused(project, "a.csv", "./a.csv", "--mode", "replace")


def test_the_preview_of_a_job_shows_what_its_sink_would_get_and_writes_nothing(project, shop):
    rules = {"id": {"name": "number", "type": "text"}, "name": {"mask": "null"}}
    project.connect(source=shop, sink={"url": "sqlite:new.db"}).job("people", columns=rules)
    shown = project.command("preview", "people", "--rows", 1).stdout
    assert shown == "number  name\ntext    text\n1       NULL\n"
    assert files_in(project.folder) == ["floodmark.toml"]


def test_the_preview_of_a_source_ends_early_and_keeps_text_harmless(project, shop):
    query = r"SELECT generate_series(1, 1000000000) AS n, E'\x1b[2J\n' || repeat('é', 50) AS t"
    lines = project.command("preview", shop.url, "--query", query).stdout.splitlines()
    assert (len(lines), lines[1].split()) == (12, ["int32", "text"])
    assert lines[2].split() == ["1", r"\x1b[2J\n" + "é" * 31 + "…"]


def test_a_copy_from_another_database_does_not_continue_the_table(project, shop, new_postgres):
    staging = new_postgres()
    staging.create("people", {"id": "int", "name": "text"}, key=["id"])
    staging.insert("people", (3, "test"))
    rest = ["copy.db", "--table", "people", "--watermark", "id"]
    assert written(project, shop.url, *rest) == 2
    assert "exists already" in refused(project, staging.url, *rest)


def test_a_copy_leaves_the_table_of_a_saved_job_alone(project, shop):
    project.command("copy", shop.url, "copy.db", "--table", "people", "--watermark", "id", "--save")
    put(project, "people.csv", "id,name\n9,Other\n")
    for mode in ("replace", "append"):
        assert "a saved job" in refused(project, "people.csv", "copy.db", "--mode", mode)
    assert project.written() == 0


def test_a_source_that_is_not_understood_is_shown_without_its_password(project):
    error = refused(project, "Driver=x;PWD=hunter2222", "out.csv", "--table", "t", status=64)
    assert "Driver=x" in error and "hunter2222" not in error


def test_fields_that_differ_in_letter_case_are_not_merged_across_files(project):
    put(project, "drops/1.jsonl", '{"userId":1}\n')
    put(project, "drops/2.jsonl", '{"userId":2}\n{"userid":3}\n')
    assert project.command("copy", "drops", "-").stdout == "userId,userid\n1,\n2,\n,3\n"


def test_json_without_rows_is_refused_for_want_of_columns(project, shop):
    put(project, "people.json", "[]")
    assert "names no column" in refused(project, "people.json", shop.url, "--mode", "replace")
    assert shop.rows("people") == ROWS


@pytest.mark.parametrize(
    ("name", "text", "is_doubted"),
    [("a.json", "{}", True), ("a.json", "[{}]", False), ("a.jsonl", "{}\n", False)],
)
def test_only_a_lone_object_is_suspected_of_holding_the_rows(project, name, text, is_doubted):
    put(project, name, text.format('{"id":1,"data":[{"n":1}]}'))
    assert ("is one object" in project.command("copy", name, "-").stderr) == is_doubted
