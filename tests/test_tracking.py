import json
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import pytest

from label_files import images_of, write_coco
from processes import background, free_port, mlflow_runs, shell, wait_for
from support import cloud, put, written


def jobs_of(runs):
    return [run for run in runs if "mlflow.parentRunId" in run.data.tags]


def test_a_fit_is_one_run(monkeypatch):
    Path("数据 (1)").mkdir()
    monkeypatch.chdir("数据 (1)")
    Path("out").mkdir()
    Path("out/private.txt").write_text("not ours")
    shell("anchorfit", "fit", "thr=1.3", "objective=ratio", "out=out")
    [run], client = mlflow_runs()
    metrics = written()[1]
    assert run.info.status == "FINISHED"
    assert run.data.params.items() >= {"k": "9", "thr": "1.3", "gen": "1000", "img_size": "640"}.items()
    assert run.data.tags["verdict"] == metrics.pop("verdict")
    assert run.data.metrics.items() >= metrics.items()
    assert run.info.run_name == "sample k=9 thr=1.3 gen=1000"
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
        assert (len(names), "k=9 thr=3 gen=0 on sample" in names) == (12, True)
        assert {artifact.path for artifact in client.list_artifacts(parent)} == {"sweep.html", "sweep.csv"}


def test_a_sweeps_runs_name_their_dataset_and_a_failing_job_is_marked():
    write_coco("cats", images_of(cloud(100)))
    assert "job 1 (k=9000) failed" in shell("anchorfit", "fit", "cats", "-m", "k=6,9000,9", status=2)
    runs, client = mlflow_runs()
    parent, *jobs = runs
    assert [run.info.status for run in jobs] == ["FINISHED", "FAILED", "FINISHED"]
    for run in runs:
        [logged] = client.get_run(run.info.run_id).inputs.dataset_inputs
        assert (logged.dataset.name, logged.dataset.digest) == ("cats", jobs[0].data.tags["fingerprint"])
        assert json.loads(logged.dataset.source) == {"uri": str(Path("cats").absolute())}
        assert "cats" in run.info.run_name.split()
    assert (parent.data.params, parent.data.tags["recommended"]) == ({"sweep.k": "6,9000,9"}, "2_k=9")
    assert [run.data.tags.get("recommended") for run in jobs] == [None, None, "true"]
    assert "plots/density.svg" in {each.path for each in client.list_artifacts(jobs[2].info.run_id, "plots")}


def test_a_failed_fit_is_a_failed_run():
    assert shell("anchorfit", "fit", "nowhere", status=2).count("\n") == 1
    [run], _ = mlflow_runs()
    assert (run.info.status, run.data.params["data"]) == ("FAILED", "nowhere")
    assert "nowhere does not exist" in run.data.tags["error"]


def test_a_store_outlives_a_move_and_the_deletion_of_its_experiment(tmp_path):
    Path("here").mkdir()
    shell("anchorfit", "fit", "gen=0", cwd="here")
    shutil.move("here", "there")
    shell("anchorfit", "fit", "gen=1", cwd="there")
    uri = f"sqlite:///{tmp_path}/there/mlflow.db"
    runs, client = mlflow_runs(uri)
    assert (len(runs), Path("here").exists()) == (2, False)
    assert all(client.list_artifacts(run.info.run_id) for run in runs)

    first = runs[0].info.experiment_id
    client.delete_experiment(first)
    shell("anchorfit", "fit", "gen=2", cwd="there")
    assert [run.data.params["gen"] for run in mlflow_runs(uri)[0]] == ["2"]
    assert client.get_experiment(first).lifecycle_stage == "deleted"

    mine = client.create_experiment("mine")
    assert "to the experiment mine" in shell("anchorfit", "fit", "gen=3", cwd="there", MLFLOW_EXPERIMENT_ID=mine)
    assert [run.data.params["gen"] for run in client.search_runs([mine])] == ["3"]


def test_an_older_mlruns_is_left_alone_and_the_message_says_how_to_see_the_run():
    put("mlruns/1/meta.yaml", "name: older\n")
    assert "`mlflow ui --backend-store-uri sqlite:///mlflow.db` shows it" in shell("anchorfit", "fit", "gen=0")
    assert [path.name for path in Path("mlruns").rglob("*")] == ["1", "meta.yaml"]
    [run], client = mlflow_runs()
    assert client.list_artifacts(run.info.run_id)


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_an_interrupted_sweep_loses_nothing(how):
    with background("anchorfit", "fit", "-m", "seed=range(100)", "out=out") as process:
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
