import json
import re
import shutil
from pathlib import Path

from support import MODEL_YAML, ROOT, cloud, images_of, mlflow_runs, put, shell, write_yolo, written

STAGES = ["extract", "filter", "cluster", "evolve", "validate", "export"]


def set_params(**values):
    text = Path("params.yaml").read_text()
    for key, value in values.items():
        text = re.sub(rf"(?m)^{key}:.*", f"{key}: {value}", text)
    put("params.yaml", text)


def repro(**env):
    return re.findall(r"Running stage '(\w+)'", shell("dvc", "repro", **env))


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

    set_params(tracking="none")
    put("my data/labels/train/0.txt", "0 0.5 0.5 0.1 0.1\n")
    assert repro() == STAGES
    assert written()[1]["boxes"] == 181
    put("m.yaml", MODEL_YAML.replace("10,13", "9,12"))
    assert "validate" in repro()

    shutil.copytree(ROOT / "pipeline", "edited")
    page = Path("edited/anchorfit/report/page.py")
    page.write_text(page.read_text() + "\n# edited\n")
    shutil.copytree(ROOT / "conf", "edited/anchorfit_project/conf")
    assert repro(PYTHONPATH="edited") == ["extract", "export"]
    assert "images" not in Path("dvc.lock").read_text()
    assert len(mlflow_runs()[0]) == 2


def test_dvcs_own_commands_and_queued_experiments():
    write_yolo("d", images_of(cloud(200)))
    put(".gitignore", "/d/\n/mlflow.db*\n/mlruns/\n")
    shell("anchorfit", "init")
    assert "analytics = false" in Path(".dvc/config").read_text()
    set_params(data="d")
    repro()
    shell("git", "add", "-A")
    shell("git", "commit", "-m", "start")
    assert all(stage in shell("dvc", "dag", "--dot") for stage in STAGES)
    assert "fitness" in shell("dvc", "metrics", "show")
    shell("dvc", "plots", "show")
    assert "density" in Path("dvc_plots/index.html").read_text()
    shell("dvc", "exp", "run", "--queue", "-S", "k=12")
    shell("dvc", "exp", "run", "--run-all")
    shell("dvc", "exp", "run", "-S", "k=6")
    assert json.loads(shell("dvc", "params", "diff", "--json"))["params.yaml"]["k"]["new"] == 6
    assert [len(row) for row in written()[0]] == [4, 4, 4]
    runs, client = mlflow_runs()
    assert [run.data.params["k"] for run in runs] == ["9", "12", "6"]
    assert all(client.list_artifacts(run.info.run_id) for run in runs)


def test_init_overwrites_nothing():
    put("p/params.yaml", "mine: 1\n")
    assert "kept your own params.yaml" in shell("anchorfit", "init", "p")
    assert Path("p/params.yaml").read_text() == "mine: 1\n"
    assert sorted(path.stem for path in Path("p/stages").iterdir()) == sorted(STAGES)
    assert "wrote 0 files" in shell("anchorfit", "init", "p")
