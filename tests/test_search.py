import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.vq import kmeans, vq

from anchorfit import InputError, fit, score
from processes import shell
from support import DEFAULTS, ROOT, SHARED, cloud, needs_shared

seeds = st.integers(0, 10_000)


def real_sizes(name, stretch=False):
    arrays = np.load(SHARED / "sizes" / f"{name}.npz")
    image = arrays["image_wh"].astype(float)
    wh = arrays["wh"].astype(float) * 640 / (image if stretch else image.max(axis=1, keepdims=True))
    return wh[(wh > 0).all(axis=1) & (wh >= 2).any(axis=1)]


def test_four_distinct_sizes():
    wh = np.repeat([[10, 12], [33.333, 20], [80, 90], [200, 100]], 50, axis=0)
    result = fit(wh)
    assert result.anchors.shape == (9, 2)
    assert score(wh, result.anchors).fitness == 1
    assert "k=4 would do" in result.notes[0]


@pytest.mark.parametrize("evolve", ["memetic", "classic"])
@pytest.mark.parametrize("seed", range(3))
def test_every_height_the_same(seed, evolve):
    wh = np.stack([np.linspace(8, 300, 500), np.full(500, 10)], axis=1)
    anchors = fit(wh, seed=seed, evolve=evolve).anchors
    assert (anchors[:, 1] == 10).all()
    assert score(wh, anchors).bpr == 1


def test_identical_boxes_need_no_search():
    result = fit([[30, 40]] * 100)
    assert (result.anchors.tolist(), result.generations) == ([[30, 40]] * 9, 0)


@pytest.mark.parametrize(
    ("wh", "options", "message"),
    [
        (cloud(5), {}, "5 boxes are too few for k=9"),
        (np.full((50, 2), 1.0), {}, "img_size=2560.*tile=640"),
        (np.ones((50, 3)), {}, r"shape \(N, 2\)"),
        ([], {}, r"shape \(N, 2\)"),
        (cloud(), {"k": 0}, "k=0"),
        (cloud(), {"k": 1000}, "limit of 256"),
        (cloud(), {"thr": 1}, "thr=1"),
        (cloud(), {"cluster": "best"}, "whiten, iou, normalized"),
        (cloud(), {"k": 5, "objective": "levels"}, "multiple of 3"),
    ],
)
def test_refusals(wh, options, message):
    with pytest.raises(InputError, match=message):
        fit(wh, **options)


def test_a_nan_row_costs_only_itself():
    wh = cloud(300)
    with pytest.warns(UserWarning, match="1 of 301 .* row 7"):
        anchors = fit(np.insert(wh, 7, np.nan, axis=0)).anchors
    assert (anchors == fit(wh).anchors).all()


def test_wild_boxes_do_not_drag_an_anchor_away():
    wh = cloud(4000, spread=0.3)
    anchors = fit(np.vstack([wh, [[640, 2], [630, 640]]])).anchors
    assert anchors.max() < 150
    assert score(wh, anchors).fitness == pytest.approx(score(wh, fit(wh).anchors).fitness, abs=1e-3)


@given(seeds, st.sampled_from([40, 3000, 30_000]), st.sampled_from(["ratio", "iou", "levels"]), st.sampled_from([3, 9]))
def test_the_order_of_the_boxes_changes_no_byte(seed, count, objective, k):
    wh = cloud(count, seed)
    shuffled = np.asfortranarray(np.random.default_rng(seed).permutation(wh))
    assert fit(wh, k, objective=objective).anchors.tobytes() == fit(shuffled, k, objective=objective).anchors.tobytes()


def test_the_thread_count_changes_no_byte():
    code = "import anchorfit, support; print(anchorfit.fit(support.cloud(50000)).anchors.tolist())"
    printed = {
        shell(sys.executable, "-c", code, PYTHONPATH=str(ROOT / "tests"), NUMBA_NUM_THREADS=n, OMP_NUM_THREADS=n)
        for n in "14"
    }
    assert printed == {f"{fit(cloud(50_000)).anchors.tolist()}\n"}


@given(seeds, st.integers(1, 12), st.floats(1.5, 8), st.sampled_from(["memetic", "classic"]))
def test_a_larger_gen_is_never_worse(seed, k, thr, evolve):
    wh = cloud(600, seed)
    results = [fit(wh, k, thr, gen, seed, evolve=evolve) for gen in (0, 1, 7, 50, 300, 1000)]
    fitness = [score(wh, result.anchors, thr).fitness for result in results]
    assert (np.diff(fitness) > -1e-7).all()
    assert results[-1].curve[-1][1] == pytest.approx(fitness[-1], abs=1e-5)
    assert results[2].generations == 7


@given(seeds, st.integers(1, 9), st.floats(1.5, 5), st.sampled_from(["ratio", "iou"]))
def test_memetic_never_trades_bpr_below_min_bpr(seed, k, thr, objective):
    wh = cloud(800, seed)
    start, end = (score(wh, fit(wh, k, thr, gen, objective=objective).anchors, thr).bpr for gen in (0, 1000))
    assert end >= min(start, 0.98)


