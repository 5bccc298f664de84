"""`anchorfit init`: new projects, and those of earlier releases."""

import re
import shutil
from pathlib import Path

import pytest

from anchorfit.core.settings import STAGES
from processes import mlflow_runs, repro, set_params, shell
from support import ROOT, contents, put, written


@pytest.mark.parametrize("params", ["mine: 1\n", "seed: 1\ntrain: {lr: 0.1}\n", "[broken"])
def test_init_overwrites_nothing(cli, params):
    put(".dvc/config", "")
    mine = {"params.yaml": params, "stages/export.py": "# mine", "dvc.yaml": "stages: {}", ".gitignore": "mine"}
    for name, text in mine.items():
        put(f"p/{name}", text)
    assert "kept your own dvc.yaml, stages/export.py, params.yaml" in cli("init", "p")[1]
    assert sorted(path.stem for path in Path("p/stages").iterdir()) == sorted(STAGES)
    assert "wrote 0 files" in cli("init", "p")[1]
    assert {name: Path("p", name).read_text() for name in mine} == mine


def test_a_project_of_the_first_release_is_upgraded_whole(first_release):
    first_release("anchorfit", "init")
    set_params(k="6  # two a level", gen=3)
    params = Path("params.yaml").read_text()
    put("conf/sweep/grid.yaml", Path("conf/sweep/grid.yaml").read_text() + "# mine\n")
    first_release("dvc", "repro")
    shell("git", "add", "-A")
    shell("git", "commit", "-m", "0.1.0")
    put("out/best.pt", "mine")
    put("out/anchors.yaml", Path("out/anchors.yaml").read_text() + "# edited\n")
    before = contents()

    assert "kept your own conf/sweep/grid.yaml\n" in shell("anchorfit", "init")
    assert Path("params.yaml").read_text().startswith(params)
    assert contents("stages") == contents(ROOT / "stages")
    shell("dvc", "checkout", "--force", "--allow-missing")
    assert repro() == list(STAGES)
    assert [len(row) for row in written()[0]] == [4, 4, 4]
    [aside] = Path("out").glob(".anchorfit-0.1.0-*")
    assert contents(aside) | {"best.pt": Path("out/best.pt").read_bytes()} == before
    runs, client = mlflow_runs()
    assert [(run.data.tags["version"] == "0.1.0", run.data.params["k"]) for run in runs] == [(True, "6"), (False, "6")]
    assert all(client.list_artifacts(run.info.run_id) for run in runs)
    assert "fitness" in shell("dvc", "metrics", "show")


def test_an_edited_pipeline_of_the_first_release_stops_before_it_deletes_out(first_release):
    first_release("anchorfit", "init")
    put("dvc.yaml", Path("dvc.yaml").read_text() + "# mine\n")
    put("out/best.pt", "mine")
    assert "kept your own dvc.yaml\n" in shell("anchorfit", "init")
    assert "dvc.yaml: is not for this release" in shell("dvc", "repro", status=255)
    assert contents() == {"best.pt": b"mine"}


def test_a_later_release_upgrades_this_ones_project(cli):
    put(".dvc/config", "")
    cli("init", "p")
    put("p/stages/filter.py", "# mine\n")
    shutil.copytree(ROOT / "pipeline/anchorfit", "later/anchorfit")
    shutil.copytree("p", "later/anchorfit_project")
    for name in ("stages/filter.py", "stages/evolve.py"):
        put(f"later/anchorfit_project/{name}", "# later\n")
    Path("later/anchorfit_project/conf/sweep/sizes.yaml").unlink()
    said = shell("anchorfit", "init", "p", PYTHONPATH="later")
    assert "wrote 1 file to p\nkept your own stages/filter.py\n" in said
    assert (contents("p")["stages/filter.py"], contents("p")["stages/evolve.py"]) == (b"# mine\n", b"# later\n")
    assert "conf/sweep/sizes.yaml" not in contents("p")


def test_a_project_that_lacks_newer_keys_works_and_is_completed(cli):
    put(".dvc/config", "")
    cli("init")
    params = re.sub(r"(?m)^(tile|min_gain):.*\n", "", Path("params.yaml").read_text()) + "train:\n  lr: 0.1  # mine"
    put("params.yaml", params)
    config = Path("conf/config.yaml").read_text()
    put("conf/config.yaml", config.replace("tile: null\n", "").replace("min_gain: 0.25", "min_gain: 0.5"))
    assert "tile: 320\n" in cli("fit", "--cfg", "job", "tile=320")[1]
    assert cli("fit", "-m", "tile=320,640", "gen=0")[0] == 0
    before = cli("fit", "--cfg", "job")[1]
    assert "added tile, min_gain to params.yaml" in cli("init")[1]
    assert Path("params.yaml").read_text().startswith(f"{params}\ntile: null")
    assert sorted(cli("fit", "--cfg", "job")[1].splitlines()) == sorted(before.splitlines())
