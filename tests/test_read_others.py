"""What is particular to VOC, COCO, CVAT, LabelMe and CSV."""

import json

import pytest

from anchorfit import InputError, read
from label_files import TWO_IMAGES, picture, voc_file, voc_object, write_csv, write_voc
from support import put, reasons, sizes


def test_voc_oddities():
    part = voc_object("head", 1, 1, 3, 3).replace("object", "part")
    objects = voc_object("a", 10.5, 10, 30, 50, part + "<difficult/>") + voc_object("a", 50, 10, 20, 30)
    put("d/Annotations/x.xml", voc_file(objects + voc_object("b", 0, 0, 9, 9, "<difficult>1</difficult>"), 0, 0))
    picture("d/JPEGImages/x.jpg", (300, 150))
    picture("d/JPEGImages/same.jpg", (64, 64))
    boxes = read("d")
    assert (sizes(boxes), boxes.image_wh.tolist()) == ([[19.5, 40]], [[300, 150]])
    assert reasons(boxes) == ["a side <= 0", "difficult"]
    assert len(read("d/Annotations", keep_difficult=True)) == 2


def test_voc_image_sets():
    write_voc("d", TWO_IMAGES * 2)
    for name, text in (
        ("train", "0\r\n1.jpg\r\ngone\r\n"),
        ("val", "3"),
        ("trainval", "0\n1\n3"),
        ("cat_train", "0 -1"),
    ):
        put(f"d/ImageSets/Main/{name}.txt", text)
    assert [len(read("d", split)) for split in ("train", "val", "trainval", "all")] == [3, 1, 4, 6]
    assert read("d").rejected[0].file == "Annotations/gone.xml"


def test_coco_oddities():
    box = {"image_id": 2**40, "category_id": 1, "bbox": [1, 1, 10, 20]}
    content = {
        "info": None,
        "categories": [{"id": 0, "name": "dummy"}, {"id": "1", "name": "cat"}],
        "images": [
            {"id": 2**40, "width": 100, "height": "100"},
            {"id": "b", "width": 50, "height": 50, "file_name": None},
        ],
        "annotations": [
            box | {"id": 2**35, "iscrowd": None, "segmentation": {"counts": "a1b", "size": [100, 100]}},
            box | {"id": "x", "image_id": "b", "bbox": ["1", "1", "5", "6"]},
            box | {"id": 3, "bbox": [], "segmentation": [[1, 1, 9, 2, 4, 8]]},
            box | {"id": 4, "iscrowd": 1},
            box | {"id": "y", "image_id": 9},
            box | {"bbox": None},
        ],
    }
    boxes = read(put("a.json", json.dumps(content)))
    assert (sizes(boxes), {boxes.names[c] for c in boxes.cls}) == ([[5, 6], [8, 7], [10, 20]], {"cat"})
    assert {(row.place, row.reason) for row in boxes.rejected} == {
        ("id 4", "iscrowd"),
        ("id y", "annotation of an unknown image"),
        ("annotation 6", "not a finite number"),
    }


def test_labelme_shapes():
    def shape(label, kind, points, group=None):
        return {"label": label, "shape_type": kind, "points": points, "group_id": group}

    shapes = [
        shape("sofa", "polygon", [[0, 0], [10, 0], [10, 10]], 0),
        shape("sofa", "polygon", [[30, 5], [40, 5], [40, 20]], 0),
        shape("cat", "rectangle", [[9, 9], [2, 3]], 0),
        shape("ball", "circle", [[50, 50], [53, 54]]),
        shape("__ignore__", "rectangle", [[0, 0], [5, 5]]),
        shape("nose", "point", [[5, 5]]),
        shape("edge", "line", [[0, 0], [9, 9]]),
    ]
    boxes = read(put("a.json", json.dumps({"shapes": shapes, "imageWidth": 100, "imageHeight": 100})))
    assert sizes(boxes) == [[7, 6], [10, 10], [40, 20]]
    assert [row.place for row in boxes.rejected] == ["shape 5", "shape 6", "shape 7"]


def test_cvat_shapes_tracks_and_subsets():
    text = """<annotations><meta><task><original_size><width>99</width><height>99</height></original_size></task></meta>
    <image name="a" subset="Train" width="100" height="100"><tag label="day"/>
      <box label="a" xtl="30" ytl="45" xbr="70" ybr="55" rotation="90"/><polygon label="a" points="1,1;9,2;4,8"/>
      <ellipse label="a" cx="50" cy="50" rx="6" ry="3"/><points label="a" points="1,1"/></image>
    <track label="b" subset="Validation"><box frame="0" outside="0" xtl="1" ytl="1" xbr="5" ybr="5"/>
      <box frame="1" outside="0" xtl="1" ytl="1" xbr="5" ybr="5"/>
      <box frame="2" outside="1" xtl="1" ytl="1" xbr="5" ybr="5"/>
    </track></annotations>"""
    train, val = read(put("a.xml", text)), read("a.xml", "val")
    assert (sizes(train), len(train.rejected)) == ([[8, 7], [10, 40], [12, 6]], 1)
    assert (sizes(val), val.image_wh[0].tolist()) == ([[4, 4], [4, 4]], [99, 99])


