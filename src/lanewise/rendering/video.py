"""Episodes as GIF or MP4 files that play at real speed."""

import dataclasses
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor

from lanewise.common.checks import InputError, check_known, duration_in_seconds
from lanewise.common.native import core
from lanewise.fileio.files import PathLike, replacing
from lanewise.rendering import colors
from lanewise.rendering.frames import SIGHT, draw, frame_size
from lanewise.rendering.snapshot import Snapshot
from lanewise.world.world import World

FRAMES_PER_SECOND = 20  # a GIF counts hundredths of a second, and this divides them evenly
LONGEST_VIDEO = 300.0  # s; a GIF is put together in memory
_ZOOM_TIME = 1.5  # s in which the camera makes up most of a change of the speed limit


def record_video(world: World, path: PathLike, dt: float = 0.2) -> None:
    """Step `world` by `dt` until it has an outcome, and film it into a .gif or .mp4 file."""
    path, dt = Path(path), duration_in_seconds("dt", dt)
    check_known("video format", path.suffix.lower(), _WRITERS)
    with replacing(path) as temporary:
        scenes, end = [Snapshot.of(world, SIGHT)], world.time + LONGEST_VIDEO
        while len(scenes) < 2 or world.outcome is None:
            if world.time + dt > end + core.TIME_TOLERANCE:
                raise InputError(
                    f"a video lasts at most {LONGEST_VIDEO:g} s, and this episode goes on"
                )
            world.step(dt)
            scenes.append(_eased(Snapshot.of(world, SIGHT), scenes[-1], dt))
        _WRITERS[path.suffix.lower()](temporary, scenes, dt)


def _eased(scene: Snapshot, before: Snapshot, dt: float) -> Snapshot:
    """The view's span follows the speed limit, and must not jump with it."""
    lag = (before.speed_limit - scene.speed_limit) * np.exp(-dt / _ZOOM_TIME)
    return dataclasses.replace(scene, speed_limit=scene.speed_limit + lag)


def _frames(scenes: Sequence[Snapshot], dt: float) -> Iterator[Image.Image]:
    """Frames between the steps are interpolated, so that filming does not change the episode."""
    steps = len(scenes) - 1
    for position in np.linspace(0, steps, max(round(steps * dt * FRAMES_PER_SECOND), 2)):
        step = min(int(position), steps - 1)
        yield draw(scenes[step].towards(scenes[step + 1], position - step))


def _write_gif(path: Path, scenes: Sequence[Snapshot], dt: float) -> None:
    # One palette for all frames keeps colours from flickering.
    samples = [np.array(draw(scenes[k])) for k in (0, len(scenes) // 2, -1)]
    swatches = np.array([ImageColor.getrgb(color) for color in colors.PASSING], dtype=np.uint8)
    samples.append(np.resize(swatches, (16, *samples[0].shape[1:])))
    palette = Image.fromarray(np.vstack(samples)).quantize(
        127, Image.Quantize.MAXCOVERAGE, kmeans=1
    )
    frames = (
        each.quantize(palette=palette, dither=Image.Dither.NONE) for each in _frames(scenes, dt)
    )
    next(frames).save(
        path, save_all=True, append_images=frames, duration=1000 // FRAMES_PER_SECOND, loop=0
    )


def _write_mp4(path: Path, scenes: Sequence[Snapshot], dt: float) -> None:
    import imageio_ffmpeg  # type: ignore[import-untyped]

    writer = imageio_ffmpeg.write_frames(
        str(path.absolute()), frame_size(scenes[0].map), fps=FRAMES_PER_SECOND, quality=8
    )
    try:
        writer.send(None)
        for frame in _frames(scenes, dt):
            writer.send(frame.tobytes())
    finally:
        writer.close()


_WRITERS = {".gif": _write_gif, ".mp4": _write_mp4}
