"""Any failure is status 2 and one line, since status 1 is the verdict `replace`."""

import io
import os
import subprocess
import sys

import pytest

from processes import shell


@pytest.mark.parametrize(
    ("error", "message"),
    [(MemoryError(), "out of memory"), (KeyError("a\nb"), "unexpected KeyError"), (SystemExit(1), "SystemExit")],
)
def test_an_exception_is_not_a_verdict(cli, monkeypatch, error, message):
    def fail(*_, **__):
        raise error

    monkeypatch.setattr("anchorfit.cli.commands.read_data", fail)
    status, _, err = cli("check")
    assert (status, err.count("\n"), message in err) == (2, 1, True)


@pytest.mark.parametrize("missing", ["numpy", "numba"])
def test_a_broken_installation_is_not_a_verdict(missing):
    code = f"import sys; sys.modules['{missing}'] = None; from anchorfit.cli.main import main; sys.exit(main())"
    assert shell(sys.executable, "-c", code, "check", status=2).count("\n") == 1


@pytest.mark.parametrize("redirection", [">&-", ">/dev/full"])
def test_an_unusable_stdout(redirection):
    assert shell("sh", "-c", f"anchorfit check gen=0 {redirection}", status=2).count("\n") == 1


def test_a_stdout_that_is_no_file_is_no_failure(cli, monkeypatch):
    monkeypatch.setattr(sys, "stdout", notebook := io.StringIO())
    assert cli("fit", "gen=0")[0] == 0
    assert "Verdict" in notebook.getvalue()


@pytest.mark.parametrize("stderr_too", [False, True])
def test_a_pipe_that_nobody_reads(stderr_too):
    reading, writing = os.pipe()
    os.close(reading)
    stderr = writing if stderr_too else subprocess.PIPE
    done = subprocess.run(["anchorfit", "check", "gen=0"], stdout=writing, stderr=stderr, text=True, check=False)
    os.close(writing)
    assert done.returncode == 2
    assert stderr_too or done.stderr == "anchorfit: error: standard output is closed\n"


def test_a_stage_fails_the_same_way():
    said = shell(sys.executable, "-c", "import anchorfit; anchorfit.run_stage('train')", status=2)
    assert (said.count("\n"), "train is not a stage" in said) == (1, True)