def test_each_cvat_track_has_the_size_of_its_own_video():
    task = "<task><id>{}</id><original_size><width>{}</width><height>{}</height></original_size></task>"
    track = '<track label="a" task_id="{}"><box frame="0" xtl="0" ytl="0" xbr="{}" ybr="5"/></track>'
    meta = f"<meta><project><tasks>{task.format(7, 640, 480)}{task.format(8, 90, 50)}</tasks></project></meta>"
    tracks = track.format(8, 10) + track.format(7, 20) + track.format(8, 30)
    boxes = read(put("a.xml", f"<annotations>{meta}{tracks}</annotations>"))
    by_width = boxes.wh[:, 0].argsort()
    assert boxes.image_wh[by_width].tolist() == [[90, 50], [640, 480], [90, 50]]


@pytest.mark.parametrize(
    "text",
    [
        "class,ymax,xmax,ymin,xmin,height,width,filename\ncat,60,50.5,20,10,1000,2000,a.jpg",
        "Labels of May\n\nFile Name;Width;Height;Class;X Min;Y Min;X Max;Y Max\n;;;\na.jpg;2000;1000;cat;10;20;50,5;60",
        "image\twidth\theight\tlabel\tx1\ty1\tx2\ty2\na.jpg\t2.000\t1.000\tcat\t10\t20\t50,5\t60",
        'image,width,height,label,x0,y0,x1,y1\na.jpg,"2,000","1,000",cat,10,20,50.5,60',
        "label_name,bbox_x,bbox_y,bbox_width,bbox_height,image_name,image_width,image_height\ncat,10,20,40.5,40,a.jpg,2000,1000",
        "image,class,cx,cy,w,h,width,height\na.jpg,cat,0.5,0.5,0.02025,0.04,2000,1000",
        'image_id,width,height,bbox,class\na,2000,1000,"[10, 20, 40.5, 40]",cat',
        "filename,class,x,y,width,height\na.jpg,cat,10,20,40.5,40\nbackground.jpg,,,,,",
        "filename,class,xmin,ymin,xmax,ymax,width,height\na.jpg,cat,10,20,50.5,60,40.5,40",
    ],
)
def test_csv_layouts(text):
    picture("d/a.jpg", (2000, 1000))
    boxes = read(put("d/labels.csv", text))
    assert (sizes(boxes), boxes.image_wh.tolist(), boxes.names, boxes.rejected) == (
        [[40.5, 40]],
        [[2000, 1000]],
        ["cat"],
        [],
    )


def test_csv_refuses_a_number_that_could_be_either():
    with pytest.raises(InputError, match="line 2: 1,250 may be a decimal or thousands"):
        read(put("a.csv", "filename;width;height;xmin;ymin;xmax;ymax\na;2000;2000;1;1;1,250;9"))


def test_csv_row_with_a_stray_quote_or_separator_costs_only_itself():
    rows = ["a,99,99,cat,1,1,5,5", 'b,99,99,"cat,1,1,5,5', "c,99,99,cat,1,5,1,5,5", "d,99,99,cat,1,1,6,6"]
    boxes = read(put("a.csv", "\n".join(["filename,width,height,class,xmin,ymin,xmax,ymax", *rows])))
    assert (sizes(boxes), [row.place for row in boxes.rejected]) == ([[4, 4], [5, 5]], ["3", "4"])


def test_csv_totals_are_no_box():
    boxes = read(put("a.csv", "filename,width,height,xmin,ymin,xmax,ymax\na,99,99,1,1,5,5\nTotal,99,99,1,1,5,5"))
    assert (len(boxes), reasons(boxes)) == (1, ["a row of totals"])


def test_boxes_mostly_outside_their_image_raise_a_question():
    write_csv("d", [((100, 100), [("cat", 80, 80, 200, 200), ("cat", -1, 0, 50, 50)])])
    assert "more than half of 1 box: are the image sizes right?" in read("d").notes[-1]


def test_a_full_csv_beside_its_splits_is_not_counted_twice():
    write_csv("d", TWO_IMAGES)
    with open("d/labels.csv") as file:
        header, *rows = file
    put("d/train_labels.csv", header + rows[0] + rows[1])
    put("d/test_labels.csv", header + rows[2])
    assert (len(read("d")), len(read("d", "all")), read("d", "all").rejected) == (2, 3, [])
