# @package _global_
# How many anchors, how strict a match, how long a search.
hydra:
  mode: MULTIRUN
  sweeper:
    params:
      k: 6,9,12
      thr: 3,4,5
      gen: 0,100,1000
