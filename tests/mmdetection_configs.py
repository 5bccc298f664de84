"""Small configs in MMDetection's three styles."""

from support import put

MODEL = """\
levels = [2 ** n for n in range(3, 6)]
model = dict(
    type='RetinaNet',
    data_preprocessor=dict(type='DetDataPreprocessor', pad_size_divisor=32),
    bbox_head=dict(
        type='RetinaHead',
        anchor_generator=dict(type='AnchorGenerator', scales=[4, 6], ratios=[0.5, 2], strides=levels)),
    train_cfg=dict(assigner=dict(type='MaxIoUAssigner', pos_iou_thr=0.5, neg_iou_thr=0.4), allowed_border=-1))
"""
DATA = """\
steps = [dict(type='LoadImageFromFile'), dict(type='Resize', scale=(1000, 600), keep_ratio=True)]
train_dataloader = dict(dataset=dict(type='CocoDataset', pipeline=steps))
val_dataloader = test_dataloader = train_dataloader
"""
OLD_STYLE = f"""\
{MODEL}
data = dict(
    train=dict(pipeline=[dict(type='LoadImageFromFile'), dict(type='Resize', img_scale=[(1000, 480), (1000, 600)]),
                         dict(type='Pad', size_divisor=64)]),
    test=dict(pipeline=[dict(type='MultiScaleFlipAug', img_scale=(1000, 600), transforms=[dict(type='Resize')])]))
"""
IMPORT_STYLE = """\
from mmengine.config import read_base

with read_base():
    from .parts.data import train_dataloader
    from .parts.model import *

from mmdet.models import RetinaHead
from mmdet.models.task_modules import AnchorGenerator

model.update(bbox_head=dict(type=RetinaHead, anchor_generator=dict(type=AnchorGenerator, ratios=[1, 3])))
model.merge(dict(bbox_head=dict(anchor_generator=dict(scales=[5]))))
"""
CHANGES = {
    "model = dict(bbox_head=dict(anchor_generator=dict(scales=[2, 3])))": (16, 24),
    "model = {'bbox_head': {'anchor_generator': dict(_delete_=True, type='AnchorGenerator', ratios=[1],\n"
    "  strides={{_base_.levels}}, octave_base_scale=3, scales_per_octave=1)}}": (24,),
    "_base_.model.bbox_head.anchor_generator.scales = [1]": (8,),
    "_base_.model['bbox_head'].anchor_generator.scales[1] *= 2": (32, 96),
    "_base_.model.update(bbox_head=dict(anchor_generator=dict(base_sizes=[s + 2 for s in _base_.levels])))": (40, 60),
    "generator = _base_.model.bbox_head.anchor_generator\ngenerator.scales += [9]\ndel generator.scales[0]": (48, 72),
    "mine = [2]\n_base_.model.bbox_head.anchor_generator.scales = mine\nmine.append(3)": (16,),
    "model = dict(bbox_head=dict(anchor_generator=dict(scales={{_base_.levels}})))\n_base_.levels = [7]": (56,),
    "_base_.steps[1].scale = (5, 5)\n_base_.val_dataloader.dataset.pipeline.pop(1)": (32, 48),
    "model = dict(bbox_head=dict(anchor_generator=dict(scales=[])))\nfor n in (1, 2, 3):\n  if n != 2:\n"
    "    model['bbox_head']['anchor_generator']['scales'].append(n)": (8, 24),
}
"""What follows `_base_ = 'base.py'`, and the sizes that it gives the finest level."""


def write_base():
    put("parts/model.py", MODEL)
    put("parts/data.py", DATA)
    put("base.py", "_base_ = ['parts/model.py', './parts/data.py']")
