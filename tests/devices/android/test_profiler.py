"""`Command.profile` on a phone whose simpleperf takes real samples."""

import pytest

from devbench.profiles.recording import ProfilerError
from tests.devices.android.apps.builds import Stager
from tests.devices.android.bench import Bench, once
from tests.devices.payloads import compile_c
from tests.rig.phones.apps import Android, App, Benchmarks

SPINS = """
    #include <time.h>
    void spin(void) { while (clock() < 150000) for (volatile int i = 0; i < 100000; i++); }
    int main(int argc, char **argv) { spin(); return argc - 1; }"""


def share_of(function, recording):
    running = [sample.stack[0].function for sample in recording.samples]
    return running.count(function) / len(running)


def test_a_program_is_sampled_and_keeps_its_status_and_the_phone_its_settings(lab, tmp_path):
    phone = lab.phone(properties={"security.perf_harden": "1"})
    phone.let_sample()
    with Bench(phone, tmp_path).session() as bench:
        staged = bench.stage(compile_c(tmp_path / "built", SPINS).read_bytes())
        sampled, failed = once(staged, profile=500), once(staged, args=("x",), profile=500)
    assert share_of("spin", sampled.recording) > 0.7
    assert (sampled.stdout, sampled.stderr) == (b"", b"")
    assert (failed.exit_status, failed.recording) == (1, None)
    assert phone.shell("getprop security.perf_harden") == "1\n"
    assert not list(phone.tmp.glob("devbench/profile*"))


@pytest.mark.parametrize("sdk", ["34", pytest.param("30", marks=pytest.mark.thorough)])
def test_each_start_of_an_app_is_sampled_if_it_is_profileable(bench, phone, monkeypatch, sdk):
    """The rate that is asked for is that of a whole launch, most of which is an install."""
    for name, value in {"STARTS": 2, "FIRST_RUN_SECONDS": 0, "LINGER_SECONDS": 0}.items():
        monkeypatch.setattr(f"devbench.devices.android.apps.am.{name}", value)
    Android(phone)
    phone.let_sample()
    compile_c(phone.state / "spins", SPINS)
    stage = Stager(bench)
    stage.on_release(sdk)
    staged = stage(App(code="simpleperf in-app $package /rig/spins"))
    with pytest.raises(ProfilerError, match="profileable android:shell"):
        once(staged, profile=100)
    phone.write("rig/profileable", "com.example.app\n")
    recording = once(staged, profile=100).recording
    assert share_of("spin", recording) > 0.7
    assert sum(sample.seconds for sample in recording.samples) > 1.3 * 0.15
    assert recording.samples[0].seconds < 1 / 1500


def test_a_macrobenchmark_is_not_given_the_profile_of_another_process(bench, phone):
    Android(phone)
    with pytest.raises(ProfilerError, match="Macrobenchmark starts its app many times"):
        once(Stager(bench)(App(), Benchmarks()), profile=100)


def test_code_without_unwind_tables_keeps_its_samples(lab, tmp_path):
    phone = lab.phone(properties={"ro.build.version.sdk": "35"})
    phone.let_sample()
    program = compile_c(tmp_path / "built", SPINS.replace("spin", "spin_asm")).read_bytes()
    with Bench(phone, tmp_path).session() as bench:
        assert share_of("spin_asm", bench.run(program, profile=500).recording) > 0.7


def test_a_phone_that_cannot_sample_says_so_and_still_launches(bench):
    staged = bench.stage("echo ran")
    with pytest.raises(ProfilerError, match="simpleperf cannot record on this phone"):
        once(staged, profile=500)
    assert once(staged).stdout == b"ran\n"
