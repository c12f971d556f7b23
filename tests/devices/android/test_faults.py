"""Each fault is really made, in the middle of a launch."""

import time

import pytest

from devbench.devices.protocol import CancelledError, DeviceError, LostInLaunchError
from tests.devices.android.bench import (
    MB,
    STARTED,
    Bench,
    big,
    once,
    once_started,
    sleepers,
)
from tests.rig.phones.ports import wait_until

HANGS_ON_REQUEST = f"trap '' HUP; [ \"$1\" ] && {{ {STARTED}; }}; echo fine"


def fault_of(staged, phone, mishap):
    with pytest.raises(DeviceError) as raised, once_started(phone, mishap):
        once(staged, args=("hang",))
    return raised.value


@pytest.mark.parametrize(
    ("mishap", "cause", "remedy"),
    [
        ("unplug", "was unplugged", "cable"),
        ("unauthorize", "has not authorized", "Allow USB debugging"),
    ],
)
def test_a_phone_that_stays_away_ends_with_its_own_remedy(
    impatient, bench, phone, mishap, cause, remedy
):
    assert fault_of(bench.stage(HANGS_ON_REQUEST), phone, getattr(phone, mishap)).transient
    with pytest.raises(DeviceError, match=f"PIXEL8.*{cause}.*{remedy}") as raised:
        bench.device.recover()
    assert not raised.value.transient


def test_after_a_loose_cable_the_same_payload_launches_again(bench, phone):
    """The program is not blamed, and what it left running is killed.

    https://github.com/flutter/flutter/issues/114514
    """
    staged = bench.stage(HANGS_ON_REQUEST)
    assert fault_of(staged, phone, phone.unplug).transient
    phone.replug()
    assert sleepers(phone)
    bench.device.recover()
    assert not sleepers(phone)
    assert once(staged).stdout == b"fine\n"
    assert bench.notes == []


def test_a_program_ends_with_its_connection(bench, phone):
    def unplug_it_asleep():
        wait_until(lambda: sleepers(phone), "the program to sleep")
        phone.unplug()

    fault_of(bench.stage(STARTED), phone, unplug_it_asleep)
    phone.replug()
    wait_until(lambda: not sleepers(phone), "the program to end")


def test_a_phone_is_prepared_again_after_a_reboot_but_not_after_two(phone, tmp_path):
    with Bench(phone, tmp_path).session(fixed_performance=True) as bench:
        staged = bench.stage(HANGS_ON_REQUEST)
        phone.reboot()
        with pytest.raises(DeviceError) as raised:
            once(staged)
        assert raised.value.transient
        assert not isinstance(raised.value, LostInLaunchError)
        bench.device.recover()
        assert phone.fixed_performance
        assert "It rebooted during the run." in bench.notes
        phone.reboot()
        with pytest.raises(DeviceError, match=r"rebooted during the run.*automatic updates"):
            once(staged)
        with pytest.raises(DeviceError, match="rebooted during the run") as raised:
            bench.device.recover()
        assert not raised.value.transient


def test_a_phone_that_a_program_takes_down_is_told_apart_and_always_used_again(bench, phone):
    staged = bench.stage(HANGS_ON_REQUEST)
    for _ in range(3):
        assert isinstance(fault_of(staged, phone, phone.reboot), LostInLaunchError)
        bench.device.recover()
        assert once(staged).stdout == b"fine\n"


def test_a_phone_that_never_finishes_booting_is_not_measured(impatient, phone, tmp_path):
    phone.set_properties({"sys.boot_completed": "0"})
    with pytest.raises(DeviceError, match="not finished booting"), Bench(phone, tmp_path).session():
        pass


def test_a_server_that_stalls_is_found_out_before_the_launchs_timeout(impatient, bench, lab, phone):
    """Once it answers again, the run goes on.

    https://github.com/openatx/adbutils/pull/124
    """
    staged = bench.stage(HANGS_ON_REQUEST)
    fault = fault_of(staged, phone, lab.stall_server)
    assert "has stalled" in fault.problem.cause
    assert not isinstance(fault, LostInLaunchError)
    lab.resume_server()
    bench.device.recover()
    assert once(staged).stdout == b"fine\n"


def test_time_in_which_adbd_stalls_does_not_count_against_the_timeout(bench, phone):
    """The program prints more than a socket holds, and so cannot end while adbd is stopped."""

    def stall_past_the_timeout():
        phone.stall()
        phone.write("rig/go", "")
        time.sleep(3.5)
        phone.resume()

    staged = bench.stage(
        f"touch /rig/started; until [ -e /rig/go ]; do sleep 0.02; done; head -c {2 * MB} /dev/zero"
    )
    with once_started(phone, stall_past_the_timeout):
        launch = once(staged, timeout=2)
    assert (launch.failure, len(launch.stdout)) == (None, 2 * MB)


def test_a_phone_that_freezes_under_a_program_was_lost_in_its_launch(impatient, bench, phone):
    fault = fault_of(bench.stage(HANGS_ON_REQUEST), phone, phone.stall)
    phone.resume()
    assert isinstance(fault, LostInLaunchError)
    assert "stopped answering" in fault.problem.cause


def test_a_cancel_reaches_a_call_to_a_stalled_server(bench, lab, phone):
    def stall_and_cancel():
        lab.stall_server()
        bench.device.cancel()

    staged = bench.stage(HANGS_ON_REQUEST)
    with pytest.raises(CancelledError), once_started(phone, stall_and_cancel):
        once(staged, args=("hang",))
    lab.resume_server()


@pytest.mark.parametrize("ending", ["", "2> /dev/null", "2> /dev/null; true"])
def test_a_full_disk_that_spoils_a_launch_is_the_phones_fault(bench, phone, ending):
    staged = bench.stage(f"head -c 4000000 /dev/zero > result {ending}")
    phone.fill(leave=2 * MB)
    with pytest.raises(DeviceError, match=r"is full: .* after writing 2 MB") as raised:
        once(staged)
    assert not raised.value.transient


def test_the_cache_gives_way_to_a_benchmark_that_needs_the_room(phone, tmp_path):
    with Bench(phone, tmp_path).session() as bench:
        bench.stage_model(big("a"))
    with Bench(phone, tmp_path).session() as bench:
        staged = bench.stage("head -c 4000000 /dev/zero > result")
        phone.fill(leave=2 * MB)
        with pytest.raises(DeviceError, match="is full") as raised:
            once(staged)
        assert raised.value.transient
        bench.device.recover()
        assert once(staged).failure is None


def test_a_disk_that_fills_during_a_push_is_named(bench, phone):
    """adbd's own reason is read, and nothing crawls.

    https://github.com/openatx/adbutils/issues/64
    """
    phone.fill(leave=MB)
    phone.tool("stat", '[ "$1" = -f ] && echo 4096 1000000 1000000 || exec toybox stat "$@"')
    with pytest.raises(DeviceError, match="is full: it had no space left to take a file"):
        bench.stage_model(big("a"))
