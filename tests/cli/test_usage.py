"""Help, mistakes in usage, and what goes to which stream."""

import contextlib
import os
import pty
import re
import subprocess
from pathlib import Path

import pytest
from program import ROOT, command, raymill, refused, the_error


def test_version_and_help():
    assert re.fullmatch(r"raymill \d+\.\d+\.\d+\n", raymill("--version").stdout)
    assert "recon" in raymill("--help").stdout
    assert "--pixel-size" in raymill("recon --help").stdout
    assert "--photons" in raymill("simulate parallel --help").stdout


def test_reference_page_is_current():
    page = (ROOT / "docs/options.md").read_text(encoding="utf-8")
    assert raymill("options").stdout == page, "run: build/bin/raymill options > docs/options.md"


def test_devices_lists_the_cpu():
    assert any(line.startswith("cpu ") for line in raymill("devices").stdout.splitlines())


def test_info_gives_each_value_and_its_origin(scan):
    result = raymill("info", scan, "--pixel-size 2um")
    for fact in ("90 views of 5 rows and 64 columns, uint16", "/exchange/theta", "--pixel-size"):
        assert fact in result.stdout


@pytest.mark.parametrize(
    ("arguments", "facts"),
    [
        ("", ["recon", "--help"]),
        ("reconstruct a.h5", ["reconstruct", "recon,"]),
        ("simulate", ["simulate parallel"]),
        ("recon", ["INPUT"]),
        ("recon a.h5", ["-o"]),
        ("recon a.h5 b.h5 -o rec", ["b.h5"]),
        ("recon a.h5 -o rec --centre 5", ["centre", "'center'"]),
        ("recon a.h5 -o rec --dry_run", ["--dry-run"]),
        ("recon a.h5 -o rec --center", ["--center"]),
        ("recon a.h5 -o --overwrite", ["--output", "--overwrite"]),
        ("recon a.h5 -o rec --center middle", ["--center", "not a number"]),
        ("recon a.h5 -o rec --pixel-size 1.2", ["--pixel-size", "1.2um"]),
        ("recon a.h5 -o rec --filter gauss", ["gauss", "hann"]),
        ("recon a.h5 -o rec --config absent.toml", ["absent.toml"]),
    ],
)
def test_bad_usage(arguments, facts):
    refused(arguments, saying=facts)


def test_unknown_device(scan):
    refused("recon", scan, "-o rec --devices tpu", saying=["tpu"])


def test_unknown_config_key(scan):
    Path("job.toml").write_text("center = 31.5\nfiltre = 'hann'\n")
    refused("recon", scan, "-o rec --config job.toml", saying=["job.toml, line 2", "filtre", "'filter'"])


def test_summary_is_the_only_result_and_quiet_silences_it(scan):
    result = raymill("recon", scan, "-o a.npy --center 31.5 --devices cpu")
    assert re.fullmatch(r"a\.npy: 5 x 64 x 64 float32 in 1/pixel.*\n", result.stdout)
    assert re.fullmatch(r".*90 views.*\n", result.stderr)
    result = raymill("recon", scan, "-o b.npy --center 31.5 --devices cpu --quiet")
    assert result.stdout == result.stderr == ""


def test_a_terminal_gets_a_progress_bar_that_is_erased():
    screen, terminal = pty.openpty()
    shown = b""
    with subprocess.Popen(command("simulate parallel -o s.h5"), stdout=subprocess.DEVNULL, stderr=terminal) as process:
        os.close(terminal)
        with contextlib.suppress(OSError):  # Reading fails once the program has gone.
            while text := os.read(screen, 4096):
                shown += text
    os.close(screen)
    assert process.returncode == 0
    assert re.search(rb"\rsimulating \[#+\] 100% +[\d.]+ frames/s +0 s left", shown)
    assert shown.endswith(b"\r\033[K")


def test_a_closed_pipe_is_reported():
    reader, writer = os.pipe()
    os.close(reader)
    result = subprocess.run(command("devices"), stdout=writer, stderr=subprocess.PIPE, text=True)
    os.close(writer)
    assert result.returncode == 1
    assert "standard output" in the_error(result.stderr)
