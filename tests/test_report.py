"""report.html, and the lists of boxes beside it."""

import base64
import io
import json
import re
from pathlib import Path
from urllib.parse import unquote

import lxml.etree
import lxml.html
import numpy as np
import pytest
from PIL import Image

from anchorfit.detectors.table import load_detector
from label_files import WRITERS, images_of, write_coco, write_yolo
from model_texts import PAN_YAML, REGION_CFG
from support import cloud, contents, put, table, written


def page():
    return lxml.html.parse("out/report.html")


def text(path="//body"):
    return " ".join(page().xpath(f"string({path})").split())


def test_a_tailored_head_leads_and_levels_that_are_off_stretch_no_axis(cli):
    write_coco("d", images_of(cloud(600, centre=2.1, spread=0.2)))
    put("m.yaml", PAN_YAML)
    out = cli("fit", "d", "model=m.yaml", "out=out")[1]
    first, second = page().xpath("//pre[@class='command']/text()")
    assert text("//h1") == "Change the model's levels"
    assert (f"{Path.cwd()}/out/tailored.yaml" in first, f"{Path.cwd()}/out/m.yaml" in second) == (True, True)
    assert out.index(first) < out.index(second)
    words = {name: lxml.etree.parse(f"out/plots/{name}.svg").xpath("//text()") for name in ("levels", "widths")}
    assert words["levels"].count("off") == 2
    assert min(written()[0][2]) > 64
    assert ("16" in words["widths"], "128" in words["widths"]) == (True, False)
    assert all(figure.xpath("string(figcaption)").strip() for figure in page().xpath("//figure"))
    assert all(Path("out", link).is_file() for link in page().xpath("//a/@href"))


def test_keep_says_to_change_nothing_and_the_same_run_gives_the_same_bytes(cli):
    write_coco("d", images_of(cloud(300, centre=4.3)))
    cli("fit", "d", "out=out")
    assert text("//h1") == "Keep the current anchors"
    assert text("//h2[1]/following-sibling::p").startswith("Change nothing")
    before = contents()
    cli("fit", "d", "out=out")
    assert contents() == before


def test_a_region_heads_anchors_are_shown_in_cells(cli):
    put("m.cfg", REGION_CFG)
    out = cli("fit", "model=m.cfg", "out=out")[1]
    line = page().xpath("string(//details/pre)").splitlines()[0]
    put("pasted.cfg", re.sub("anchors = .*", line, REGION_CFG))
    assert load_detector("pasted.cfg").current.wh.ravel() == pytest.approx(written()[0][0])
    assert (line in out, "grid cells of 32 px" in text()) == (True, True)


@pytest.mark.parametrize("format", ["coco", "cvat", "csv"])
def test_a_box_leads_to_its_image_and_is_cropped(cli, format):
    images = images_of(cloud(200, centre=4, spread=0.3))
    images.append(((640, 640), [("wire", 20, 400, 620, 403), ("a", 300, 100, 350, 150), ("b", 300, 100, 351, 150)]))
    WRITERS[format]("d", images)
    picture = Image.new("RGB", (640, 640))
    picture.paste("lime", (300, 100, 350, 150))
    picture.save("d/10.jpg")
    cli("fit", "d", "out=out")
    image = str(Path("d/10.jpg").absolute())
    assert [(row["class"], row["image"]) for row in table("out/boxes/current_unmatched.csv")] == [("wire", image)]
    contested = table("out/boxes/current_contested.csv")
    assert len(contested) == round(203 * written()[1]["current_contested"])
    assert {row["class"] for row in contested if row["image"] == image} == {"a", "b"}
    assert f"file://{image}" in map(unquote, page().xpath("//figure/a/@href"))
    assert "The worst class is 'wire'" in text()


def test_a_crop_shows_its_box_and_a_broken_image_costs_only_its_crop(cli):
    twice = ((640, 640), [("a", 300, 100, 350, 150), ("b", 300, 100, 351, 150)])
    write_yolo("d", [twice, twice, *images_of(cloud(30, centre=4.5, spread=0.3), per_image=1)])
    picture = Image.new("RGB", (640, 640))
    picture.paste("lime", (300, 100, 350, 150))
    picture.save("d/images/train/0.jpg")
    put("d/images/train/1.jpg", Path("d/images/train/0.jpg").read_bytes()[:900])
    assert cli("fit", "d", "out=out")[0] == 0
    crops = page().xpath("//details[@open]//img/@src")
    assert len(crops) == 2
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(crops[0].partition(",")[2]))))
    assert (pixels[72, 72, 1] > 200, pixels[3, 3].max() < 40) == (True, True)


@pytest.mark.parametrize("upright", [False, True])
def test_a_long_box_on_a_strip_has_its_crop(cli, upright):
    size, box = ((400, 20000), (10, 500, 390, 19500)) if upright else ((20000, 400), (500, 10, 19500, 390))
    write_yolo("d", [(size, [("a", *box), ("b", *box)]), *images_of(cloud(30, centre=4.5, spread=0.3), per_image=1)])
    Image.new("RGB", size, "white").save("d/images/train/0.jpg")
    assert cli("fit", "d", "out=out")[0] == 0
    crop = page().xpath("//details[@open]//img/@src")[0]
    pixels = np.array(Image.open(io.BytesIO(base64.b64decode(crop.partition(",")[2]))))
    assert pixels.shape == (144, 144, 3)
    assert (pixels[72, 72].min() > 150, pixels[30, 30].max() < 40) == (True, True)


def test_counts_include_the_validation_split(cli):
    for split, wires in (("train", 2), ("val", 3)):
        write_coco(f"d/{split}", images_of([*cloud(100, centre=4, spread=0.3), *[[600, 3]] * wires, [0, 0]]))
        labels = Path(f"d/{split}/labels.json")
        put(labels, labels.read_text().replace('.jpg"', f'-{split}.jpg"'))
    cli("fit", "d", "out=out")
    assert ("Rejected: 2" in text(), len(table("out/rejected.csv"))) == (True, 2)
    assert "With the current anchors: 5 boxes (2 in train, 3 in val)" in text()
    assert [row["split"] for row in table("out/boxes/current_unmatched.csv")] == ["train"] * 2 + ["val"] * 3


@pytest.mark.parametrize("format", ["coco", "cvat", "csv"])
def test_a_rejected_box_names_its_image_in_a_file_of_many(cli, format):
    WRITERS[format]("d", [*images_of(cloud(40)), ((640, 640), [("thing", 5, 5, 5, 9), ("other", 1, 1, 1, 1)])])
    cli("fit", "d", "classes=[thing]", "out=out")
    assert [row["image"] for row in table("out/rejected.csv")] == ["2.jpg"]


def test_a_rejected_row_names_the_image_of_its_label_file(cli):
    write_yolo("d", images_of([*cloud(50), [0, 0]]))
    cli("fit", "d", "out=out")
    assert [row["image"] for row in table("out/rejected.csv")] == [str(Path("d/images/train/2.jpg").absolute())]


def test_the_verdict_and_its_files_do_not_wait_for_the_drawing(cli, monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr("anchorfit.runner.results.drawn_report", interrupt)
    status, out, _ = cli("fit", "gen=0", "out=out")
    assert (status, "Verdict" in out, json.loads(contents()["metrics.json"])["verdict"]) == (130, True, "replace")
