"""[notify.NAME]: a webhook on loopback is told when jobs need a person, and when they recover."""

import json
import threading

import pytest
from tables import fill, numbered

from harness.loopback_http import LoopbackServer, QuietHandler
from harness.processes import wait_for

SECRET_PATH = "/hooks/T0-s3cret"


class Handler(QuietHandler):
    def do_POST(self):
        webhook = self.server.owner
        body = self.rfile.read(int(self.headers["Content-Length"]))
        webhook.requests += 1
        webhook.may_answer.wait()
        if webhook.status is None:
            self.close_connection = True
            return
        if webhook.status == 200 and self.headers["Content-Type"] == "application/json":
            webhook.messages.append(json.loads(body))
        self.send_response(webhook.status)
        self.send_header("Retry-After", "1")
        self.send_header("Content-Length", "0")
        self.end_headers()


class Webhook(LoopbackServer):
    """With a `status` of None it hangs up."""

    def __init__(self):
        super().__init__(Handler)
        self.status = 200
        self.requests = 0
        self.messages = []
        self.may_answer = threading.Event()
        self.may_answer.set()

    def notices(self):
        jobs = (job for message in self.messages for job in message["jobs"])
        return [(job["job"], job["needs_attention"]) for job in jobs]


@pytest.fixture
def webhook(project, sqlite_pair):
    with Webhook() as server:
        project.environment["HOOK"] = server.url + SECRET_PATH
        project.notify["team"] = {"url": {"env": "HOOK"}, "group_wait": "0s"}
        yield server
        server.may_answer.set()


def test_a_burst_is_one_message_in_which_names_stay_text(project, sqlite_pair, webhook):
    names = ["<!channel> & [a](http://b)", *(f"job{number:02}" for number in range(20))]
    for name in names:
        project.job(name, source={"table": "t"}, sink={"table": f'"{name}"'})
    project.command("run", status=1)
    (message,) = webhook.messages
    assert webhook.notices() == [(name, True) for name in names]
    assert message["text"].startswith(
        "floodmark: 21 jobs need attention\n&lt;!channel&gt; &amp; [a]"
    )
    assert message["mrkdwn"] is False
    card = message["attachments"][0]["content"]
    assert {run["type"] for block in card["body"] for run in block["inlines"]} == {"TextRun"}
    assert card["body"][1]["inlines"][0]["text"].startswith(f"{names[0]}: failing (table")

    project.command("run", status=1)
    assert len(webhook.messages) == 1
    fill(sqlite_pair[0], numbered([1]))
    project.command("run")
    assert webhook.messages[1]["text"].startswith("floodmark: 21 recovered")


def test_a_daemon_groups_a_burst_of_the_jobs_that_it_is_asked_about(project, webhook):
    project.notify["team"] |= {"group_wait": "3s", "jobs": ["a*"]}
    for name in ("a1", "a2", "a3", "b"):
        project.job(name, schedule="every 1h")
    project.serve()
    wait_for(lambda: webhook.messages)
    assert sorted(webhook.notices()) == [("a1", True), ("a2", True), ("a3", True)]


@pytest.mark.parametrize("fault", ["slow", None, 429, 500])
def test_a_bad_webhook_loses_no_notice_and_delays_no_run(project, sqlite_pair, webhook, fault):
    if fault == "slow":
        webhook.may_answer.clear()
    else:
        webhook.status = fault
    daemon = project.configure(max_parallel=1).job(schedule="every 1s").serve()
    wait_for(lambda: webhook.requests, "the first try")
    fill(sqlite_pair[0], numbered([1]))
    daemon.wait_for_metric("runs_total", "t", 2, status="succeeded")
    assert webhook.messages == []

    webhook.status = 200
    webhook.may_answer.set()
    wait_for(lambda: webhook.notices() == [("t", True), ("t", False)], "both notices")
    assert "s3cret" not in daemon.log()


def test_notices_outlast_a_kill_and_are_sent_by_one_process(project, sqlite_pair, webhook):
    webhook.status = 503
    daemon = project.job(schedule="every 1h").serve()
    wait_for(lambda: "did not take its message" in daemon.log())
    daemon.process.kill()
    daemon.process.wait()
    assert all(b"s3cret" not in file.read_bytes() for file in project.folder.glob("floodmark.db*"))

    webhook.status = 200
    project.serve()
    wait_for(lambda: webhook.messages)
    fill(sqlite_pair[0], numbered([1]))
    wait_for(lambda: project.command("run", status=None).returncode == 0)
    wait_for(lambda: len(webhook.notices()) >= 2)
    assert webhook.notices() == [("t", True), ("t", False)]


def test_a_wrong_address_is_refused_without_being_shown(project):
    project.notify["team"] = {"url": "hooks.example/s3cret", "wait": "1s"}
    project.save()
    errors = project.command("check", "--offline", status=78).stderr
    assert "url must be an https://" in errors
    assert "wait" in errors
    assert "s3cret" not in errors


def test_a_second_failure_is_news_while_other_trouble_lasts(project, sqlite_pair, webhook):
    source, sink = sqlite_pair
    source.create("t", {"id": "int"}, key=["id"])
    source.insert("t", (1,))
    sink.sql("CREATE TABLE t (id int PRIMARY KEY CHECK (id > 1))")
    project.job(on_bad_row="reject", watermark={"column": "id"}).run()
    for _ in range(2):
        source.sql("ALTER TABLE t RENAME TO gone")
        project.error()
        source.sql("ALTER TABLE gone RENAME TO t")
        project.run()
    states = [job["state"] for message in webhook.messages for job in message["jobs"]]
    assert states == ["rejected", "failing", "failing"]


@pytest.mark.parametrize(
    ("keys", "status", "message"),
    [
        ({"jobs": ["typo"]}, 78, "matches no job"),
        ({"url": {"env": "https://hooks.example.com" + SECRET_PATH}}, 78, "in place of the name"),
        ({"url": {"env": "UNSET_HOOK"}}, 1, "UNSET_HOOK"),
    ],
)
def test_a_webhook_that_could_never_be_told_fails_the_check(
    project, sqlite_pair, webhook, keys, status, message
):
    sqlite_pair[0].create("t", {"id": "int"})
    project.notify["team"] |= keys
    said = project.job().command("check", status=status).stderr
    assert message in said
    assert SECRET_PATH not in said


def test_status_tells_of_a_webhook_that_takes_no_message(project, webhook):
    webhook.status = 410
    project.job().error()
    warning = project.command("status").stderr
    assert "notify.team did not take" in warning and "status 410" in warning
    webhook.status = 200
    project.error()
    assert project.command("status").stderr == ""
