import logging
from pathlib import Path

import pytest

from devbench.devices.host import Host
from devbench.system import log, masking
from tests.user import reports

LOG = Path("devbench-out/logs/devbench.log")
RUN = ("run", "--device", "host", "--launches", "1")


def test_the_bundle_has_each_launch_and_verbose_prints_it(project):
    project.program(reports(10))
    quiet = project.devbench(*RUN, "--", "./bench")
    (launch,) = (line for line in LOG.read_text().splitlines() if "/bench" in line)
    assert " -> 0 in " in launch
    assert "DEBUG" not in quiet.err
    for argv in (["-v", *RUN], [*RUN, "-v"]):
        loud = project.devbench(*argv, "--", "./bench")
        assert set(LOG.read_text().splitlines()) <= set(loud.err.splitlines())
        assert launch not in LOG.read_text()


@pytest.mark.parametrize("method", ["condition", "__init__"])
def test_a_bug_in_a_device_is_called_ours_and_the_log_shows_where(project, monkeypatch, method):
    def planted(*_):
        return {}["slip"]

    monkeypatch.setattr(Host, method, planted)
    project.program(reports(10))
    ran = project.devbench(*RUN, "--", "./bench")
    assert ran.status == 4
    assert "bug in devbench" in ran.err
    assert "No device" not in ran.err + ran.out
    assert "Traceback" not in ran.err
    assert 'in planted\n  |     return {}["slip"]' in LOG.read_text()


def test_no_secret_is_logged_and_no_text_passes_for_a_record(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", "hf_abcdefgh")
    command = "get https://me:hunter2@host/m?sig=0123456789abcdef0123 hf_abcdefgh pa55word"
    with log.recording() as recording:
        masking.hide_secrets({"DB_PASSWORD": "pa55word", "MAX_TOKENS": "1000000"})
        with log.call(logging.getLogger("devbench.x"), "R5CT1", f"{command} 1000000") as call:
            call.status = "1\n2026-01-01 ERROR \x1b[2J"
        recording.write_to(tmp_path)
    first, second = (tmp_path / log.FILE).read_text().splitlines()
    assert first.endswith("[R5CT1] get https://***@host/m?sig=*** *** *** 1000000 -> 1")
    assert second.startswith("  | 2026-01-01 ERROR ?[2J")


def test_a_program_may_report_a_metric_that_is_named_like_the_payloads_size(project):
    project.program("""echo '{"metric": "payload size", "value": 7, "unit": "B"}'""")
    ran = project.devbench(*RUN, "--format", "json", "--", "./bench")
    assert (ran.status, ran.row("payload size")["head"]) == (0, 7)
