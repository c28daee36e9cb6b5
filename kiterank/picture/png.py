"""A scene as PNG, painted by Matplotlib."""

import io
import tempfile
import warnings

from matplotlib import style
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.patches import Circle, Rectangle
from matplotlib.patheffects import withStroke

from kiterank import progress
from kiterank.picture import lettering
from kiterank.picture.scene import INK, LINK_INK, PAPER, SWATCH_HEIGHT, SWATCH_WIDTH, Scene, Text

POINTS_PER_INCH = 72
SHARPNESS = 2
LONGEST_SIDE = 8000


def render_png(scene: Scene) -> bytes:
    fonts = [lettering.FONT]
    picture = io.BytesIO()
    # The default style, because a user's own may send every label through TeX.
    with style.context("default"), tempfile.NamedTemporaryFile(suffix=".otf") as font_file:
        font = lettering.cjk_font(text.words for text in scene.texts())
        if font:
            font_file.write(font)
            font_file.flush()
            fontManager.addfont(font_file.name)
            fonts.append(lettering.CJK_FONT)
        # One point of the figure is one pixel of the scene.
        figure = Figure(figsize=(scene.width / POINTS_PER_INCH, scene.height / POINTS_PER_INCH))
        paint(figure.add_axes((0, 0, 1, 1)), scene, fonts)
        scale = min(SHARPNESS, LONGEST_SIDE / max(scene.width, scene.height))
        with warnings.catch_warnings(record=True) as remarks:
            warnings.filterwarnings("always", "Glyph")
            figure.savefig(picture, format="png", dpi=POINTS_PER_INCH * scale, facecolor=PAPER)
    if any(str(remark.message).startswith("Glyph") for remark in remarks):
        progress.say("our fonts lack some characters of the names; .svg and .html use the viewer's fonts")
    return picture.getvalue()


def paint(axes: Axes, scene: Scene, fonts: list[str]) -> None:
    axes.set_axis_off()
    axes.set(xlim=(0, scene.width), ylim=(scene.height, 0))
    lines = [link.line for link in scene.links]
    arrows = [link.arrow for link in scene.links if link.arrow]
    opacity = scene.link_opacity
    axes.add_collection(LineCollection(lines, colors=LINK_INK, linewidths=1, alpha=opacity, zorder=1))
    axes.add_collection(PolyCollection(arrows, facecolors=LINK_INK, alpha=min(1, 2 * opacity), zorder=1))
    for page in scene.pages:
        axes.add_artist(
            Circle(page.centre, page.radius, facecolor=page.colour, edgecolor=INK, linewidth=0.8, zorder=2)
        )
        write(axes, page.label, fonts, halo=not page.label_inside)
    for corner, colour in scene.swatches:
        axes.add_artist(Rectangle(corner, SWATCH_WIDTH, SWATCH_HEIGHT, color=colour, linewidth=0))
    for caption in scene.captions:
        write(axes, caption, fonts, halo=False)


def write(axes: Axes, text: Text, fonts: list[str], halo: bool) -> None:
    axes.text(
        *text.start,
        text.words,
        color=text.colour,
        fontfamily=fonts,
        fontsize=lettering.FONT_SIZE,
        horizontalalignment="center" if text.centred else "left",
        path_effects=[withStroke(linewidth=3, foreground=PAPER)] if halo else [],
        parse_math=False,  # $x$ is a name.
    )
