"""The search for sizes and aspect ratios: differential evolution from the k-means centres, by IoU on the grid."""

from dataclasses import dataclass, replace

import numpy as np

from anchorfit.core.anchors import Anchors
from anchorfit.core.forms import Form
from anchorfit.core.geometry import MAX_SIDE, MIN_SIDE, Array
from anchorfit.core.input_boxes import InputBoxes
from anchorfit.core.jit import kernel
from anchorfit.matching.grid_border import Edges, distances
from anchorfit.matching.grid_geometry import shifted_iou
from anchorfit.matching.grid_iou import GridIouMatcher, Placed, level_numbers
from anchorfit.search.guard import Guard
from anchorfit.search.task import Task

_WEIGHTS = {"balanced": (1, 0.1), "recall": (1, 0.01), "iou": (0, 1)}
"""Of recall and of the mean IoU, in each objective."""
_MOST_SHIFT = 3
"""objective=balanced keeps anchors so small that one stops matching its own box within this many cells."""
_LEAST_SHARE = 0.75
"""Of `cells_needed`, that it gives the anchors of all but the finest level. Smaller ones would match boxes by luck."""
_RAMP = 0.02
"""Recall counts a box gradually over this range of IoU, so that the search follows no single box."""
_PULL = 2e-4
"""Towards the current anchors, so that a level without boxes stays as it is."""
_ROUGH, _FINE = 2048, 16384
"""The boxes that stand for all, in the two parts of the search."""
_POPULATION, _ROUGH_GENERATIONS, _FINE_GENERATIONS = 64, 120, 50
_MOST_ROUNDS, _WATCHED = 6, 64
_DIRECTIONS = np.array([(1, 0), (0, 1), (1, 1), (1, -1), (-1, 0), (0, -1), (-1, -1), (-1, 1)])


@dataclass(frozen=True)
class FoundShapes:
    anchors: Anchors
    safe: bool
    """False when all that were found break the guard's limits. `anchors` are then the current ones."""
    generations: int
    curve: list[tuple[int, float]]


