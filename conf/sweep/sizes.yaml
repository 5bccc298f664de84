# @package _global_
# Do the current anchors suit each input size?
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      img_size: 320,416,512,640,960,1280
