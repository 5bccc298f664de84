"""Small model files for YOLOv5 and darknet."""

from support import DEFAULTS

MODEL_YAML = """\
# 模型: a small detector
nc: 2
anchors:  # keep me
  - [10,13, 16,30, 33,23]  # P3/8
  - [30,61, 62,45, 59,119]  # P4/16
  - [116,90, 156,198, 373,326]  # P5/32
backbone:
  - [-1, 1, Focus, [16, 3]]
  - [-1, 1, Conv, [32, 3, 2]]
  - [-1, 1, MP, []]
  - [-1, 1, Conv, [64, 3, 2, None, 1, nn.LeakyReLU(0.1)]]
  - [-1, 1, nn.MaxPool2d, [2, 2, 0]]
  - [-1, 3, C3, [64]]
head:
  - [-1, 1, nn.Upsample, [None, 2, 'nearest']]
  - [[-1, 3], 1, Concat, [1]]
  - [[2, -1, 5], 1, Detect, [nc, anchors]]
"""


def _pan_yaml():
    """A backbone down to stride 32, a neck up to stride 8 and down again, and a head on three levels."""
    backbone = ["-1, 1, Conv, [64, 6, 2, 2]"]
    for channels in (128, 256, 512, 1024):
        backbone += [f"-1, 1, Conv, [{channels}, 3, 2]", f"-1, 3, C3, [{channels}]"]
    head = []
    for channels, skip in ((512, 6), (256, 4)):
        head += [f"-1, 1, Conv, [{channels}, 1, 1]", "-1, 1, nn.Upsample, [None, 2, nearest]"]
        head += [f"[-1, {skip}], 1, Concat, [1]", f"-1, 3, C3, [{channels}, False]"]
    for channels, skip in ((256, 14), (512, 10)):
        head += [f"-1, 1, Conv, [{channels}, 3, 2]", f"[-1, {skip}], 1, Concat, [1]"]
        head += [f"-1, 3, C3, [{2 * channels}, False]"]
    parts = {
        "backbone": [*backbone, "-1, 1, SPPF, [1024, 5]"],
        "head": [*head, "[17, 20, 23], 1, Detect, [nc, anchors]"],
    }
    layers = "".join(f"{name}:\n" + "".join(f"  - [{row}]\n" for row in rows) for name, rows in parts.items())
    return f"nc: 2\ndepth_multiple: 0.33\nwidth_multiple: 0.25\nanchors: {DEFAULTS.reshape(3, 6).tolist()}\n{layers}"


PAN_YAML = _pan_yaml()


def _conv(filters, stride):
    return f"[convolutional]\nfilters={filters}\nsize=3\nstride={stride}\npad=1\nactivation=linear\n\n"


def _yolo(mask):
    anchors = "10,14,  23,27,  37,58,  81,82,  135,169,  344,319"
    return _conv(21, 1) + f"[yolo]\nmask = {mask}\nanchors = {anchors}\n# anchors = 1,1\nclasses=2\nnum=6\n\n"


_BACKBONE = "[net]\nwidth=416\nheight=320\nchannels=3\n\n" + _conv(8, 2) * 5
MODEL_CFG = _BACKBONE + _yolo("3,4,5") + "[route]\nlayers = -3\n\n[upsample]\nstride=2\n\n" + _yolo("0,1,2")
REGION_CFG = _BACKBONE + _conv(14, 1) + "[region]\nanchors = 1.5,2, 4,5.25\nclasses=2\ncoords=4\nsoftmax=1\nnum=2\n"