class ShapeSearch:
    def __init__(self, form: Form, guard: Guard, task: Task) -> None:
        matcher, lenient = guard.reach.matcher, guard.reach.lenient
        assert isinstance(matcher, GridIouMatcher) and isinstance(lenient, GridIouMatcher)  # noqa: PT018
        self._form, self._guard, self._task, self._matcher = form, guard, task, matcher
        self._levels, self._rng = guard.current.levels, np.random.default_rng([task.seed, 1])
        self._level_of = level_numbers(self._levels)
        self._rule = np.array([matcher.foreground, lenient.foreground, *_WEIGHTS[task.objective]], np.float32)
        self._bounds = form.bounds(*self._size_limits())
        self._own = form.own().clip(*self._bounds)
        self._watched = self._place(_outermost(guard, self._rng))
        self._curve: list[tuple[int, float]] = []
        self._generation = 0

    def run(self, centres: Array) -> FoundShapes:
        """While the result loses boxes that are within reach now, watch some of those too, and search on."""
        rough, fine = (self._place([self._sample(count)]) for count in (_ROUGH, _FINE))
        population = self._first_population(centres)
        self._curve = [(0, self._objective(population[0], fine))]
        population = self._evolve(population, rough, fine, _ROUGH_GENERATIONS)
        for round_ in range(_MOST_ROUNDS):
            if self._task.evolve == "memetic" or round_:
                population = self._evolve(self._around(population, round_), fine, fine, _FINE_GENERATIONS)
            anchors = self._form.anchors(population[0])
            breaches = self._guard.breaches(self._guard.lost(anchors))
            if not breaches:
                return FoundShapes(anchors, safe=True, generations=self._generation, curve=self._curve)
            lost = self._place([boxes.take(self._rng.permutation(len(boxes))[:_WATCHED]) for boxes in breaches])
            self._watched = _joined([self._watched, lost])
        return FoundShapes(self._guard.current, safe=False, generations=self._generation, curve=self._curve)

    def _size_limits(self) -> tuple[Array, Array]:
        """Of each level's usual size. The coarsest level takes whatever is larger."""
        strides = np.array([level.stride for level in self._levels], float)
        longest = max(float(boxes.wh.max()) for boxes in self._guard.splits.all)
        most = np.full(len(strides), min(max(longest, self._guard.current.wh.max(), 2 * strides[-1]), MAX_SIDE))
        if self._task.objective != "balanced":
            return np.full(len(strides), 2 * MIN_SIDE), most
        least = min(self._matcher.foreground, 0.9)
        most[:-1] = np.minimum(most[:-1], strides[:-1] * _MOST_SHIFT * (1 + least) / (1 - least))
        return np.append(
            strides[0], np.minimum(_LEAST_SHARE * self._matcher.cells_needed * strides, most / 2)[1:]
        ), most

    def _place(self, parts: list[InputBoxes]) -> Placed:
        return _joined([self._matcher.place(boxes, self._levels) for boxes in parts])

    def _sample(self, count: int) -> InputBoxes:
        """Evenly by area. Where boxes repeat they are moved in their images, as the trainer's flips move them."""
        boxes = self._guard.splits.fitted
        pool = self._rng.integers(len(boxes), size=8 * count) if len(boxes) > 32 * count else np.arange(len(boxes))
        pool = pool[np.argsort(boxes.wh[pool].prod(axis=1), kind="stable")]
        drawn = boxes.take(pool[((np.arange(count) + 0.5) * len(pool) / count).astype(int)])
        if len(boxes) >= count:
            return drawn
        step = self._rng.uniform(-1, 1, (count, 2)) * self._levels[-1].stride
        return replace(drawn, xy=(drawn.xy + step).clip(drawn.wh / 2, np.maximum(drawn.xy, drawn.frame - drawn.wh / 2)))

    def _first_population(self, centres: Array) -> Array:
        """The head that the centres suggest, the current one, and others between and around those."""
        logs = np.log(centres)
        sizes = np.exp(np.quantile(logs.mean(axis=1), np.linspace(0, 1, len(self._levels))))
        start = self._form.values(sizes, centres[:, 1] / centres[:, 0]).clip(*self._bounds)
        shape = (_POPULATION - 2, len(start))
        others = (
            self._own + self._rng.uniform(-0.2, 1.2, shape) * (start - self._own) + self._rng.normal(0, 0.25, shape)
        )
        return np.vstack([start, self._own, others.clip(*self._bounds)])

    def _around(self, population: Array, round_: int) -> Array:
        """Half as many, near the best. Each further round steps farther back towards the current anchors."""
        best, shape = population[0], (_POPULATION // 2 - 1, population.shape[1])
        back = self._rng.uniform(0, round_ / (_MOST_ROUNDS - 1), shape) * (self._own - best)
        return np.vstack([best, (best + back + self._rng.normal(0, 0.04, shape)).clip(*self._bounds)])

    def _scores(self, population: Array, boxes: Placed) -> tuple[Array, Array]:
        """The objective, and how far the watched boxes are out of reach."""
        sides = self._form.sides(population).astype(np.float32)
        return (
            _rate(boxes.wh, boxes.away, boxes.edges, sides, self._level_of, self._rule)[0],
            _rate(self._watched.wh, self._watched.away, self._watched.edges, sides, self._level_of, self._rule)[1],
        )

    def _objective(self, values: Array, boxes: Placed) -> float:
        return float(self._scores(values[None], boxes)[0][0])

    def _evolve(self, population: Array, boxes: Placed, judge: Placed, generations: int) -> Array:
        """The last population, best first. The curve is taken on `judge`."""
        from scipy.optimize import differential_evolution

        if (generations := min(generations, self._task.gen - self._generation)) <= 0:
            return population
        bests: list[tuple[float, Array]] = []

        def cost(columns: Array) -> Array:
            objective, shortfall = self._scores(columns.T, boxes)
            costs = shortfall - objective + _PULL * np.abs(columns.T - self._own).sum(axis=1)
            bests.append((costs.min(), columns[:, costs.argmin()].copy()))
            return costs

        result = differential_evolution(
            cost,
            self._bounds.T,
            strategy="currenttobest1bin",
            maxiter=generations,
            init=population,
            mutation=(0.4, 0.9),
            recombination=0.9,
            tol=0,
            seed=self._rng,
            polish=False,
            updating="deferred",
            vectorized=True,
        )
        for generation, (value, values) in enumerate(bests):
            is_new = generation and value < min(earlier for earlier, _ in bests[:generation])
            if is_new and (objective := self._objective(values, judge)) > self._curve[-1][1]:
                self._curve.append((self._generation + generation, objective))
        self._generation += len(bests) - 1
        return result.population[np.argsort(result.population_energies, kind="stable")]


def _joined(parts: list[Placed]) -> Placed:
    columns = zip(*((part.wh, part.away, part.edges.places) for part in parts), strict=True)
    wh, away, places = (np.concatenate(column, axis=-1) for column in columns)
    return Placed(wh, away, parts[0].edges._replace(places=places))


def _outermost(guard: Guard, rng: np.random.Generator) -> list[InputBoxes]:
    """Of the boxes within reach, those near each edge of each octave: the first that other anchors would lose."""
    found = []
    for boxes, held in zip(guard.splits.all, guard.held, strict=True):
        octave = np.where(held, np.frexp(np.maximum(boxes.wh[:, 0], boxes.wh[:, 1]))[1], -1)
        rows = [np.empty(0, np.intp)]
        for members in (np.flatnonzero(octave == number) for number in range(octave.max() + 1)):
            if len(members) > 1:
                drawn = members if len(members) <= _ROUGH else rng.choice(members, _ROUGH)
                order = np.argsort(np.log(boxes.wh[drawn]) @ _DIRECTIONS.T, axis=0, kind="stable")
                rows.append(
                    drawn[order[max(min(len(drawn) // 50, len(boxes) * len(drawn) // len(members) // 2000), 1)]]
                )
        found.append(boxes.take(np.unique(np.concatenate(rows))))
    return found


@kernel
def _rate(wh: Array, away: Array, edges: Edges, sides: Array, level: Array, rule: Array) -> Array:
    """(2, heads): the objective, and the sum of what the boxes' best IoUs lack to be within reach."""
    w, h, best = wh[0], wh[1], np.empty(wh.shape[1], np.float32)
    foreground, reach, of_recall, of_iou = rule[0], rule[1], rule[2], rule[3]
    zero, one, half, slope = np.float32(0), np.float32(1), np.float32(0.5), np.float32(1 / _RAMP)
    rated = np.empty((2, len(sides)))
    for head in range(len(sides)):
        best[:] = 0
        for j in range(len(level)):
            a, b, dx, dy = sides[head, j, 0], sides[head, j, 1], away[level[j], 0], away[level[j], 1]
            if len(edges.places):
                dx, dy = distances(away[level[j]], edges, level[j], (a, b))
            for i in range(len(best)):
                best[i] = max(best[i], shifted_iou(w[i], h[i], dx[i], dy[i], a, b))
        gained, lacking = np.int64(0), np.int64(0)
        for i in range(len(best)):
            passed = min(max((best[i] - foreground) * slope + half, zero), one)
            gained += np.int32((of_recall * passed + of_iou * best[i]) * np.float32(2**14))
            lacking += np.int32(max(reach - best[i], zero) * np.float32(2**14)) + 2**8 * (best[i] < reach)
        rated[0, head], rated[1, head] = gained / 2**14 / max(len(best), 1) / (of_recall + of_iou), lacking / 2**14
    return rated
