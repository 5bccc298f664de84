import json
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from support import background, free_port, mlflow_runs, shell, wait_for, written


def jobs_of(runs):
    return [run for run in runs if "mlflow.parentRunId" in run.data.tags]


def test_a_fit_is_one_run(monkeypatch):
    Path("数据 (1)").mkdir()
    monkeypatch.chdir("数据 (1)")
    Path("out").mkdir()
    Path("out/private.txt").write_text("not ours")
    shell("anchorfit", "fit", "thr=3", "objective=ratio", "out=out")
    [run], client = mlflow_runs()
    metrics = written()[1]
    assert run.info.status == "FINISHED"
    assert run.data.params.items() >= {"k": "9", "thr": "3.0", "gen": "1000", "img_size": "640"}.items()
    assert run.data.tags["verdict"] == metrics.pop("verdict")
    assert run.data.metrics.items() >= metrics.items()
    assert run.data.tags.keys() >= {"fingerprint", "version"}
    assert metrics["fitness_thr4"] > metrics["fitness"]
    assert len(client.get_metric_history(run.info.run_id, "fitness_curve")) > 2
    logged = {artifact.path for artifact in client.list_artifacts(run.info.run_id)}
    assert logged == {path.name for path in Path("out").iterdir()} - {"private.txt", ".anchorfit-files"}


def test_two_sweeps_at_once_on_a_new_store():
    command = ["anchorfit", "fit", "-m", "k=6,9,12", "thr=3,4", "gen=0,1000"]
    assert [process.wait() for process in [subprocess.Popen(command) for _ in range(2)]] == [0, 0]
    runs, client = mlflow_runs()
    parents = [run.info.run_id for run in runs if run not in jobs_of(runs)]
    assert (len(runs), len(parents), {run.info.status for run in runs}) == (26, 2, {"FINISHED"})
    for parent in parents:
        names = {run.info.run_name for run in jobs_of(runs) if run.data.tags["mlflow.parentRunId"] == parent}
        assert (len(names), "k=9 thr=3 gen=0" in names) == (12, True)
        assert {artifact.path for artifact in client.list_artifacts(parent)} == {"sweep.html", "sweep.csv"}


def test_a_failing_job_is_marked_and_the_others_finish():
    assert "job 1 (k=9000) failed" in shell("anchorfit", "fit", "-m", "k=6,9000,9", status=2)
    assert [run.info.status for run in jobs_of(mlflow_runs()[0])] == ["FINISHED", "FAILED", "FINISHED"]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_sweep_loses_nothing(how):
    with background("anchorfit", "fit", "-m", "seed=range(400)", "out=out") as process:
        wait_for(lambda: len(list(Path().glob("out/*/anchors.yaml"))) > 2)
        process.send_signal(how)
        assert process.wait() == (130 if how == signal.SIGINT else -how)
    assert all(json.loads(path.read_text())["boxes"] for path in Path().glob("out/*/metrics.json"))
    shell("anchorfit", "fit", "-m", "seed=0,1", "out=out")
    wait_for(lambda: "RUNNING" not in {run.info.status for run in mlflow_runs()[0]})
    runs, _ = mlflow_runs()
    assert runs[0].info.status == "KILLED"
    assert len(jobs_of(runs)) >= 4


@pytest.mark.parametrize("hangs", [False, True])
def test_a_dead_server_costs_no_output_and_leaks_no_password(hangs):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        port = silent.getsockname()[1] if hangs else free_port()
        said = shell("anchorfit", "fit", "out=out", MLFLOW_TRACKING_URI=f"http://me:s3cr%40t@127.0.0.1:{port}")
    assert "MLflow logging failed" in said
    assert written()[1]["boxes"]
    assert "s3cr" not in said
    assert not any(b"s3cr" in path.read_bytes() for path in Path().rglob("*") if path.is_file())
