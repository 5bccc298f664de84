"""A real Ray cluster, MLflow server and browser, all on loopback."""

import os
import shutil
from pathlib import Path

import pytest

from support import (
    background,
    cloud,
    free_port,
    images_of,
    mlflow_runs,
    mlflow_server,
    shell,
    wait_for,
    write_coco,
    written,
)


@pytest.mark.ray
def test_a_sweep_on_ray_logs_to_a_server(tmp_path_factory):
    for folder in ("cluster", "server", "user"):
        Path(folder).mkdir()
    write_coco("user/d", images_of(cloud(500)))
    port, scratch = free_port(), Path(f"/tmp/ray-{os.getpid()}")  # Ray's sockets need a short path
    start = [
        "ray",
        "start",
        "--head",
        "--block",
        "--node-ip-address=127.0.0.1",
        f"--port={port}",
        "--num-cpus=2",
    ]
    start += ["--include-dashboard=false", "--disable-usage-stats", f"--temp-dir={scratch}"]
    sweep = ["anchorfit", "fit", "d", "-m", "k=6,9", "thr=3,4"]
    with background(*start, cwd="cluster"), mlflow_server("server") as url:
        wait_for((scratch / "ray_current_cluster").exists)
        uri = url.replace("//", "//me:s3cret@")
        address = f"hydra.launcher.ray.init.address=127.0.0.1:{port}"
        said = shell(*sweep, "out=on_ray", "hydra/launcher=ray", address, cwd="user", MLFLOW_TRACKING_URI=uri)
        runs, client = mlflow_runs(url)
        assert [run.info.status for run in runs] == ["FINISHED"] * 5
        assert "anchors.yaml" in [artifact.path for artifact in client.list_artifacts(runs[-1].info.run_id)]
    shutil.rmtree(scratch, ignore_errors=True)
    shell(*sweep, "out=here", "tracking=none", cwd="user")
    assert written("user/on_ray/3_k=9_thr=4") == written("user/here/3_k=9_thr=4")
    assert not list(Path("cluster").iterdir())
    assert "s3cret" not in said
    assert not any(b"s3cret" in path.read_bytes() for path in Path().rglob("*") if path.is_file())


@pytest.mark.browser
def test_the_walk_through_the_mlflow_ui():
    """With SCREENSHOTS set to a folder, this also takes the pictures in the docs."""
    from playwright.sync_api import expect, sync_playwright

    shell("anchorfit", "fit", "-m", "k=6,9,12", "thr=3,4", "gen=0,1000")
    runs, _ = mlflow_runs()
    with mlflow_server() as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 860})
        page.route(lambda address: not address.startswith(url), lambda route: route.abort())
        expect.set_options(timeout=60_000)

        def picture(name):
            page.screenshot(path=Path(os.environ.get("SCREENSHOTS", "."), f"{name}.png"))

        page.goto(f"{url}/#/experiments/{runs[0].info.experiment_id}/runs")
        page.wait_for_timeout(8000)
        picture("runs")
        Path("/tmp/page.html").write_text(page.content())
