"""benchmarks/accuracy on a few pull requests. docs/statistics.md has the full run."""

import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.accuracy import datasets
from benchmarks.accuracy.__main__ import _STUDIES, main
from tests.judge.build import noisy
from tests.rig import needs


def first_row(capsys, *args):
    main([str(arg) for arg in args])
    header, _, row = [it for it in capsys.readouterr().out.splitlines() if it.startswith("|")][:3]
    return dict(zip(header[2:-2].split(" | "), row[2:-2].split(" | "), strict=True))


def test_any_csv_of_the_same_columns_is_replayed(tmp_path, capsys):
    lines = [f"mine,sort,monday,{launch},{value}" for launch, value in enumerate(noisy(7, 30))]
    file = tmp_path / "mine.csv"
    file.write_text("\n".join(["suite,benchmark,session,launch,value", *lines]))
    row = first_row(capsys, file, "--requests", 3, "--study", "ample")
    assert (row["data"], row["false ❌"], row["10% proved"]) == ("mine", "0.0", "100")


def test_it_takes_a_number_of_phones(capsys):
    options = "--synthetic", "--only", "Synthetic, quiet", "--requests", 1, "--study", "lab"
    row = first_row(capsys, *options, "--phones", 2)
    assert (row["lab"], row["A / B / C"]) == ("2 like phones", "100 / 100 / 100")


def test_a_csv_of_other_columns_is_refused(tmp_path, capsys):
    (tmp_path / "other.csv").write_text("name,time\nsort,3\n")
    with pytest.raises(SystemExit):
        main([str(tmp_path / "other.csv")])
    assert "it needs the columns suite, benchmark" in capsys.readouterr().err


def test_with_no_outside_data_it_runs_on_seeded_noise_of_its_own(tmp_path, monkeypatch, capsys):
    monkeypatch.delenv("DEVBENCH_SAMPLES", raising=False)
    monkeypatch.setattr(datasets, "_SAMPLES", tmp_path)
    options = "--requests", 2, "--study", "ample", "--only", "Synthetic, quiet"
    row = first_row(capsys, *options)
    assert (row["false ❌"], row["10% proved"]) == ("0.0", "100")
    assert first_row(capsys, "--synthetic", *options) == row


def test_a_setting_that_names_no_data_is_refused(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("DEVBENCH_SAMPLES", str(tmp_path))
    with pytest.raises(SystemExit):
        main(["--requests", "1"])
    assert f"cannot use {tmp_path / 'noise' / 'data'}" in capsys.readouterr().err


def test_a_real_phones_noise_gives_few_false_alarms_and_hides_few_slowdowns(capsys):
    data = needs.shared("noise/data")
    row = first_row(capsys, data, "--requests", 4, "--study", "ample", "--only", "Pixel")
    assert float(row["false ❌"]) == 0
    assert float(row["10% proved"]) >= 75
    assert float(row["launches"]) <= 2000


@pytest.mark.thorough
@pytest.mark.parametrize("study", sorted(set(_STUDIES) - {"ample"}))
def test_each_study_fills_its_table(capsys, study):
    options = "--synthetic", "--requests", 1, "--study", study, "--only", "Synthetic, quiet"
    assert any(
        character.isdigit() for cell in first_row(capsys, *options).values() for character in cell
    )


def test_the_run_beside_a_busy_neighbour_reports_its_pairs():
    """In a process of its own, as it pins itself to one core."""
    command = [sys.executable, "-m", "benchmarks.accuracy.neighbour", "1", "3"]
    shown = subprocess.check_output(command, cwd=Path(__file__).parents[2], text=True)
    assert shown.endswith("3.0 pairs a run\n")
