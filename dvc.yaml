# DVC deletes and restores a stage's outputs, so they all lie in .anchorfit/, and out/ gets a copy of
# .anchorfit/out. Let your own stages depend on the files in .anchorfit/out.
# .anchorfit/work/code is a digest of the anchorfit package, wherever that is installed.
stages:
  extract:
    cmd: python stages/extract.py
    always_changed: true
    deps:
      - stages/extract.py
      - conf
    params: [data, split, format, classes, source_size, keep_difficult, model, hyp, anchors, strides]
    outs:
      - .anchorfit/work/boxes: {persist: true}
      - .anchorfit/work/model
      - .anchorfit/work/code
  filter:
    cmd: python stages/filter.py
    deps:
      - stages/filter.py
      - conf
      - .anchorfit/work/code
      - .anchorfit/work/model
      - .anchorfit/work/boxes
    params: [img_size, resize, tile]
    outs:
      - .anchorfit/work/sizes
  cluster:
    cmd: python stages/cluster.py
    deps:
      - stages/cluster.py
      - conf
      - .anchorfit/work/code
      - .anchorfit/work/model
      - .anchorfit/work/sizes
    params: [k, img_size, resize, tile, objective, thr, seed, cluster, min_bpr]
    outs:
      - .anchorfit/work/centres
  evolve:
    cmd: python stages/evolve.py
    deps:
      - stages/evolve.py
      - conf
      - .anchorfit/work/code
      - .anchorfit/work/model
      - .anchorfit/work/sizes
      - .anchorfit/work/centres
    params: [k, img_size, resize, tile, objective, thr, gen, seed, cluster, evolve, min_bpr]
    outs:
      - .anchorfit/work/fit
  validate:
    cmd: python stages/validate.py
    deps:
      - stages/validate.py
      - conf
      - .anchorfit/work/code
      - .anchorfit/work/model
      - .anchorfit/work/sizes
      - .anchorfit/work/fit
    params: [k, img_size, resize, tile, objective, thr, min_bpr, min_gain, ceiling, backend]
    outs:
      - .anchorfit/work/findings
  export:
    cmd: python stages/export.py
    deps:
      - stages/export.py
      - conf
      - .anchorfit/work/code
      - .anchorfit/work/model
      - .anchorfit/work/boxes
      - .anchorfit/work/findings
    params:
      - params.yaml:  # every key is logged
    outs:
      - .anchorfit/out: {persist: true}  # so DVC never takes it from the run cache, which would leave out/ behind
    metrics:
      - .anchorfit/metrics.json: {cache: false}
plots:
  - .anchorfit/out/plots/density.svg
  - .anchorfit/out/plots/levels.svg
  - .anchorfit/out/plots/widths.svg
  - .anchorfit/out/plots/heights.svg
  - .anchorfit/out/plots/curve.csv: {x: generation, y: objective, title: The search}
