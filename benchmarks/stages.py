"""Time every stage at its default settings, beside the fastest library that does the same.

    python -m benchmarks.stages
    python -m benchmarks.stages --only gabor smoothers --on 1024 volume
    python -m benchmarks.stages --only windows methods

It prints Markdown tables. A stage is timed on the pipeline's own input form. Reducers,
classifiers and clusterers learn within that time, as their peers do.
A peer marked * is too slow for the whole input, so its time is scaled up from a crop.
Where no library has the stage, the peer is the nearest tool or plain NumPy, or there is none.
"""

import argparse
import collections
import functools
import time
import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from scipy import ndimage

import napari_texseg as ts
from benchmarks.baseline import baseline_segment, peak_megabytes, seconds, timing_case
from benchmarks.peers import PEERS, Peer
from napari_texseg.pipeline.method import Method
from napari_texseg.stages.block import Block, Spacing
from napari_texseg.stages.examples import Samples
from napari_texseg.stages.probabilities import cheapest
from napari_texseg.stages.reducers.base import project
from napari_texseg.stages.settings import Stage
from napari_texseg.stages.solvers.base import Problem
from napari_texseg.stages.survey import Survey

FAMILIES = {
    "features": ts.features.Features,
    "smoothers": ts.smoothers.Smoother,
    "reducers": ts.reducers.Reducer,
    "classifiers": ts.classifiers.Classifier,
    "clusterers": ts.clusterers.Clusterer,
    "solvers": ts.solvers.Solver,
}
SIZES = {  # channels, (z, y, x), classes
    "256": (1, (1, 256, 256), 5),
    "1024": (1, (1, 1024, 1024), 5),
    "4096": (1, (1, 4096, 4096), 5),
    "rgb": (3, (1, 1024, 1024), 5),
    "16-classes": (1, (1, 1024, 1024), 16),
    "volume": (1, (64, 128, 128), 5),
}
WINDOWS = (3, 15, 63, 127)


