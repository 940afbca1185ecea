"""The slot models on the toy sets, beside k-means on colours."""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import torch
from sklearn.cluster import KMeans

from ocl_ros.benchmarks import scores
from ocl_ros.benchmarks.slot_probe import Split, probe
from ocl_ros.networks.export import export
from ocl_ros.networks.slot_models.files import load_model
from ocl_ros.networks.slot_models.model import SlotModel
from ocl_ros.perception.onnx_runtime import open_session
from ocl_ros.sim.toys.scenes import ToyScene
from ocl_ros.sim.toys.sets import TOY_SETS
from ocl_ros.training.slot_models import sheet_of
from ocl_ros.training.slot_recipes import Recipe, core_seconds, training_seconds
from ocl_ros.values.folders import replacing
from ocl_ros.views.slot_sheets import painted, tiled

Figures = dict[str, float]
_SHOWN, _ZOOM = 6, 2  # scenes on a sheet, and its pixels along one of theirs
_BATCH, _TIMED_FRAMES = 50, 50
_SCORES = {"FG-ARI": scores.foreground_ari, "ARI": scores.ari, "mBO": scores.mean_best_overlap}


def compare(
    toys: str, recipes: Sequence[Recipe], folder: Path, scenes: int
) -> Iterator[tuple[str, Figures, Figures]]:
    """Each row's name, scores and probe, for k-means and trained `recipes`. Writes the set's sheet."""
    own = TOY_SETS[toys]
    taught, tested = own.scenes("train", range(scenes)), own.scenes("test", range(scenes))
    images = torch.from_numpy(np.stack([scene.image for scene in tested[:_SHOWN]]))

    clustered = colour_k_means(tested, own.parts)
    figures = mask_scores(clustered)
    figures["frames/s"] = _frame_rate(lambda: colour_k_means(tested[:1], own.parts))
    yield f"k-means on {toys}", figures, probe(colour_k_means(taught, own.parts), clustered)
    truth = painted(np.stack([scene.ids for scene in tested[:_SHOWN]]))
    tiles = np.stack([images.numpy(), truth, painted(clustered.slots[:_SHOWN])], 1)
    panels = {"input, truth, k-means": tiled(tiles)}

    for recipe in recipes:
        model = load_model(recipe.file_in(folder))
        split = split_by(model, tested)
        figures = mask_scores(split) | {
            "frames/s": _exported_frame_rate(model, images[:1]),
            "trained, min": training_seconds(recipe.file_in(folder)) / 60,
            "one core, min": core_seconds(recipe) / 60,
        }
        yield recipe.name, figures, probe(split_by(model, taught), split)
        title = f"{recipe.config.architecture}: input, reconstruction, masks, objects"
        panels[title] = sheet_of(model, images)
    _write_sheet(panels, folder / f"{toys}.png")


def mask_scores(split: Split) -> Figures:
    """Means over the scenes, in percent. A scene in which nothing shows has none."""
    pairs = [
        (s.ids, slots) for s, slots in zip(split.scenes, split.slots, strict=True) if s.ids.any()
    ]
    return {
        name: 100 * float(np.nanmean([score(*pair) for pair in pairs]))
        for name, score in _SCORES.items()
    }


@torch.no_grad()
def split_by(model: SlotModel, scenes: Sequence[ToyScene]) -> Split:
    slots, latents = [], []
    for images in torch.from_numpy(np.stack([scene.image for scene in scenes])).split(_BATCH):
        answer = model(images)
        slots.append(answer.masks.numpy().argmax(1))
        latents.append(answer.latents.numpy())
    return Split(scenes, np.concatenate(slots), np.concatenate(latents))


def colour_k_means(scenes: Sequence[ToyScene], clusters: int) -> Split:
    """A cluster's latent is its mean colour, its share of the picture and its centre."""
    slots, latents = [], np.zeros((len(scenes), clusters, 6))
    for scene, own in zip(scenes, latents, strict=True):
        pixels = scene.image.reshape(-1, 3) / 255
        count = min(clusters, len(np.unique(pixels @ (65536, 256, 1))))
        fitted = KMeans(count, n_init=1, random_state=0).fit(pixels)
        slots.append(fitted.labels_.reshape(scene.ids.shape))
        for number, colour in enumerate(fitted.cluster_centers_):
            places = np.argwhere(slots[-1] == number) / len(scene.ids)
            own[number] = [*colour, len(places) / len(pixels), *places.mean(0)]
    return Split(scenes, np.stack(slots), latents)


def _exported_frame_rate(model: SlotModel, image: torch.Tensor) -> int:
    with tempfile.TemporaryDirectory() as folder:
        export(model, {"image": image}, Path(folder, "model.onnx"), int8=False)
        session = open_session(Path(folder, "model.onnx"), 1)
    return _frame_rate(lambda: session.run(None, {"image": image.numpy()}))


def _frame_rate(run: Callable[[], object]) -> int:
    """For each second of CPU time."""
    run()
    began = time.process_time()
    for _ in range(_TIMED_FRAMES):
        run()
    return round(_TIMED_FRAMES / (time.process_time() - began))


def _write_sheet(panels: dict[str, np.ndarray], path: Path) -> None:
    """The panels two abreast, each under its title."""
    titled, widest = [], _ZOOM * max(panel.shape[1] for panel in panels.values()) + 16
    for title, panel in panels.items():
        large = panel[..., ::-1].repeat(_ZOOM, 0).repeat(_ZOOM, 1)
        large = np.pad(large, ((20, 0), (0, widest - large.shape[1]), (0, 0)), constant_values=255)
        titled.append(cv2.putText(large, title, (2, 14), 0, 0.45, (0, 0, 0), 1, cv2.LINE_AA))
    if len(titled) % 2:
        titled.insert(1, np.full_like(titled[0], 255))
    sheet = tiled(np.reshape(titled, (-1, 2, *titled[0].shape)))
    with replacing(path) as scratch:
        cv2.imencode(".png", sheet)[1].tofile(scratch)
