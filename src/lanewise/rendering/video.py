"""Episodes as GIF or MP4 files that play at real speed."""

import contextlib
import dataclasses
import errno
import subprocess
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
VIDEO_MARK = "Filmed by lanewise"  # in each file's comment
_ZOOM_TIME = 1.5  # s in which the camera makes up most of a change of the speed limit


def record_video(world: World, path: PathLike, dt: float = 0.2) -> None:
    """Step a world until its episode has an outcome, and film it from above at real speed.

    Args:
        world: the world, with its behaviors set. It is left at the end of the episode.
        path: the .gif or .mp4 file to write. A file of that name is replaced.
        dt: the seconds of each step, usually the scenario's `dt`. Frames between the steps are
            interpolated.

    Raises:
        ValueError: the file has another suffix, or the episode lasts over 300 s.
    """
    path, dt = Path(path), duration_in_seconds("dt", dt)
    check_known("video format", path.suffix.lower(), _WRITERS)
    with replacing(path) as temporary:
        snapshots, end = [Snapshot.of(world, SIGHT)], world.time + LONGEST_VIDEO
        while len(snapshots) < 2 or world.outcome is None:
            if world.time + dt > end + core.TIME_TOLERANCE:
                raise InputError(
                    f"a video lasts at most {LONGEST_VIDEO:g} s, and this episode goes on"
                )
            world.step(dt)
            snapshots.append(_eased(Snapshot.of(world, SIGHT), snapshots[-1], dt))
        _WRITERS[path.suffix.lower()](temporary, snapshots, dt)


def _eased(snapshot: Snapshot, before: Snapshot, dt: float) -> Snapshot:
    """The view's span follows the speed limit, and must not jump with it."""
    lag = (before.speed_limit - snapshot.speed_limit) * np.exp(-dt / _ZOOM_TIME)
    return dataclasses.replace(snapshot, speed_limit=snapshot.speed_limit + lag)


def _frames(snapshots: Sequence[Snapshot], dt: float) -> Iterator[Image.Image]:
    """Frames between the steps are interpolated, so that filming does not change the episode."""
    steps = len(snapshots) - 1
    for position in np.linspace(0, steps, max(round(steps * dt * FRAMES_PER_SECOND), 2)):
        step = min(int(position), steps - 1)
        yield draw(snapshots[step].towards(snapshots[step + 1], position - step))


def _write_gif(path: Path, snapshots: Sequence[Snapshot], dt: float) -> None:
    # One palette for all frames keeps colours from flickering.
    samples = [np.array(draw(snapshots[k])) for k in (0, len(snapshots) // 2, -1)]
    swatches = np.array([ImageColor.getrgb(color) for color in colors.PASSING], dtype=np.uint8)
    samples.append(np.resize(swatches, (16, *samples[0].shape[1:])))
    palette = Image.fromarray(np.vstack(samples)).quantize(
        127, Image.Quantize.MAXCOVERAGE, kmeans=1
    )
    frames = (
        each.quantize(palette=palette, dither=Image.Dither.NONE) for each in _frames(snapshots, dt)
    )
    next(frames).save(
        path,
        save_all=True,
        append_images=frames,
        duration=1000 // FRAMES_PER_SECOND,
        loop=0,
        comment=VIDEO_MARK,
    )


def _write_mp4(path: Path, snapshots: Sequence[Snapshot], dt: float) -> None:
    """imageio-ffmpeg's own writer does not notice if ffmpeg fails, as on a full disk."""
    import imageio_ffmpeg  # type: ignore[import-untyped]

    width, height = frame_size(snapshots[0].map)
    command = [imageio_ffmpeg.get_ffmpeg_exe(), "-y", "-v", "error", "-xerror", "-f", "rawvideo"]
    command += ["-pix_fmt", "rgb24", "-s", f"{width}x{height}", "-r", str(FRAMES_PER_SECOND)]
    command += ["-i", "-", "-vcodec", "libx264", "-pix_fmt", "yuv420p", "-crf", "10"]
    command += ["-metadata", f"comment={VIDEO_MARK}", str(path.absolute())]
    pipe = subprocess.PIPE
    # Like Python, it is to ignore the signal for a file that is too large, and name the cause.
    with subprocess.Popen(command, stdin=pipe, stderr=pipe, restore_signals=False) as encoder:
        assert encoder.stdin
        try:
            with contextlib.suppress(BrokenPipeError):  # it says why itself
                for frame in _frames(snapshots, dt):
                    encoder.stdin.write(frame.tobytes())
            complaints = encoder.communicate()[1].decode(errors="replace").splitlines()
        finally:
            encoder.kill()  # or it could write on after the file has been removed
    if encoder.returncode or complaints:
        cause = complaints[0].rpartition(": ")[2] if complaints else f"status {encoder.returncode}"
        raise OSError(errno.EIO, f"ffmpeg could not write it: {cause}")


_WRITERS = {".gif": _write_gif, ".mp4": _write_mp4}