@pytest.mark.parametrize("objective", ["ratio", "iou", "levels"])
@pytest.mark.parametrize("evolve", ["memetic", "classic"])
@pytest.mark.parametrize("cluster", ["whiten", "iou", "normalized"])
def test_every_combination_improves_on_its_clustering(cluster, evolve, objective):
    wh = cloud(spread=0.5 if objective == "levels" else 0.8) * [3, 0.2]  # within the reach of one level
    start, end = (fit(wh, gen=gen, cluster=cluster, evolve=evolve, objective=objective).anchors for gen in (0, 1000))
    measure = "mean_iou" if objective == "iou" else "fitness"
    assert getattr(score(wh, end), measure) > getattr(score(wh, start), measure)
    assert (np.diff(end.prod(axis=1)) >= 0).all()
    assert end.min() >= 2


@pytest.mark.parametrize(
    "name",
    [
        "synthetic",
        pytest.param("visdrone2019_train", marks=needs_shared),
        pytest.param("voc2007_trainval", marks=needs_shared),
    ],
)
def test_whiten_is_within_a_percent_of_scipy(name):
    wh = cloud(5000) if name == "synthetic" else real_sizes(name)[::10]
    std = wh.std(axis=0)
    np.random.seed(0)
    _, reference = kmeans(wh / std, 9, iter=30)
    assert vq(wh / std, fit(wh, gen=0).anchors / std)[1].mean() == pytest.approx(reference, rel=0.01)


def test_iou_clustering_ends_on_the_means_of_its_boxes():
    wh = cloud(3000)
    anchors = fit(wh, 5, gen=0, cluster="iou").anchors
    overlap = np.minimum(wh[:, None], anchors).prod(axis=2)
    owner = (overlap / (wh.prod(axis=1)[:, None] + anchors.prod(axis=1) - overlap)).argmax(axis=1)
    assert np.array([wh[owner == j].mean(axis=0) for j in range(5)]) == pytest.approx(anchors, rel=0.02)


@pytest.mark.parametrize("gen", [0, 1000])
def test_levels_too_coarse_for_the_boxes_get_none_even_at_twice_their_size(gen):
    wh = cloud(centre=2.4, spread=0.3)
    result = fit(wh, gen=gen, objective="levels")
    used, off = np.split(result.anchors, [3])
    assert (used == fit(wh, 3, gen=gen).anchors).all()
    assert len(np.unique(off, axis=0)) == 6
    assert all(score(2 * wh, [anchor]).bpr == 0 for anchor in off)
    assert "on purpose" in result.notes[0]


def test_when_every_level_has_work_all_are_fitted():
    wh = cloud(centre=3.9, spread=0.6)
    assert (fit(wh, objective="levels").anchors == fit(wh).anchors).all()


def test_large_anchors_do_not_go_to_fine_levels():
    anchors = fit(cloud(centre=6, spread=0.1), objective="levels").anchors
    assert anchors[:6].max() <= 80 < 250 < anchors[6:].min()


def test_levels_fit_a_few_distinct_sizes_exactly():
    wh = [[4, 4], [5, 9], [9, 5], [7, 7]] * 50
    result = fit(wh, objective="levels")
    assert score(wh, result.anchors).fitness == 1
    assert "k=4 would do" in result.notes[-1]


def test_levels_catch_a_rare_odd_class():
    wh = np.vstack([cloud(990, centre=1.8, spread=0.3), [[300, 6]] * 10])
    assert score([[300, 6]], fit(wh, objective="levels").anchors).bpr == 1
    assert score([[300, 6]], DEFAULTS).bpr == 0


@given(seeds, st.floats(1.5, 5.5), st.sampled_from([(16, 32), (8, 16, 32), (4, 8, 16, 32, 64)]), st.integers(2, 4))
def test_levels_keep_min_bpr_and_yolov5s_order(seed, centre, strides, each):
    wh = cloud(1000, seed, centre)
    anchors = fit(wh, each * len(strides), objective="levels", strides=strides).anchors
    assert score(wh, anchors).bpr >= 0.98
    assert (np.diff(anchors.prod(axis=1)) >= 0).all()


@needs_shared
@pytest.mark.parametrize(
    ("name", "yolov5_fitness", "yolov5_bpr", "best_known"),
    [
        ("chess_pieces", 0.9422, 1, 0.9425),
        ("bccd", 0.9123, 1, 0.9147),
        ("voc2007_trainval", 0.7389, 0.9993, 0.7404),
        ("sroie_text_lines", 0.8028, 0.9999, 0.8064),
        ("coco_val2017", 0.6865, 0.9930, 0.6901),
        ("voc0712_trainval", 0.7490, 0.9986, 0.7535),
        ("widerface_train", 0.8227, 0.9999, 0.8422),
        ("globalwheat2021_train", 0.8292, 0.9997, 0.8298),
        ("visdrone2019_train", 0.7530, 0.9997, 0.7547),
    ],
)
def test_real_datasets(name, yolov5_fitness, yolov5_bpr, best_known):
    wh = real_sizes(name)
    for seed in range(10):
        scores = score(wh, fit(wh, seed=seed).anchors)
        assert scores.fitness >= max(yolov5_fitness, best_known - 0.001)
        assert scores.bpr >= yolov5_bpr - 0.001


@needs_shared
@pytest.mark.parametrize(("k", "target"), [(5, 0.602), (9, 0.6725)])
def test_mean_iou_on_voc(k, target):
    wh = real_sizes("voc2007_trainval", stretch=True)
    assert score(wh, fit(wh, k, objective="iou").anchors).mean_iou >= target
