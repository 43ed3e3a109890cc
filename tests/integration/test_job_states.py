"""A job's state is the same in `status`, the API, the metrics and the page, whoever ran it.

Screenshots go to $FLOODMARK_SCREENSHOTS, if that is set.
"""

import os
import ssl
from pathlib import Path

import pytest
from tables import BY_TIME, fill, generate, numbered

from harness.api import Api, make_certificate
from harness.browser import ENTER
from harness.hosts import Hosts
from harness.processes import wait_for
from harness.proxy import CUT, Proxy

HOURLY = "every 1h"


@pytest.fixture
def phone(browser):
    browser.emulate(360, 700, "light")
    return browser


@pytest.fixture
def look(request, browser, tmp_path):
    """Takes a screenshot, of a page that must not be wider than its window."""

    def take(name=""):
        assert browser.run("return document.documentElement.scrollWidth <= innerWidth")
        folder = Path(os.environ.get("FLOODMARK_SCREENSHOTS", tmp_path))
        browser.screenshot(folder / f"{request.node.name[5:40]}{name}.png")

    return take


def expect(state, project, daemon, browser, job="t", needs_attention=True):
    """Waits until all four agree, and returns what `status` says."""
    wait_for(lambda: project.json("status", job)["state"] == state, f"{state} in status")
    wait_for(lambda: Api(daemon.port).get(f"/api/v1/jobs/{job}")["state"] == state, "the API")
    assert daemon.metric("job_state", job, state=state) == 1
    assert daemon.metric("needs_attention", job) == needs_attention
    browser.open("about:blank")
    browser.open(f"{daemon.url}/#job={job}")
    wait_for(lambda: browser.texts(".title .badge")[:1] == [state], f"{state} on the page")
    return project.json("status", job, "--check", status=int(needs_attention))


def many_jobs(project, source, count=60, **keys):
    fill(source, numbered([1]))
    for number in range(count):
        name = f"job{number:02}"
        project.job(name, source={"table": "t"}, sink={"table": name}, **keys)


def test_a_long_load_shows_its_progress_and_a_waiting_job_is_queued(
    project, postgres_pair, phone, look
):
    source = postgres_pair[0]
    generate(source, 400_000)
    # The rows trickle once the first few chunks are through.
    slow = "SELECT * FROM t WHERE id < 100000 OR id % 20 > 0 OR pg_sleep(0.02) IS NOT NULL"
    project.configure(max_parallel=1).job(source={"query": slow}, schedule=HOURLY)
    project.job("u", source={"table": "t"}, sink={"table": "u"})
    daemon = project.serve()
    wait_for(daemon.workers, "the load")
    Api(daemon.port).post("/api/v1/jobs/u/trigger")

    expect("queued", project, daemon, phone, "u", needs_attention=False)
    wait_for(lambda: (project.json("status", "t")["activity"] or {}).get("seconds_left"))
    activity = expect("running", project, daemon, phone, needs_attention=False)["activity"]
    assert 0 < activity["rows_read"] < activity["rows_expected"]
    phone.wait_for_text(".progress", " left")
    assert "has not run" not in phone.texts("main")[0]
    assert "a second, about" in project.command("status").stdout
    look()


def test_rejected_rows_are_listed_and_retried_behind_tls(project, sqlite_pair, phone, look):
    source, sink = sqlite_pair
    fill(source, numbered([1, 2, 3]))
    sink.sql("CREATE TABLE t (id int PRIMARY KEY, note text CHECK (note <> 'row 2'), at text)")
    make_certificate(project.folder)
    project.configure(tls_certificate="cert.pem", tls_key="key.pem", api_token="s3cret")
    project.job(watermark=BY_TIME, on_bad_row="reject").run()
    assert project.json("status", "--check", status=1)["state"] == "rejected"

    daemon = project.serve()
    tls = ssl.create_default_context(cafile=project.folder / "cert.pem")
    (row,) = Api(daemon.port, "s3cret", tls).get("/api/v1/jobs/t/rejected")
    assert (row["key"], row["row"]["note"]) == ("id = 2", "row 2")
    assert Api(daemon.port, "wrong", tls).send("GET", "/api/v1/jobs/t/rejected").status == 401
    phone.open(f"https://127.0.0.1:{daemon.port}/#job=t")
    phone.wait_for_text("label", "token")
    phone.press("s3cret" + ENTER)
    phone.wait_for_text("[aria-label='Rejected rows'] td", "CHECK constraint")
    assert phone.texts(".title .badge") == ["rejected"]
    look()

    source.sql("UPDATE t SET note = 'mended' WHERE id = 2")
    phone.click("[data-action='rejected/retry']")
    phone.wait_for_text("#notice", "1 written, 0 still rejected")
    phone.wait_for_text(".title .badge", "ok")
    assert sink.count("t") == 3
    project.command("status", "--check")


