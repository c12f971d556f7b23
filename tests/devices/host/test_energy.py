"""RAPL, as a folder whose counters the program itself moves on."""

import pytest

from devbench.devices import host
from devbench.devices.host import energy
from devbench.devices.protocol import Command, Preparation
from tests.devices.payloads import payload_of, write

RANGE = 262_143_328_850
ZONES = {
    "intel-rapl:0": "package-0",
    "intel-rapl:0:0": "core",
    "intel-rapl:0:1": "dram",
    "intel-rapl:1": "psys",
    "intel-rapl-mmio:0": "package-0",
}


@pytest.fixture
def powercap(tmp_path, monkeypatch):
    folder = tmp_path / "powercap"
    for zone, name in ZONES.items():
        files = {"name": name, "energy_uj": RANGE - 1_000_000, "max_energy_range_uj": RANGE}
        for file, text in files.items():
            write(folder / zone / file, f"{text}\n")
    monkeypatch.setattr(energy, "POWERCAP", folder)
    return folder


def draws(powercap, joules):
    """A line of shell by which every zone uses that much."""
    added = f"$((($(cat $f) + {round(joules * 1e6)}) % {RANGE + 1}))"
    return f"for f in {powercap}/*/energy_uj; do echo {added} > $f.new; mv $f.new $f; done"


def launch(folder, script):
    device = host.discover()[0].connect()
    with device.session(Preparation()):
        staged = device.stage(payload_of(write(folder / "bench", f"#!/bin/sh\n{script}\n")))
        return staged.launch(Command(counters=frozenset({"energy"})))[0]


def test_each_joule_counts_once_however_often_a_counter_wraps(powercap, tmp_path, monkeypatch):
    monkeypatch.setattr(energy, "POLL_SECONDS", 0.01)
    done = launch(tmp_path, f"{draws(powercap, 200_000)}; sleep 0.6; {draws(powercap, 200_000)}")
    assert done.rails == {"package-0": 400_000, "dram-0": 400_000}
    assert (done.counters, done.notes) == ({"energy": 800_000}, ())


def test_what_cannot_be_told_is_said(powercap, tmp_path, monkeypatch):
    monkeypatch.setattr(energy, "SHORTEST_SECONDS", 60)
    short, still = launch(tmp_path, draws(powercap, 1)), launch(tmp_path, "true")
    assert "the energy of a launch under" in short.uncounted["energy"]
    assert (short.counters, still.counters, still.notes) == ({}, {}, (energy.NO_RAPL,))
    monkeypatch.setattr(energy, "POWERCAP", tmp_path / "nothing")
    assert launch(tmp_path, "true").notes == (energy.NO_RAPL,)


def test_a_head_that_draws_more_is_regressed_in_energy(powercap, project, monkeypatch):
    monkeypatch.setattr(energy, "SHORTEST_SECONDS", 0)
    project.config("counters: [energy]")
    project.program(draws(powercap, 2.5))
    project.store_baseline()
    project.program(draws(powercap, 2.875))
    # A fixed number, as its wall time gates too, and follows the machine's load.
    row = project.against_baseline("--launches", "12").row("energy")
    assert (row["verdict"], row["change"]) == ("regressed", pytest.approx(0.15))
