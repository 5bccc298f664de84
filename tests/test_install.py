"""Installed outside the checkout, as users do. Needs uv, and python3.10 and python3.13 where uv finds them."""

import os
import sys
import zipfile
from pathlib import Path

import pytest

from label_files import images_of, write_yolo
from model_texts import MODEL_YAML
from processes import shell
from support import ROOT, cloud, put, written

pytestmark = pytest.mark.install
UV = (sys.executable, "-m", "uv", "--system-certs")


@pytest.mark.parametrize(("version", "source"), [("3.10", "wheel"), ("3.13", "git")])
def test_install(version, source):
    package = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        shell(*UV, "build", "--wheel", "--out-dir", "dist", ROOT)
        [package] = Path("dist").glob("*.whl")
        with zipfile.ZipFile(package) as wheel:
            assert all(name.startswith(("anchorfit", "hydra_plugins/anchorfit")) for name in wheel.namelist())
    shell(*UV, "venv", "--no-python-downloads", "--python", version, "env")
    shell(*UV, "pip", "install", "--python", "env", package)
    path = f"{Path('env/bin').absolute()}{os.pathsep}{os.environ['PATH']}"
    write_yolo("project/d", images_of(cloud(100)))
    put("project/m.yaml", MODEL_YAML)

    def run(*command):
        return shell(*command, cwd="project", PATH=path)

    assert f"Python {version}" in run("python", "--version")
    assert "logged 1 run" in run("anchorfit", "fit", "d", "model=m.yaml", "out=fitted")
    assert Path("project/fitted/m.yaml").exists()
    assert "logged 2 runs" in run("anchorfit", "fit", "d", "-m", "k=6,9", "hydra/launcher=joblib")
    run("anchorfit", "init")
    run("dvc", "repro")
    assert written("project/out")[1]["verdict"] == "replace"


def test_it_runs_where_no_cache_can_be_written():
    """Files stand where the cache folders would go, which stops root too."""
    shell("cp", "-r", ROOT / "pipeline/anchorfit", ".")
    shell("rm", "-rf", "anchorfit/search/__pycache__")
    blocked = str(put("anchorfit/search/__pycache__", "").absolute())
    code = "import anchorfit; print(anchorfit.__file__, len(anchorfit.fit([[w, 9] for w in range(5, 99)]).anchors))"
    said = shell(sys.executable, "-c", code, HOME=blocked, XDG_CACHE_HOME=blocked, NUMBA_CACHE_DIR="")
    assert said == f"{Path('anchorfit/__init__.py').absolute()} 9\n"
