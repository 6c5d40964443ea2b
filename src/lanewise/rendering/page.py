"""An overview as a PNG file, with a title, coordinates and a scale bar."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageColor, ImageDraw, PngImagePlugin

from lanewise.common.checks import check_known
from lanewise.fileio.files import replacing, valid_text
from lanewise.fileio.outputs import claim_file
from lanewise.rendering import colors
from lanewise.rendering.canvas import View, font
from lanewise.rendering.overview import Overview, grid_values
from lanewise.rendering.sheet import GAP, Panel, lay_out

SIDE = 1600  # pixels, unless the map needs more
_HEADER = 44  # pixels
_SHORTEST_BAR = 90  # pixels
_MARK = "Drawn by lanewise show"


def save_overview(overview: Overview, path: Path, title: str, lane_ids: bool = False) -> None:
    check_known("picture format", path.suffix.lower(), [".png"])
    claim_file(path, "a picture from `lanewise show`", _MARK.encode())
    metadata = PngImagePlugin.PngInfo()
    metadata.add_text("Comment", _MARK)
    with replacing(path) as temporary:
        draw_page(overview, valid_text(title), lane_ids).save(temporary, pnginfo=metadata)


def panels_of(overview: Overview, lane_ids: bool) -> list[Panel]:
    """Where on the page each part of the map goes."""
    legible, longest_side = (7.0, 4 * SIDE) if lane_ids else (3.5, 2 * SIDE)
    panels = lay_out(overview.map.drivable_area, legible, SIDE, longest_side)
    return [Panel((column + GAP, row + _HEADER), view) for (column, row), view in panels]


def draw_page(overview: Overview, title: str, lane_ids: bool = False) -> Image.Image:
    panels = panels_of(overview, lane_ids)
    scale = panels[0].view.scale
    spacing = round_length(_SHORTEST_BAR / scale)
    width, height = np.max([np.add(corner, view.size) for corner, view in panels], axis=0) + GAP
    header_width = font(18).getlength(title) + spacing * scale + 130
    page = Image.new("RGB", (int(max(width, header_width)), int(height)), colors.PAPER)
    for corner, view in panels:
        image = overview.draw(view, lane_ids, grid=spacing)
        _write_coordinates(image, view, spacing)
        page.paste(image, corner)
    draw = ImageDraw.Draw(page)
    draw.text((GAP, _HEADER / 2), title, colors.INK, font(18), "lm")
    draw_scale_bar(draw, (page.width - GAP, _HEADER // 2), spacing, scale)
    return page


def round_length(metres: float) -> float:
    """The next of 1, 2, 5, 10, 20 and so on."""
    lengths = 10 ** np.floor(np.log10(metres)) * np.array([1, 2, 5, 10])
    return float(lengths[lengths >= metres][0])


def draw_scale_bar(
    draw: ImageDraw.ImageDraw, right_end: tuple[int, int], metres: float, scale: float
) -> None:
    right, row = right_end
    left = right - round(metres * scale)
    draw.line([left, row - 4, left, row + 3, right, row + 3, right, row - 4], colors.INK, 2)
    draw.text((left - 8, row), f"{metres:g} m", colors.INK, font(14), "rm")


def _write_coordinates(image: Image.Image, view: View, spacing: float) -> None:
    """x along the top edge and y along the left, where neither hides the road or a label."""
    draw = ImageDraw.Draw(image)
    ground = np.array([ImageColor.getrgb(each) for each in (colors.GROUND, colors.GRID)])
    for axis, name in enumerate("xy"):
        for value in grid_values(view, axis, spacing):
            place = np.full(2, 3.0)
            place[axis] += view.to_pixels((value, value))[axis]
            text, corner = f"{name} = {round(value)}", tuple(place.round())
            left, top, right, bottom = draw.textbbox(corner, text, font(11))
            behind = np.array(image.crop((left, top, right, bottom)))
            if behind.min() >= ground.min() - 2 and behind.max() <= ground.max():
                draw.text(corner, text, colors.FAINT_INK, font(11))