@dataclass(frozen=True, eq=False)
class Workload:
    """A mosaic of noise textures with strokes. It serves as the stages' training example."""

    image: Block
    painted: np.ndarray
    classes: int

    @classmethod
    def of(cls, channels: int, shape: tuple[int, int, int], classes: int) -> "Workload":
        random, tile = np.random.default_rng(0), np.minimum(shape, 512)
        y, x = np.ogrid[: shape[1], : shape[2]]
        truth = np.uint8((4 * y // shape[1] * 4 + 4 * x // shape[2]) % classes)
        data = np.empty((channels, *shape), np.float32)
        for index, grain in enumerate(np.ndindex(4, 4)):
            if index < classes:
                sigmas = 0.5 * 1.6 ** np.array(grain)
                noise = random.standard_normal((channels, *tile), np.float32)
                noise = ndimage.gaussian_filter(noise, (0, 0.7, *sigmas), mode="wrap")
                texture = np.tile(noise / noise.std(), (1, *(shape // tile)))
                np.copyto(data, texture, where=truth == index)
        lines = (np.abs(y % (shape[1] // 4) - shape[1] // 8) < 4) & (x % (shape[2] // 4) > 16)
        painted = np.broadcast_to((truth + 1) * lines, shape).copy()
        spacing = Spacing(z=1.0) if shape[0] > 1 else Spacing()
        return cls(Block(data, np.ones(shape, bool), spacing), painted, classes)

    def features(self, family: ts.features.Features) -> Block:
        return family.compute(self.image)

    @functools.lru_cache(2)  # noqa: B019
    def described(self, method: Method) -> tuple[Block, Samples]:
        method, ids = method.adapted([self]), tuple(range(1, self.classes + 1))
        features = method.describe(self.image)
        names = method.feature_names(len(self.image.data), self.image.spacing)
        samples = Samples.under(self.painted, features, ids, 2**16)
        return features, replace(samples, names=tuple(names))

    @functools.lru_cache(2)  # noqa: B019
    def problem(self, method: Method) -> Problem:
        features, samples = self.described(method)
        costs = method.classifier.learn(samples).costs(features, Survey())
        return Problem(features.holding(costs), self.image, features, self.painted)


def job(family: str, stage: Stage, load: Workload) -> tuple[Callable[[], object], tuple]:
    """What to time, and what the stage's peers are given.

    The default method's stages are fed by that method, and the others by Hsiao's.
    """
    default = ts.METHODS["default"]
    own = stage in (default.classifier, default.clusterer, default.solver)
    method = default if own else ts.METHODS["hsiao"]
    if family == "features":
        image = load.image if stage.volumetric else replace(load.image, spacing=Spacing())
        stage = stage.adapted([replace(load, image=image)])
        return lambda: stage.compute(image), (stage, image, None)
    if family == "solvers":
        problem = load.problem(method)

        def solve() -> np.ndarray:
            return collections.deque(stage.steps(problem, Survey()), 1)[0].labels()

        return solve, (stage, problem.costs, None)
    features, samples = load.described(method)
    if family == "smoothers":
        stage = stage.adapted([replace(load, image=features)])
        return lambda: stage.smooth(features), (stage, features, None)
    runs = {
        "reducers": lambda: project(features, stage.learn(samples)),
        "classifiers": lambda: cheapest(stage.learn(samples).costs(features, Survey())),
        "clusterers": lambda: stage.cluster(load.image, features, load.classes, Survey()),
    }
    return runs[family], (stage, features, load.classes if family == "clusterers" else samples)


def duration(run: Callable[[], object]) -> float:
    """The median of as many runs as fit in a tenth of a second."""
    times: list[float] = []
    while sum(times) < 0.1:
        start = time.perf_counter()
        run()
        times.append(time.perf_counter() - start)
    return float(np.median(times))


def peer_cell(peer: Peer, ours: float, stage: Stage, block: Block, extra: object) -> str:
    depth = None if peer.edge >= 1024 else peer.edge // 32
    crop = np.s_[..., :depth, : peer.edge, : peer.edge]
    part = replace(block, data=np.ascontiguousarray(block.data[crop]), valid=block.valid[crop])
    run = functools.partial(peer.run, stage, part, extra)
    taken = duration(run)
    taken = min(taken, duration(run)) if taken < 0.2 else taken  # the first call may load code
    taken *= block.valid.size / part.valid.size
    mark = "*" * (part.shape != block.shape)
    return f"{peer.library}: {1e3 * taken:.1f}{mark} ({taken / ours:.1f}x)"


def stage_table(size: str, stages: list[tuple[str, Stage]]) -> None:
    channels, shape, classes = SIZES[size]
    load, extent = Workload.of(channels, shape, classes), " x ".join(map(str, shape))
    tiny = Workload.of(channels, (min(shape[0], 4), 128, 128), 5)
    print(f"\n### {size}: {extent}, {channels} channel(s), {classes} classes\n")
    print("| family | stage | ms | peak MB | peer: ms (its time over ours) |")
    print("|---|---|--:|--:|---|")
    for family, stage in stages:
        if size == "16-classes" and family in ("features", "smoothers"):
            continue  # they know nothing of classes
        job(family, stage, tiny)[0]()  # loads the kernels
        run, given = job(family, stage, load)
        megabytes, ours = peak_megabytes(run), duration(run)
        peers = "; ".join(peer_cell(peer, ours, *given) for peer in PEERS.get(stage.kind, ()))
        cells = family, stage.kind, f"{1e3 * ours:.1f}", f"{megabytes:.0f}", peers or "none"
        print(f"| {' | '.join(cells)} |", flush=True)
    Workload.described.cache_clear()
    Workload.problem.cache_clear()


def window_table() -> None:
    load = Workload.of(1, (1, 2048, 2048), 5)
    print("\n### Window width: ms for one plane of 2048 x 2048\n")
    print(f"| stage | {' | '.join(map(str, WINDOWS))} |\n|---{'|--:' * len(WINDOWS)}|")
    for smoother in (ts.smoothers.Box(), ts.smoothers.Quadrant()):
        runs = (functools.partial(smoother.but(window=w).smooth, load.image) for w in WINDOWS)
        print(f"| {smoother.kind} | {' | '.join(f'{1e3 * seconds(run):.1f}' for run in runs)} |")


def method_table() -> None:
    case = timing_case()
    base = seconds(lambda: baseline_segment(case.image, case.strokes), 3)
    print(f"\n### The papers' methods on 1024 x 1024, 5 classes (baseline {base:.2f} s)\n")
    print("| method | from | s | peak MB | the baseline's time over ours |\n|---|---|--:|--:|--:|")
    starts = {"strokes": {"labels": case.strokes}, "n_classes": {"n_classes": 5}, "nothing": {}}
    for name in ("hsiao", "laws", "schwartz"):
        for start, given in starts.items():
            run = functools.partial(ts.segment, case.image, method=name, **given)
            wall, megabytes = seconds(run, 3), peak_megabytes(run)
            print(
                f"| {name} | {start} | {wall:.3f} | {megabytes:.0f} | {base / wall:.1f}x |",
                flush=True,
            )


def main() -> None:
    members = [(name, m()) for name, base in FAMILIES.items() for m in base.members().values()]
    tables = {"windows": window_table, "methods": method_table}
    names = [*FAMILIES, *(stage.kind for _, stage in members), *tables]
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", nargs="+", choices=names, default=names, help="what to time")
    parser.add_argument("--on", nargs="+", choices=SIZES, default=[*SIZES], help="which inputs")
    options = parser.parse_args()
    warnings.filterwarnings("ignore", "Only . class")
    stages = [(name, stage) for name, stage in members if {name, stage.kind} & {*options.only}]
    for size in options.on if stages else ():
        stage_table(size, stages)
    for name, table in tables.items():
        if name in options.only:
            table()


if __name__ == "__main__":
    main()
