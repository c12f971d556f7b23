"""What real phones printed."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devbench.devices.android import hardware
from devbench.devices.android.counters import parse_instructions
from devbench.devices.android.hardware import parse_condition
from devbench.devices.android.shell import StreamSplitter
from devbench.devices.cores import big as big_cores
from devbench.results.model import Condition
from tests.rig import needs

BATTERY = "  present: true\n  level: 128\n  scale: 255\n  temperature: 305\n"


def capture(name):
    return needs.shared(f"captures/{name}.txt").read_text()


@pytest.mark.parametrize(
    ("thermal", "battery", "expected"),
    [
        ("qualcomm-hal2", "aosp", (30.1, 0, 75)),
        ("tensor-hal2", "aosp", (24.8, 0, 75)),
        ("samsung-sdhms", "samsung", (25.3, 0, 100)),
        ("shield-truncated", "samsung", (30.9, 0, 100)),
    ],
)
def test_the_temperature_is_the_skins_live_one(thermal, battery, expected):
    found = parse_condition(capture(f"thermalservice-{thermal}"), capture(f"battery-{battery}"))
    assert (found.temperature, found.thermal_status, found.battery) == expected


@pytest.mark.parametrize(
    ("thermal", "status"),
    [
        ("", None),
        ("Thermal Status: 2\nHAL Ready: true\n", 2),
        ("Thermal Status: 0\nHAL Ready: false\n", None),
        ("IsStatusOverride: true\nThermal Status: 0\n", None),
        ("IsStatusOverride: true\nThermal Status: 3\n", 3),
    ],
)
def test_without_live_sensors_the_battery_tells_the_temperature(thermal, status):
    expected = Condition(temperature=30.5, thermal_status=status, battery=50)
    assert parse_condition(thermal, BATTERY) == expected


def test_an_overridden_status_does_not_hide_a_throttled_skin():
    thermal = (
        "IsStatusOverride: true\nThermal Status: 0\nCurrent temperatures from HAL:\n"
        "\tTemperature{mValue=NaN, mType=3, mName=back, mStatus=0}\n"
        "\tTemperature{mValue=45.5, mType=3, mName=skin, mStatus=2}\n"
    )
    assert parse_condition(thermal, "") == Condition(temperature=45.5, thermal_status=2)


@pytest.mark.parametrize(
    "battery",
    ["", BATTERY.replace("true", "false"), f"  (UPDATES STOPPED -- use 'reset')\n{BATTERY}"],
)
def test_a_battery_that_is_absent_or_simulated_is_unknown(battery):
    assert parse_condition("", battery) == Condition()


@pytest.mark.parametrize(
    ("phone", "model", "release", "big"),
    [
        ("pixel-8", "Pixel 8", "14", [4, 5, 6, 7, 8]),
        ("galaxy-s9-us", "SM-G960U", "8.0.0", [4, 5, 6, 7]),
        ("huawei-mate-20", "HMA-L29", "9", [4, 5, 6, 7]),
    ],
)
def test_real_phones_are_described(phone, model, release, big):
    properties = hardware.parse_properties(capture(f"getprop-{phone}"))
    info = hardware.identify("USB1", properties)
    assert (info.id, info.model, info.os) == ("USB1", model, f"Android {release}")
    assert (info.abi, info.emulator) == ("arm64-v8a", False)
    assert not hardware.is_too_old(properties)
    cores = hardware.parse_cores(capture(f"cpufreq-{phone}"))
    assert big_cores(hardware.speeds(cores)) == big
    assert " unlocked" in hardware.describe_clocks(cores)


def test_a_clock_limit_that_cannot_be_read_is_unknown():
    cores = hardware.parse_cores(capture("cpufreq-pixel-8"))
    assert hardware.describe_clocks(cores) == (
        "the clocks of its cores 4-8 read back as unlocked, and those of cores 0-3 cannot be read"
    )


@pytest.mark.parametrize(
    ("file", "speeds", "big"),
    [
        ("cpufreq/cpuinfo_max_freq", [3532800] * 6 + [4320000] * 2, range(8)),
        ("cpu_capacity", [765] * 6 + [1024] * 2, range(8)),
        ("cpu_capacity", [380] * 6 + [1024] * 2, range(6, 8)),
        ("cpu_capacity", [800] * 4 + [1024] * 4, range(4, 8)),
    ],
)
def test_the_slower_six_of_eight_cores_are_left_out_only_if_they_are_little(file, speeds, big):
    lines = (f"/sys/devices/system/cpu/cpu{n}/{file}:{speed}" for n, speed in enumerate(speeds))
    assert big_cores(hardware.speeds(hardware.parse_cores("\n".join(lines)))) == list(big)


def test_capacity_tells_big_cores_where_clocks_would_mislead():
    cpu = "/sys/devices/system/cpu/cpu"
    text = "".join(
        f"{cpu}{core}/cpu_capacity:{capacity}\n{cpu}{core}/cpufreq/cpuinfo_max_freq:{khz}\n"
        for core, capacity, khz in [(0, 400, 2000000), (1, 1024, 1900000)]
    )
    assert big_cores(hardware.speeds(hardware.parse_cores(text))) == [1]


def test_instructions_count_only_if_counted_all_the_time():
    assert parse_instructions(capture("simpleperf-stat")) == 510_426_028
    assert parse_instructions(capture("simpleperf-stat-multiplexed")) is None
    assert parse_instructions("812345,instructions:u,1.2,G/sec,\n") == 812_345
    assert parse_instructions("0,instructions:u,,(100%),\n") is None


@given(st.lists(st.sampled_from([b"a", b"\x1e", b"\x1eE", b"\x1eEN"])), st.integers(1, 9))
def test_a_mark_is_found_however_packets_cut_it(pieces, size):
    before, after = bytearray(), bytearray()
    stream, sent = StreamSplitter(b"\x1eEND", before.extend, after.extend), b"".join(pieces)
    whole = sent + b"\x1eEND rest"
    for start in range(0, len(whole), size):
        stream.add(whole[start : start + size])
    assert (before, after) == (sent, b" rest")
