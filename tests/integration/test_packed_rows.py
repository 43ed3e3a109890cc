"""Between like PostgreSQL tables, the rows of a backlog pass as the source's server sent them."""

import pytest
from tables import BY_TIME, fill, generate

from harness.proxy import PASS, Proxy

ROWS = 70_000
DIGEST = "SELECT count(*), sum(hashtextextended(t::text, 0)) FROM t"
MIDDLE = "WHERE id BETWEEN 30000 AND 30009"  # in a window that is neither the first nor the last
PORTABLE = {
    "uuid": "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11",
    "json": '{"b": 1.10,  "a": null}',
    "jsonb": '{"a": [1, "😀"]}',
    "numeric": "-0." + "9" * 50,
    "numeric(12,2)": "NaN",
    "float8": "-0",
    "bytea": "\\x00ff5c090a27",
    "mood": "so so",
    "percent": "99.50",
    "timestamptz": "-infinity",
    "date": "0044-03-15 BC",
    "time(3)": "24:00:00",
    "char(5)": "ab",
    "text": "",
}


def run_is_packed(project, source):
    """Only a read that is not packed casts a uuid to text."""
    reads = []

    def note_reads(to_server, data):
        if to_server and b"COPY (" in data:
            reads.append(data)
        return PASS

    with Proxy(source.server.port, note_reads) as proxy:
        project.connect(source=source.through(proxy.port)).run()
    assert len(reads) > 2
    return any(b"::text AS" not in read for read in reads)


def add_columns(database, values):
    database.sql("CREATE TYPE mood AS ENUM ('sad', 'so so'); CREATE DOMAIN percent AS numeric(5,2)")
    for name, value in values.items():
        database.sql(f'ALTER TABLE t ADD "{name}" {name}')
        database.sql(f"UPDATE t SET \"{name}\" = '{value}' {MIDDLE}")


@pytest.fixture
def backlog(postgres_pair):
    source, _ = postgres_pair
    generate(source, ROWS)
    source.sql("ALTER TABLE t ADD u uuid")
    return postgres_pair


@pytest.mark.parametrize("parallel", [1, 2])
def test_values_arrive_unchanged_when_loaded_and_when_merged(project, backlog, parallel):
    source, sink = backlog
    add_columns(source, PORTABLE)
    source.sql("UPDATE t SET note = repeat('é', 3000000) WHERE id = 30001")
    project.job(source={"parallel": parallel}, watermark=BY_TIME)
    for _ in ("load", "merge"):
        assert run_is_packed(project, source)
        assert sink.sql(DIGEST) == source.sql(DIGEST)
        assert {run["rows_written"] for run in project.lines("history", "t")} == {ROWS}
        source.sql("UPDATE t SET at = at + interval '30 days'; ANALYZE t")


@pytest.mark.parametrize("values", [{"mood[]": "{sad}"}, {"regclass": "pg_class"}], ids=str)
def test_a_type_whose_binary_form_holds_ids_goes_as_text(project, backlog, values):
    source, sink = backlog
    add_columns(source, values)
    assert not run_is_packed(project.job(watermark=BY_TIME), source)
    assert sink.sql(DIGEST) == source.sql(DIGEST)


@pytest.mark.parametrize(
    ("ours", "theirs", "value", "arrives"),
    [
        ("int", "real", "7", "7"),
        ("json", "jsonb", "[1]", "[1]"),
        ("numeric(12,4)", "numeric(12,2)", "1.2345", None),
        ("timestamp", "timestamp(0)", "2026-01-01 00:00:00.5", None),
        ("varchar(9)", "varchar(3)", "abc  ", None),
    ],
)
@pytest.mark.parametrize("in_domain", [False, True])
def test_another_type_in_the_sink_is_converted_or_refused(
    project, backlog, ours, theirs, value, arrives, in_domain
):
    source, sink = backlog
    fill(sink, [])
    sink.sql("ALTER TABLE t ADD u uuid")
    for database, name in ((source, ours), (sink, theirs)):
        database.sql(f"CREATE DOMAIN same_name AS {name}")
        database.sql(f"ALTER TABLE t ADD v {'same_name' if in_domain else name}")
    source.sql(f"UPDATE t SET v = '{value}' WHERE id = 30000")
    assert not run_is_packed(project.job(watermark=BY_TIME, on_bad_row="reject"), source)
    assert sink.sql("SELECT v::text FROM t WHERE id = 30000") == ([(arrives,)] if arrives else [])
    assert sink.count("t") == ROWS - (arrives is None)


def test_columns_are_matched_by_name(project, backlog):
    source, sink = backlog
    sink.sql("CREATE TABLE t (own int DEFAULT 1, u uuid, at timestamp, remark text, id bigint)")
    sink.sql(f"ALTER TABLE t ALTER id TYPE {source.value('SELECT pg_typeof(id)::text FROM t')}")
    project.job(mode="append", watermark=BY_TIME, columns={"note": {"name": "remark"}})
    assert run_is_packed(project, source)
    assert sink.sql("SELECT id, remark, own FROM t WHERE id = 30000") == [(30000, "row 30000", 1)]


def test_a_column_that_the_sink_generates_is_left_out(project, backlog):
    source, sink = backlog
    fill(sink, [])
    sink.sql("ALTER TABLE t ADD u uuid")
    for database in backlog:
        database.sql("ALTER TABLE t ADD twice bigint GENERATED ALWAYS AS (2 * id) STORED")
    assert not run_is_packed(project.job(watermark=BY_TIME), source)
    assert sink.sql(DIGEST) == source.sql(DIGEST)


@pytest.mark.parametrize("keys", [{}, {"sink": {"table_lock": True}}], ids=["lanes", "in turn"])
def test_a_packed_row_that_is_refused_is_found_and_named(project, backlog, keys):
    source, sink = backlog
    fill(sink, [])
    sink.sql("ALTER TABLE t ADD u uuid, ADD CHECK (id <> 30000)")
    assert "id = 30000" in project.job(watermark=BY_TIME, **keys).error()
    assert sink.count("t") == 20_000
    run = project.job(watermark=BY_TIME, on_bad_row="reject", **keys).run()
    assert (run["rows_rejected"], sink.count("t")) == (1, ROWS - 1)


def test_texts_are_recoded_between_databases(project, new_postgres):
    sink = new_postgres()
    source = new_postgres("ENCODING 'LATIN1' LOCALE 'C' TEMPLATE template0")
    generate(source, ROWS)
    source.sql(f"ALTER TABLE t ADD u uuid; UPDATE t SET note = 'naïve' {MIDDLE}")
    assert run_is_packed(project.connect(sink=sink).job(watermark=BY_TIME), source)
    assert sink.value("SELECT note FROM t WHERE id = 30000") == "naïve"
