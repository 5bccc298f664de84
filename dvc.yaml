# work/code/STAGE is a digest of the package code behind a stage, so that a stage reruns when its
# own code changes, wherever anchorfit is installed.
stages:
  extract:
    cmd: python stages/extract.py
    always_changed: true
    deps: [stages/extract.py, conf]
    params: [data, split, format, classes, source_size, keep_difficult, model, strides]
    outs:
      - work/boxes: {persist: true}
      - work/model
      - work/code
  filter:
    cmd: python stages/filter.py
    deps: [stages/filter.py, work/code/filter, conf, work/boxes, work/model]
    params: [img_size, resize, tile]
    outs: [work/sizes]
  cluster:
    cmd: python stages/cluster.py
    deps: [stages/cluster.py, work/code/cluster, conf, work/sizes, work/model]
    params: [k, seed, cluster, objective, img_size]
    outs: [work/centres]
  evolve:
    cmd: python stages/evolve.py
    deps: [stages/evolve.py, work/code/evolve, conf, work/sizes, work/centres, work/model]
    params: [k, seed, cluster, objective, img_size, evolve, thr, gen, min_bpr]
    outs: [work/fit]
  validate:
    cmd: python stages/validate.py
    deps: [stages/validate.py, work/code/validate, conf, work/boxes, work/fit, work/model]
    params: [k, objective, img_size, resize, tile, thr, min_bpr, min_gain, ceiling, backend]
    outs: [work/findings]
  export:
    cmd: python stages/export.py
    deps: [stages/export.py, work/code/export, conf, work/boxes, work/findings, work/model]
    params:
      - params.yaml:  # every key is logged
    outs: [out]
metrics:
  - out/metrics.json
plots:
  - out/plots/density.svg
  - out/plots/levels.svg
  - out/plots/widths.svg
  - out/plots/heights.svg
  - out/plots/curve.csv: {x: generation, y: objective, title: The search}