def test_stale_data_looks_stale_far_down_the_page(project, sqlite_pair, phone, look):
    many_jobs(project, sqlite_pair[0])
    daemon = project.serve()
    phone.open(daemon.url)
    phone.wait_for_text("tbody a", "job59")
    phone.run("scrollTo(0, document.body.scrollHeight)")
    daemon.stop()
    phone.wait_for_text("#outage", "does not answer")
    assert phone.is_on_screen("#outage")
    assert phone.run("return getComputedStyle(document.querySelector('main')).filter") != "none"
    look()


def test_commands_beside_the_daemon_show_at_once(project, sqlite_pair, browser):
    source, sink = sqlite_pair
    fill(source, numbered([1, 2]))
    sink.sql("CREATE TABLE t (id int PRIMARY KEY, note text CHECK (note <> 'row 2'), at text)")
    daemon = project.job(watermark=BY_TIME, on_bad_row="reject").serve()
    project.run()
    expect("rejected", project, daemon, browser)
    project.command("rejected", "t", "--discard")
    expect("ok", project, daemon, browser, needs_attention=False)
    source.sql("ALTER TABLE t RENAME TO elsewhere")
    project.error()
    assert "does not exist" in expect("failing", project, daemon, browser)["reason"]
    assert daemon.metric("consecutive_failures", "t") == 1


def test_differences_that_verify_finds_are_drift_until_they_are_mended(
    project, sqlite_pair, browser, look
):
    fill(sqlite_pair[0], numbered([1, 2]))
    project.job(watermark=BY_TIME, reconcile=False).run()
    daemon = project.serve()
    sqlite_pair[1].sql("UPDATE t SET note = 'wrong' WHERE id = 1")
    project.command("verify", status=3)
    project.run()
    assert "1 row is not as in the source" in expect("drifted", project, daemon, browser)["reason"]
    look()
    project.command("verify", "--repair")
    expect("ok", project, daemon, browser, needs_attention=False)


def test_a_job_whose_attempts_fail_is_retrying(project, postgres_pair, browser):
    source = postgres_pair[0]
    fill(source, numbered([1]))
    with Proxy(source.server.port) as proxy:
        project.connect(source=source.through(proxy.port))
        project.job(retry={"attempts": 1000, "backoff": "100ms", "max_backoff": "300ms"}).run()
        daemon = project.serve()
        proxy.rule = lambda *_: CUT
        run = project.start("run")
        assert "an attempt failed" in expect("retrying", project, daemon, browser)["reason"]
        proxy.rule = None
        assert run.wait() == 0
    assert project.json("status", "--check")["state"] == "ok"


LOCKS = {
    "postgres": ("BEGIN; LOCK TABLE t", "session "),
    "mysql": ("LOCK TABLES t WRITE", "metadata lock"),
    "sqlite": ("BEGIN EXCLUSIVE", "another program"),
}


@pytest.mark.parametrize("kind", LOCKS)
def test_a_run_that_waits_for_a_lock_is_blocked_by_its_holder(project, ends, browser, kind):
    source, _ = ends(kind, "sqlite")
    fill(source, numbered([1]))
    if kind == "sqlite":
        source.sql("PRAGMA journal_mode = DELETE")
    daemon = project.job().serve()
    with source.session() as holder:
        holder.sql(LOCKS[kind][0])
        Api(daemon.port).post("/api/v1/jobs/t/trigger")
        blocker = expect("blocked", project, daemon, browser)["blocked_by"]
        assert LOCKS[kind][1] in blocker
        assert blocker.endswith("in the source")
    wait_for(lambda: project.json("status")["state"] == "ok")


def test_a_job_after_a_failed_one_is_blocked_by_it(project, sqlite_pair, browser):
    fill(sqlite_pair[0], numbered([1]))
    daemon = project.job("gone", schedule=HOURLY).job(after=["gone"]).serve()
    assert expect("blocked", project, daemon, browser)["blocked_by"] == "gone"


def test_a_job_past_its_max_lag_is_behind(project, sqlite_pair, browser):
    fill(sqlite_pair[0], numbered([1]))
    project.job(max_lag="100ms").run()
    assert "max_lag" in expect("behind", project, project.serve(), browser)["reason"]


