import json
import shutil
from pathlib import Path

import pytest

from anchorfit.core.settings import STAGES as ORDER
from anchorfit.dvc_project.repository import advice_on_listing
from label_files import images_of, write_yolo
from model_texts import MODEL_YAML
from processes import mlflow_runs, repro, set_params, shell
from support import ROOT, cloud, contents, put, written

STAGES = list(ORDER)
MINE = ("out/best.pt", "out/plots/mine.png", "work/model/w.pt", "work/sizes", "work/code/train.py")


def commit():
    shell("git", "add", "-A")
    shell("git", "commit", "-m", "a step")


def test_each_stage_reruns_only_for_its_own_changes(cli):
    write_yolo("my data", images_of(cloud(200)))
    put("m.yaml", MODEL_YAML)
    shell("anchorfit", "init")
    set_params(data="my data/data.yaml", model="m.yaml")
    assert repro() == STAGES
    cli("fit", "out=direct")
    assert all(
        Path("out", name).read_bytes() == Path("direct", name).read_bytes()
        for name in ("anchors.yaml", "metrics.json", "m.yaml")
    )
    assert repro() == ["extract"]
    set_params(gen=2)
    assert repro() == ["extract", "evolve", "validate", "export"]
    assert len(mlflow_runs()[0]) == 2
    set_params(gen=1000)
    assert repro() == ["extract", "export"]
    assert written() == written("direct")

    set_params(tracking="none")
    put("my data/labels/train/0.txt", "0 0.5 0.5 0.1 0.1\n")
    assert repro() == STAGES
    assert written()[1]["boxes"] == 181
    put("m.yaml", MODEL_YAML.replace("10,13", "9,12"))
    assert "validate" in repro()

    shutil.copytree(ROOT / "pipeline", "edited")
    page = Path("edited/anchorfit/core/text.py")
    page.write_text(page.read_text() + "\n# edited\n")
    shutil.copytree(ROOT / "conf", "edited/anchorfit_project/conf")
    assert repro(PYTHONPATH="edited") == STAGES
    assert "images" not in Path("dvc.lock").read_text()
    assert len(mlflow_runs()[0]) == 3


def test_dvcs_own_commands_and_queued_experiments():
    write_yolo("d", images_of(cloud(200)))
    put(".gitignore", "/d/\n/mlflow.db*\n/mlruns/\n/out/\n")
    for name in MINE:
        put(name, "mine")
    shell("anchorfit", "init")
    assert "analytics = false" in Path(".dvc/config").read_text()
    set_params(data="d")
    repro()
    commit()
    assert all(stage in shell("dvc", "dag", "--dot") for stage in STAGES)
    assert "fitness" in shell("dvc", "metrics", "show")
    shell("dvc", "plots", "show")
    assert "density" in Path("dvc_plots/index.html").read_text()
    first = contents()
    shell("dvc", "exp", "run", "--queue", "-S", "k=12", "-n", "twelve")
    shell("dvc", "exp", "run", "--run-all")
    shell("dvc", "exp", "run", "--temp", "-S", "k=3")
    assert contents() == first
    shell("dvc", "exp", "run", "-S", "k=6")
    assert json.loads(shell("dvc", "params", "diff", "--json"))["params.yaml"]["k"]["new"] == 6
    assert [len(row) for row in written()[0]] == [4, 4, 4]
    runs, client = mlflow_runs()
    assert [run.data.params["k"] for run in runs] == ["9", "12", "3", "6"]
    assert all(client.list_artifacts(run.info.run_id) for run in runs)
    assert "fitness" in shell("dvc", "metrics", "diff")
    columns = set(shell("dvc", "exp", "show", "--csv").splitlines()[0].split(","))
    assert {"verdict", "recall", "contested"} <= columns
    assert len(columns & written()[1].keys()) <= 12

    shell("dvc", "exp", "apply", "twelve")
    assert repro() == ["extract"]
    assert [len(row) for row in written()[0]] == [8, 8, 8]
    shell("git", "reset", "--hard")
    shell("dvc", "checkout", "--force")
    assert repro() == ["extract"]
    assert contents() == first
    assert all(Path(name).read_text() == "mine" for name in MINE)


