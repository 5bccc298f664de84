"""A sweep ends in one job to take."""

import gc
import sys
import weakref
from pathlib import Path
from urllib.parse import unquote

import lxml.html
import numpy as np
import pytest

from anchorfit.cli.job import Work, compute
from anchorfit.core.settings import Settings
from anchorfit.plan import load_plan
from anchorfit.report.place import Place
from anchorfit.report.tables import as_lines
from anchorfit.stages.extract import read_data
from label_files import images_of, write_coco
from model_texts import PAN_YAML
from processes import shell
from support import cloud, contents, put, table, written


def swept(cli, *words, status=0):
    """What was printed, the rows of sweep.csv, and those that are recommended."""
    result, out, _ = cli("fit", "-m", *words, "out=out")
    assert result == status
    jobs = table("out/sweep.csv")
    return out, jobs, [job for job in jobs if job["recommended"] == "1"]


def test_the_models_own_k_is_taken_although_more_anchors_fit_closer(cli):
    write_coco("d", images_of(cloud(300, centre=4.2, spread=0.4) * [3, 0.3]))
    out, jobs, [best] = swept(cli, "d", "k=5,12,9", "thr=5,4", "objective=ratio")
    assert ",".join(best).startswith("job,k,thr,fitness,bpr,aat,mean_iou,fitness_thr4,bpr_thr4,verdict,")
    assert (best["k"], best["thr"]) == ("9", "4")
    assert float(jobs[3]["fitness"]) > float(best["fitness"])
    for words in ("take job 5: k=9 thr=4", "cannot take k=5", "thr: labels cannot settle it", "\ncurrent  9"):
        assert words in out
    assert {path.parts[1] for path in Path("out").glob("*/plots/*.svg")} == {best["folder"]}
    drawn = contents(f"out/{best['folder']}")
    cli("fit", "d", "k=9", "objective=ratio", "out=one")
    assert (written("one"), contents("one").keys()) == (written(f"out/{best['folder']}"), drawn.keys())


def test_a_k_that_misses_boxes_is_passed_over(cli):
    shapes = [[4, 4], [100, 4], [4, 100], [100, 100]]
    write_coco("d", images_of(np.vstack([cloud(50, seed, 0.8, 0.02) / 2 * wh for seed, wh in enumerate(shapes)])))
    out, jobs, [best] = swept(cli, "d", "k=3,6,12", "objective=ratio")
    assert (float(jobs[0]["recall"]) < 0.98, best["k"]) == (True, "6")
    assert "at k=3 they miss min_bpr" in out


def test_a_k_that_can_leave_the_coarse_levels_off_is_taken(cli):
    write_coco("d", images_of(np.vstack([cloud(150, seed, 0.8, 0.05) * [w, 4] for seed, w in enumerate((3, 70))])))
    out, jobs, [best] = swept(cli, "d", "k=3,12", "gen=50")
    assert ("32" in jobs[0]["levels"], best["k"], "32" in best["levels"]) == (True, "12", False)
    assert "at k=3 boxes also go to levels that are too coarse" in out


def test_no_job_is_taken_when_the_model_takes_no_k(cli):
    out, _, best = swept(cli, "k=4,5", "gen=0")
    assert (best, "take no job" in out) == ([], True)


@pytest.mark.parametrize(
    ("model", "sizes", "size", "use"),
    [
        ("yolov5", "2560,320,640,1280", "1280", "fitted"),
        ("m.yaml", "2560,320,640,1280", "640", "tailored"),
        ("yolov5", "320,640", "640", "fitted"),
    ],
)
def test_the_cheapest_input_that_is_large_enough_is_taken(cli, model, sizes, size, use):
    """Boxes of 10 px at 640 are thick enough for stride 4, and at 1280 for stride 8."""
    write_coco("d", images_of(np.random.default_rng(0).uniform([10, 10], [60, 11], (400, 2))))
    put("m.yaml", PAN_YAML)
    out, _, [best] = swept(cli, "d", f"model={model}", f"img_size={sizes}", "gen=10")
    assert (best["img_size"], best["train_with"], float(best["cost"])) == (size, use, (int(size) / 320) ** 2)
    assert ("on the finest level; try a larger input" in out) == (sizes == "320,640")


