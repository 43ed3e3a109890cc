"""The table that most tests sync: t (id, note, at)."""

import datetime

COLUMNS = {"id": "int", "note": "text", "at": "timestamp"}
BY_TIME = {"column": "at", "timezone": "UTC"}
COUNTS = "SELECT count(*), count(DISTINCT id) FROM t"
START = datetime.datetime(2026, 3, 1, 10)


def at(seconds):
    return str(START + datetime.timedelta(seconds=seconds))


def numbered(ids, stamp=None):
    """Rows that are stamped by their id, or all alike."""
    return [(number, f"row {number}", stamp or at(number)) for number in ids]


def fill(database, rows, table="t", key=("id",), index="at"):
    database.create(table, COLUMNS, key=key, index=index)
    database.insert(table, *rows)


def generate(postgres, count, stamp="timestamp '2026-03-01 10:00' + i * interval '1s'", index="at"):
    fill(postgres, [], index=index)
    postgres.sql(f"INSERT INTO t SELECT i, 'row ' || i, {stamp} FROM generate_series(1, {count}) i")
    postgres.sql("ANALYZE t")