def test_a_users_file_with_an_outputs_name_stops_the_pipeline_before_the_dataset_is_read():
    put("out/metrics.json", '{"mine": 1}')
    shell("anchorfit", "init")
    set_params(data="nowhere", tracking="none")
    commit()
    for command in (["repro"], ["exp", "run"]):
        assert "out/metrics.json is not from anchorfit" in shell("dvc", *command, status=255)
    shell("dvc", "checkout", "--force", "--allow-missing")
    assert contents() == {"metrics.json": b'{"mine": 1}'}


def test_a_fresh_clone_is_told_how_to_fetch_its_dataset(tmp_path, monkeypatch):
    Path("first").mkdir()
    monkeypatch.chdir("first")
    write_yolo("data/my set", images_of(cloud(100)))
    shell("anchorfit", "init")
    set_params(data="data/my set/data.yaml", gen=0)
    shell("dvc", "remote", "add", "-d", "store", tmp_path / "remote")
    shell("dvc", "add", "data/my set")
    shell("dvc", "push", "data/my set.dvc")
    commit()
    shell("git", "clone", ".", "../second")
    monkeypatch.chdir("../second")
    assert "run `dvc pull 'data/my set.dvc'`" in shell("dvc", "repro", "--pull", status=255)
    assert [run.info.status for run in mlflow_runs()[0]] == ["FAILED"]
    shell("dvc", "pull", "data/my set.dvc")
    shell("dvc", "repro", "extract")


def test_out_follows_the_run_and_keeps_edits():
    put("m.yaml", MODEL_YAML)
    shell("anchorfit", "init")
    set_params(model="m.yaml", tracking="none", gen=0)
    repro()
    assert "m.yaml" in contents()
    set_params(k=5)
    repro()
    assert "m.yaml" not in contents()
    assert contents() == contents(".anchorfit/out")
    put("out/anchors.yaml", "edited")
    assert "was changed since" in shell("dvc", "repro", "--force", status=255)
    assert contents()["anchors.yaml"] == b"edited"


def test_a_class_called_yes_is_fitted():
    write_yolo("d", images_of(cloud(60), "yes") + images_of(cloud(100), "no") + images_of(cloud(40), "010"))
    shell("anchorfit", "init")
    set_params(data="d", tracking="none", gen=0, classes="[010]")
    commit()
    shell("dvc", "exp", "run", "-S", "k=6")
    assert written()[1]["boxes"] == 40
    shell("dvc", "exp", "run", "-S", "classes=[yes]")
    assert written()[1]["boxes"] == 60


def test_a_setting_that_dvc_yaml_does_not_list_still_reruns_its_stage():
    shell("anchorfit", "init")
    put("dvc.yaml", Path("dvc.yaml").read_text().replace(" gen,", ""))
    set_params(tracking="none", gen=0)
    repro()
    set_params(gen=2)
    assert "evolve" in repro()
    assert written()[1]["generations"] == 2


@pytest.mark.parametrize("stage", STAGES)
def test_a_stage_script_calls_the_public_entry_point_alone(stage):
    code = (ROOT / f"stages/{stage}.py").read_text().split('"""')[2]
    assert code.split() == f'import anchorfit if __name__ == "__main__": anchorfit.run_stage("{stage}")'.split()


def test_a_large_dataset_that_dvc_would_list_is_pointed_out(monkeypatch):
    monkeypatch.setattr("anchorfit.dvc_project.repository._FILES_THAT_SLOW_DVC", 3)
    shell("anchorfit", "init")

    def advice(folder, count=3):
        return advice_on_listing([str(put(f"{folder}/images/{i}.jpg", "").absolute()) for i in range(count)])

    assert "3 files" in advice("mine")
    assert advice("few", count=2) is advice("datasets/mine") is None
    shell("dvc", "add", "mine", "datasets/mine")
    assert advice("mine") is None
