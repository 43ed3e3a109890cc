"""Small files, manifests, old snapshots and the files of killed runs."""

import pytest

from harness.catalog_front import failure

BY_VERSION = {"column": "version"}
AT_ONCE = {"floodmark.max-snapshots": "3", "floodmark.expired-file-delay-ms": "0"}


@pytest.fixture
def source(project, new_sqlite):
    database = new_sqlite()
    database.create("t", {"id": "int", "note": "text", "version": "int"}, ["id"], index="version")
    database.insert("t", *((number, "old", number) for number in range(1, 11)))
    project.connect(source=database)
    return database


def load(project, sink):
    """The first commit. From then on, each version is a commit of its own."""
    project.connect(sink=sink).job(watermark=BY_VERSION, reconcile=False).run()
    project.job(watermark=BY_VERSION | {"step": 1}, reconcile=False)


def commit(project, source, versions, edits=False):
    """One for each, with a new row and perhaps an edited one. Upkeep follows each tenth."""
    for version in versions:
        source.insert("t", (version, "old", version))
        if edits:
            source.sql(f"UPDATE t SET note = 'new', version = {version} WHERE id = {version - 10}")
    assert "cannot" not in project.command("run").stderr


def without_notes(urls):
    return {url for url in urls if "/_floodmark/" not in url}


def test_upkeep_leaves_few_files_and_all_that_snapshots_need(project, source, lake, table):
    load(project, lake.connection(table_properties=AT_ONCE, position_deletes=True))
    commit(project, source, [11, 12], edits=True)
    tagged, tagged_rows = table.snapshots()[-1]["snapshot-id"], table.scan()
    table.tag(tagged)
    commit(project, source, range(13, 21), edits=True)
    commit(project, source, range(21, 30), edits=True)

    assert table.rows("id", "note") == source.rows("t", "id", "note")
    assert table.summary()["operation"] == "replace"
    assert len(table.planned_files()) <= 2
    assert len(table.snapshots()) == 4
    assert len(table.inspect("manifests")) <= 2
    assert without_notes(table.stored_files()) == table.used_files()
    assert table.scan(snapshot_id=tagged).sort_by("id") == tagged_rows.sort_by("id")
    assert project.written() == 0


def test_expiring_what_was_rolled_back_spares_the_files_that_it_shares(
    project, source, lake, table
):
    young = {
        "history.expire.max-snapshot-age-ms": "0",
        "history.expire.min-snapshots-to-keep": "99",
    }
    load(project, lake.connection(table_properties=AT_ONCE | young))
    commit(project, source, [11, 12, 13], edits=True)
    first, second, *undone = (snapshot["snapshot-id"] for snapshot in table.snapshots())
    assert len(undone) == 2
    table.roll_back(second)
    commit(project, source, range(14, 20), edits=True)
    commit(project, source, [20])
    kept = {snapshot["snapshot-id"] for snapshot in table.snapshots()}
    assert kept & {first, second, *undone} == {first, second}
    assert without_notes(table.stored_files()) == table.used_files()


def test_the_files_of_expired_snapshots_wait_for_queries(project, source, lake, table):
    properties = {"floodmark.max-snapshots": "1", "floodmark.orphan-file-age-ms": "0"}
    load(project, lake.connection(table_properties=properties))
    first = table.used_files()
    commit(project, source, range(11, 20))
    assert len(table.snapshots()) == 1
    assert first <= table.stored_files() - table.used_files()


def test_only_its_own_orphans_are_removed(project, source, front, table):
    sink = front.connection(table_properties={"floodmark.orphan-file-age-ms": "0"})
    front.at_next_commit(lambda _: killed.kill() or failure(504))
    killed = project.connect(sink=sink).job(watermark=BY_VERSION).start("run")
    killed.communicate()
    assert (len(table.stored_files()), table.snapshots()) == (3, [])
    table.put_file(uncommitted := f"{table.location}/data/00000-0-theirs.parquet", b"PAR1")
    load(project, sink)
    commit(project, source, range(11, 20))
    assert without_notes(table.stored_files()) - table.used_files() == {uncommitted}
    assert table.ids() == list(range(1, 20))


def test_a_file_whose_url_another_engine_spells_otherwise_is_no_orphan(
    project, source, lake, table
):
    load(project, lake.connection(table_properties={"floodmark.orphan-file-age-ms": "0"}))
    (loaded,) = table.planned_files()
    data = table.open_file(loaded).read()
    table.put_file(copy := loaded.replace("-floodmark.", "0-floodmark."), data)
    table.put_file(orphan := loaded.replace("-floodmark.", "1-floodmark."), data)
    table.commit_file(copy.replace("/data/", "//data/"), 10, file_size_in_bytes=len(data))
    source.insert("t", *((version, "new", version) for version in range(11, 20)))
    project.job(watermark=BY_VERSION | {"step": 1}, reconcile=False, mode="append").run()
    assert table.stored_files() & {copy, orphan} == {copy}


def test_upkeep_can_be_left_to_the_catalog(project, source, lake, table):
    load(project, lake.connection(table_properties=AT_ONCE, maintenance=False))
    commit(project, source, range(11, 22))
    counts = map(len, (table.snapshots(), table.planned_files(), table.inspect("manifests")))
    assert list(counts) == [12, 12, 12]
