"""A real Ray cluster, MLflow server and browser, all on loopback."""

import os
import shutil
from pathlib import Path

import pytest

from label_files import images_of, write_coco, write_yolo
from model_texts import PAN_YAML, REGION_CFG
from processes import background, free_port, mlflow_runs, mlflow_server, shell, wait_for
from support import cloud, put, written

SIDEWAYS = """[...document.querySelectorAll('html, pre, table')]
    .filter(part => part.scrollWidth > part.clientWidth).map(part => part.tagName)"""


@pytest.mark.ray
def test_a_sweep_on_ray_logs_to_a_server(monkeypatch):
    # Left alone, Ray binds to the machine's own address, and asks cloud metadata services where it is.
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("HOME", str(put("home/ray_bootstrap_config.yaml", "provider: {type: local}").parent.absolute()))
    for name in ("http_proxy", "https_proxy"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{free_port()}")
    monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
    shell("ray", "get-auth-token", "--generate")
    for folder in ("cluster", "server", "user"):
        Path(folder).mkdir()
    write_coco("user/d", images_of(cloud(500)))
    port, scratch = free_port(), Path(f"/tmp/ray-{os.getpid()}")  # Ray's sockets need a short path
    start = ["ray", "start", "--head", "--block", "--node-ip-address=127.0.0.1", f"--port={port}", "--num-cpus=2"]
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


@pytest.mark.ray
@pytest.mark.parametrize(
    ("words", "variable"),
    [
        ("hydra/launcher=ray", ""),
        ("hydra/launcher=ray", "local"),
        *((f"hydra/launcher=ray hydra.launcher.ray.init.address={a}", "") for a in ("auto", "local", "local://", "''")),
        ("hydra/launcher=ray hydra.launcher.ray.init.address=auto", "local"),
        ("hydra/launcher=ray hydra.launcher.ray.init.address=${oc.env:RAY_ADDRESS}", "local"),
        ("hydra/launcher=ray_aws", ""),
    ],
)
def test_ray_is_joined_and_never_started(cli, monkeypatch, tmp_path, words, variable):
    def tripwire(*_, **__):
        pytest.fail("Ray went on to start or join something")

    # Should the refusal break, these fail the test before any node is started or any host is contacted.
    monkeypatch.setattr("ray._private.parameter.RayParams.__init__", tripwire)
    monkeypatch.setattr("ray._private.node.Node.__init__", tripwire)
    monkeypatch.setattr("anchorfit.cli.launch._Task.launch", tripwire)
    monkeypatch.setattr("ray._private.services._find_address_from_flag", lambda flag: set())  # other tests' clusters
    for name, value in {"RAY_ADDRESS": variable, "RAY_TMPDIR": tmp_path / "ray", "HOME": tmp_path}.items():
        monkeypatch.setenv(name, str(value))
    status, _, err = cli("fit", "-m", "k=6,9", *words.split())
    assert (status, err.count("\n"), "hydra/launcher=joblib" in err, Path("runs").exists()) == (2, 1, True, False)


@pytest.mark.browser
def test_the_walk_through_the_mlflow_ui():
    """With SCREENSHOTS set to a folder, this also takes the pictures in the docs."""
    from playwright.sync_api import expect, sync_playwright

    shell("anchorfit", "fit", "-m", "k=6,9,12", "thr=3,4", "gen=0,1000")
    runs, _ = mlflow_runs()
    with mlflow_server() as url, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": 1400, "height": 860})
        page.route(lambda address: not address.startswith((url, "file:", "blob:")), lambda route: route.abort())
        expect.set_options(timeout=60_000)

        def picture(name):
            path = Path(os.environ.get("SCREENSHOTS", "."), f"{name}.png")
            page.screenshot(path=path, mask=[page.get_by_text(str(Path.cwd()))], mask_color="white")

        page.goto(url)
        page.get_by_role("button", name="Model training").click()
        page.get_by_role("button", name="Close", exact=True).first.click()
        page.get_by_role("link", name="anchorfit").first.click()
        page.get_by_role("gridcell", name="sweep k thr gen").get_by_role("button").first.click()
        expect(page.get_by_role("link", name="k=9 thr=4 gen=1000 on sample")).to_be_visible()
        for row in range(1, 13):
            page.get_by_role("checkbox", name="toggle row selection").nth(row).click()
        picture("mlflow-runs")

        page.get_by_role("button", name="Compare", exact=True).click()
        expect(page.get_by_role("heading", name="Comparing 12 Runs")).to_be_visible()
        expect(page.locator(".parcoords .axis-title")).to_have_text(["gen", "k", "thr", "fitness"])
        picture("mlflow-compare")

        [job] = [run for run in runs if run.info.run_name == "k=9 thr=4 gen=1000 on sample"]
        page.get_by_role("link", name=job.info.run_id).first.click()
        page.get_by_role("tab", name="Artifacts").click()
        page.get_by_text("anchors.yaml").first.click()
        first_anchor = Path(job.data.tags["folder"], "anchors.yaml").read_text().split("- [")[1].split()[0]
        expect(page.get_by_role("main").first).to_contain_text(first_anchor)
        picture("mlflow-anchors")
        page.get_by_text("report.html").first.click()
        expect(page.frame_locator("iframe").first.get_by_text("What to do now")).to_be_visible()


@pytest.mark.browser
def test_the_pages_fit_a_phone_and_follow_dark_mode(cli):
    """With SCREENSHOTS set to a folder, this also takes the picture of the report."""
    from playwright.sync_api import sync_playwright

    write_yolo("d", images_of(cloud(600, centre=2.2, spread=0.4), "a_class_with_a_long_name_" * 4))
    put("m.yaml", PAN_YAML)
    put("m.cfg", REGION_CFG)
    cli("fit", "model=m.yaml", "out=sample")
    cli("fit", "d", "model=m.yaml", "out=tailored")
    cli("fit", "d", "model=m.cfg", "out=region")
    cli("fit", "-m", "img_size=320,640", "k=5,9,900", "out=sweep")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        requested = []
        page.on("request", lambda request: requested.append(request.url))
        for name in ("tailored/report.html", "region/report.html", "sweep/sweep.html", "sample/report.html"):
            page.goto(Path(name).absolute().as_uri())
            page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
            for width, scheme, ink in ((390, "dark", "rgb(227, 232, 238)"), (1280, "light", "rgb(28, 37, 48)")):
                page.set_viewport_size({"width": width, "height": 900})
                page.emulate_media(color_scheme=scheme)
                assert page.evaluate(SIDEWAYS) == [], (name, width)
                assert page.evaluate("getComputedStyle(document.querySelector('svg text')).fill") == ink
                assert page.evaluate("[...document.images].every(image => image.naturalWidth)")
        assert len([url for url in requested if not url.startswith("data:")]) == 4
        page.reload()
        page.evaluate("folder => document.body.innerHTML = document.body.innerHTML.replaceAll(folder, '')", os.getcwd())
        page.set_viewport_size({"width": 1120, "height": 1000})
        page.screenshot(path=Path(os.environ.get("SCREENSHOTS", "."), "report.png"))
        page.goto(Path("sweep/sweep.html").absolute().as_uri())
        page.get_by_role("link", name="the job's report").click()
        assert page.get_by_role("img", name="The boxes on each level's cells").is_visible()