def test_another_host_shows_the_same_state(project, postgres_pair, new_postgres, browser, look):
    source = postgres_pair[0]
    fill(source, numbered([1]))
    hosts = Hosts(project.job(), new_postgres(), "2s")
    try:
        daemons = [hosts.start(), hosts.start()]
        hosts.wait_until_even(daemons, 1)
        holder, other = sorted(daemons, key=lambda daemon: not hosts.units_of(daemon))
        with source.session() as locker:
            locker.sql("BEGIN; LOCK TABLE t")
            Api(other.port).post("/api/v1/jobs/t/trigger")
            on_holder = expect("blocked", project, holder, browser)
            browser.open(other.url)
            browser.wait_for_text("tr.warn .cause", on_holder["blocked_by"])
            look()
        browser.wait_for_text(".badge", "ok")
    finally:
        hosts.close()


@pytest.fixture
def inbox(project, sqlite_pair, tmp_path):
    pytest.importorskip("pyarrow", reason="needs the lake connectors of scripts/setup-lake")
    (tmp_path / "t").mkdir()
    settings = {"connector": "csv", "url": str(tmp_path), "options": {"settle_seconds": 0}}
    project.connect(source=settings).job(on_bad_row="reject")
    return tmp_path / "t"


def test_files_stay_findable_after_idle_runs(project, sqlite_pair, inbox, phone, look):
    sqlite_pair[1].sql("CREATE TABLE t (id int CHECK (id < 3))")
    (inbox / "march.csv").write_text("id\n1\n2\n3\n")
    (inbox / "april.csv").write_text("id\n1\n")
    project.configure(history={"max_runs": 2})
    for _ in range(5):
        project.run()
    (loading,) = project.lines("history", "t", "--files")
    counts = {file["name"][-9:]: (file["inserts"], file["rejected"]) for file in loading["files"]}
    assert counts == {"march.csv": (2, 1), "april.csv": (1, 0)}

    phone.open(f"{project.serve().url}/#job=t")
    phone.wait_for_text("[aria-label=Files] th", "april.csv")
    phone.click("#file")
    phone.press("MAR")
    wait_for(lambda: len(phone.texts("[aria-label=Files] tbody th")) == 1)
    phone.wait_for_text("[aria-label=Files] th", "march.csv")
    look()


def test_small_runs_stay_readable_beside_a_first_load(project, sqlite_pair, phone, look):
    source = sqlite_pair[0]
    fill(source, [])
    project.job(watermark={"column": "id"})
    first = 1
    for rows in (10_000, 0, 5, 200):
        source.insert("t", *numbered(range(first, first + rows)))
        first += rows
        project.run()
    phone.open(f"{project.serve().url}/#job=t")
    phone.wait_for_text("output", "log scale")
    heights = phone.run(
        """return [...document.querySelector("svg").querySelectorAll(".bar")]
             .map((bar) => bar.getBoundingClientRect().height)"""
    )
    assert heights[1] + 10 < heights[2] < heights[3] - 10 < heights[0] - 20
    phone.tap("figure .spot:last-child")
    wait_for(lambda: phone.texts("output")[0].endswith(": 200"), "the number")
    look()


def test_a_double_click_resumes_one_job(project, sqlite_pair, browser):
    many_jobs(project, sqlite_pair[0], 3)
    daemon = project.serve()
    api = Api(daemon.port)
    for name in project.jobs:
        api.post(f"/api/v1/jobs/{name}/pause")
    browser.open(daemon.url)
    browser.click("#filter")
    browser.press("paused")
    browser.tap("[data-action=resume]", times=2, pointer="mouse")
    browser.wait_for_text("#notice", "Resumed job00")
    assert [job["paused"] for job in api.get("/api/v1/jobs")] == [False, True, True]


def test_the_job_of_a_dropped_table_fails_until_it_is_forgotten(project, sqlite_pair, browser):
    source = sqlite_pair[0]
    for table in ("a", "b"):
        fill(source, numbered([1]), table)
    daemon = project.job("all", source={"tables": ["*"]}, schedule="every 1s").serve()
    daemon.wait_for_metric("runs_total", "all.b", 1, status="succeeded")
    source.sql("DROP TABLE b")
    wait_for(lambda: "is gone" in (project.json("status", "all.b")["reason"] or ""))
    assert "forget all.b" in expect("failing", project, daemon, browser, "all.b")["reason"]

    daemon.stop()
    daemon = project.serve()
    api = Api(daemon.port)
    wait_for(lambda: len(api.get("/api/v1/jobs")) == 2, "both jobs after a restart")
    project.command("forget", "all.b")
    wait_for(lambda: [job["job"] for job in api.get("/api/v1/jobs")] == ["all.a"])
    project.command("status", "--check")