def test_tiles_cost_by_their_number(cli):
    write_coco("d", images_of(cloud(200, centre=1.9, spread=0.1)))
    _, jobs, [best] = swept(cli, "d", "tile=null,160,80", "gen=0")
    assert ([float(job["cost"]) for job in jobs], best["tile"]) == ([1, 16, 64], "160")


def test_the_page_names_links_and_explains(cli):
    names = ["<b>$x^{$ [red]", "b"]
    for name in names:
        write_coco(name, images_of(cloud(150)))
    out, _, best = swept(cli, f"data={','.join(names)}", "k=6,900", "gen=0,5", "--draw-all", status=2)
    page = lxml.html.parse("out/sweep.html")
    assert [job["data"] for job in best] == names
    assert f"{names[0]}, b · yolov5" in page.xpath("string(//header)")
    assert page.xpath("string(//tbody)").count("FAILED: 150 boxes are too few for k=900") == 4
    assert (len(page.xpath("//tr[@class='baseline']")), len(page.xpath("//svg"))) == (2, 2)
    links = set(map(unquote, page.xpath("//tbody//a/@href")))
    assert (len(links), all(Path("out", link).is_file() for link in links)) == (8, True)
    assert len(list(Path("out").glob("*/plots/density.svg"))) == 4
    assert f"for data={names[0]}, take job" in out


def test_a_terminal_table_reads_no_markup():
    assert as_lines([("a", "n"), ("[red]:smile:\x1b", 1200)]) == ["a                     n", r"[red]:smile:\x1b  1,200"]
    assert as_lines([("猫", 1), ("cat", 2)]) == ["猫   1", "cat  2"]


@pytest.mark.parametrize(("words", "jobs"), [("sweep=grid k=9 gen=0", 3), ("sweep=methods", 18), ("sweep=sizes", 6)])
def test_named_sweeps(cli, words, jobs):
    assert cli("fit", *words.split(), "out=out")[0] == 0
    assert len(table("out/sweep.csv")) == jobs


def test_a_sweep_opens_its_labels_once(cli):
    write_coco("d", images_of(cloud(60)))
    opened = []
    sys.addaudithook(lambda event, args: event == "open" and str(args[0]).endswith("labels.json") and opened.append(1))
    cli("fit", "d")
    once = len(opened)
    cli("fit", "d", "-m", "k=3,6", "img_size=320,640")
    assert len(opened) == 2 * once > 0


@pytest.mark.parametrize("kept_boxes", [10**6, 1], ids=["all are kept", "one is kept"])
def test_jobs_that_share_their_baseline_give_the_files_of_single_runs(cli, monkeypatch, kept_boxes):
    monkeypatch.setattr("anchorfit.cli.job._MOST_KEPT_BOXES", kept_boxes)
    write_coco("d", images_of(cloud(400, centre=2.4)))
    cli("fit", "d", "-m", "k=6,9", "thr=3,4", "img_size=320,640", "out=all")
    for job in table("all/sweep.csv"):
        cli("fit", "d", *(f"{key}={job[key]}" for key in ("k", "thr", "img_size")), "out=one")
        assert written(f"all/{job['folder']}") == written("one")


def test_a_job_lets_go_of_its_boxes():
    """A worker is sent them anew for each job, and joblib cannot remove its shared files while they are held."""
    settings = Settings(gen=0)
    data, plan = read_data(settings), load_plan(settings)
    arrays = [weakref.ref(value) for value in vars(data.boxes).values() if isinstance(value, np.ndarray)]
    gc.disable()
    try:
        place = Place("/", "/out")
        result = compute(Work(number=0, varied={}, plan=plan, data=data, folder="0", place=place, draw=False, sweep=""))
        del data
        assert (result.run.status, [array() for array in arrays]) == ("FINISHED", [None] * 7)
    finally:
        gc.enable()


def test_joblib_gives_the_same_files(cli):
    """The arrays are large enough here to be shared through a file."""
    cli("fit", "-m", "k=6,9", "out=serial")
    options = ["hydra/launcher=joblib", "hydra.launcher.max_nbytes=100", "hydra.launcher.batch_size=1"]
    shell("anchorfit", "fit", "-m", "k=6,9", "out=parallel", "tracking=none", *options)
    assert written("serial/1_k=9") == written("parallel/1_k=9")
