"""The command as an operating system process: its workers, standard streams and file names."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full, fork and arbitrary bytes in names")
TABLE = "Model,AIC\na,80\nb,82\n"
BATCH_SCRIPT = """
import multiprocessing, os, sys, time
from akaike.batch import workers

def block_worker(_):
    os.write(1, b"%d\\n" % os.getpid())
    time.sleep(60)

if __name__ == "__main__":
    multiprocessing.set_start_method(sys.argv[1])
    list(workers.map_in_processes(block_worker, range(4)))
"""


@pytest.mark.parametrize("start_method", ["fork", "forkserver", "spawn"])
def test_workers_exit_when_the_parent_is_killed(tmp_path, start_method):
    script = tmp_path / "batch.py"
    script.write_text(BATCH_SCRIPT)
    command, environment = [sys.executable, script, start_method], os.environ | {"PYTHON_CPU_COUNT": "2"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment) as parent:
        worker_ids = {int(parent.stdout.readline()) for _ in range(2)}
        assert len(worker_ids - {parent.pid}) == 2
        parent.kill()
        try:
            # Every descendant holds the pipe, so end of file means that all have exited.
            parent.communicate(timeout=20)
        except subprocess.TimeoutExpired:
            for worker_id in worker_ids:
                os.kill(worker_id, signal.SIGKILL)
            raise


def run_redirected(directory, arguments, redirection):
    (directory / "t.csv").write_text(TABLE)
    command = [sys.executable, "-c", "from akaike.cli import main; main()", *arguments.split()]
    shell_command = ["sh", "-c", f'exec "$@" {redirection}', "sh", *command]
    return subprocess.run(shell_command, cwd=directory, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("arguments", ["compare t.csv --json -o r --format md", "report t.csv -o r --format md", "-h"])
def test_full_standard_output_gives_one_line_error_and_keeps_reports(tmp_path, arguments):
    result = run_redirected(tmp_path, arguments, ">/dev/full")
    (message,) = result.stderr.splitlines()
    assert (result.returncode, "standard output" in message, "No space left" in message) == (1, True, True)
    assert (tmp_path / "r/index.html").exists() == ("-o" in arguments)


@pytest.mark.parametrize(
    ("arguments", "redirection", "exit_status"),
    [("compare t.csv", ">&- 2>&-", 0), ("compare -", "<&-", 1), ("compare t.csv", ">/dev/full 2>&1", 1)],
)
def test_unusable_stream_gives_no_traceback(tmp_path, arguments, redirection, exit_status):
    result = run_redirected(tmp_path, arguments, redirection)
    assert (result.returncode, "Traceback" in result.stderr) == (exit_status, False)


@pytest.mark.parametrize("command", ["report", "compare"])
def test_names_that_are_not_utf8_give_valid_reports(akaike_command, command):
    directory = Path(os.fsdecode(b"r\xe9"))
    for name in map(os.fsdecode, (b"caf\xe9.csv", b"caf\xe8.csv") * 2):
        Path(name).write_text(TABLE)
        assert akaike_command(command, name, "-o", directory, "--format", "xlsx,html,md,json").exit_code == 0
    (directory / os.fsdecode(b"\xff.report.html")).touch()
    assert akaike_command(command, name, "-o", directory, "--column", os.fsdecode(b"k=\xff")).exit_code == 1
    documents = [json.loads(path.read_bytes()) for path in directory.glob("*.json")]
    assert [document["file"] for document in documents] == ["caf\N{REPLACEMENT CHARACTER}.csv"] * 2
    assert "1 current report" in (directory / "index.html").read_text(encoding="utf-8")
