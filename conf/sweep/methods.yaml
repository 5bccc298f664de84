# @package _global_
# Every clustering with every evolution and objective.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      cluster: whiten,iou,normalized
      evolve: memetic,classic
      objective: ratio,iou,levels