def test_run_notes_a_dropped_table_and_a_source_that_cannot_be_listed(project, sqlite_pair):
    source = sqlite_pair[0]
    for table in ("a", "b"):
        fill(source, numbered([1]), table)
    project.job("all", source={"tables": ["*"]}).command("run")
    source.sql("DROP TABLE b")
    assert "is gone from the source" in project.command("run").stderr
    assert [job["state"] for job in project.lines("status", "--check", status=1)] == [
        "ok",
        "failing",
    ]
    project.job("all", source={"tables": ["*"], "exclude": ["b"]}).command("status", "--check")

    project.connect(source={"url": "sqlite:nowhere/gone.db"}).command("run", status=1)
    assert project.lines("status", "--check", status=1)[-1]["job"] == "all"


@pytest.mark.parametrize("width", [1200, 360])
def test_trouble_is_on_the_first_screen(project, sqlite_pair, browser, look, width):
    many_jobs(project, sqlite_pair[0])
    for name in ("job31", "job45", "job59"):
        project.job(name, schedule=HOURLY)
    browser.emulate(width, 700, "light")
    browser.open(project.serve().url)
    browser.wait_for_text("#trouble", "3 of 60 jobs need attention: 3 failing")
    assert browser.texts("tbody a")[:4] == ["job31", "job45", "job59", "job00"]
    assert browser.is_on_screen("#trouble")
    assert browser.is_on_screen("tr.bad")
    look(width)


def test_the_page_says_that_a_reload_is_due(project, sqlite_pair, phone, look):
    fill(sqlite_pair[0], numbered([1]))
    daemon = project.job(source={"table": "typo"}, schedule=HOURLY).serve()
    expect("failing", project, daemon, phone)
    assert phone.texts("#reload") == []

    project.job(schedule="now and then")
    phone.click("#reload button")
    phone.wait_for_text("#reload-problems", "schedule")
    look()
    project.job(schedule=HOURLY)
    phone.click("#reload button")
    wait_for(lambda: phone.texts("#reload") == [], "the reload")
    phone.click("[data-action=trigger]")
    phone.wait_for_text(".title .badge", "ok")


def test_a_phone_keeps_its_place_and_tells_time_by_the_daemon(project, sqlite_pair, phone, look):
    many_jobs(project, sqlite_pair[0], 30)
    for number in range(2, 10):
        sqlite_pair[0].insert("t", *numbered([number]))
        project.run("job19")
    phone.open(project.serve().url)
    phone.click("#filter")
    phone.press("job1")
    phone.tap("[data-key=job19] a")
    phone.wait_for_text("h1", "job19")
    phone.run("const now = Date.now; Date.now = () => now() - 20 * 60 * 1000")
    phone.tap("[aria-label=Runs] tr:last-child a")
    wait_for(
        lambda: "run=" in phone.run("return location.hash") and phone.is_on_screen("#chosen h2")
    )
    assert phone.texts("dd")[1].endswith(("ago", "now"))
    look()

    phone.back()
    phone.back()
    for _ in range(2):
        wait_for(lambda: phone.is_on_screen("[data-key=job19]"), "the same place")
        assert phone.run("return scrollY") > 500
        assert len(phone.texts("tbody a")) == 10
        phone.reload()


def test_a_killed_run_leaves_the_job_behind_until_another_ends(project, postgres_pair, browser):
    source = postgres_pair[0]
    fill(source, numbered([1]))
    source.sql("CREATE TABLE pause AS SELECT 0 AS seconds")
    project.job(source={"where": "(SELECT pg_sleep(seconds) FROM pause) IS NOT NULL"}).run()
    source.sql("UPDATE pause SET seconds = 60")
    killed = project.start("run")
    wait_for(lambda: project.json("status")["state"] == "running", "the run")
    killed.kill()
    daemon = project.serve()
    assert "killed" in expect("behind", project, daemon, browser)["reason"]

    # A process that ends clears away the note of the dead one.
    source.sql("UPDATE pause SET seconds = 0")
    project.job("u", source={"query": "SELECT 1 AS id FROM pg_sleep(1)"}, sink={"table": "u"})
    project.run("u")
    assert project.json("status", "t")["state"] == "behind"
    project.run("t")
    expect("ok", project, daemon, browser, needs_attention=False)


def test_many_jobs_that_are_cancelled_together_leave_none_queued(project, postgres_pair):
    for number in range(40):
        slow = {"query": "SELECT 1 AS id FROM pg_sleep(60)"}
        project.job(f"j{number}", source=slow, sink={"table": f"j{number}"})

    def states():
        return {job["state"] for job in project.lines("status")}

    run = project.start("run")
    wait_for(lambda: states() == {"running", "queued"}, "the runs")
    run.terminate()
    run.communicate()
    assert not states() & {"running", "queued"}
