"""The `draw` task. Matplotlib and NetworkX are an extra, so the modules that need them are imported late."""

from __future__ import annotations

import os

from kiterank import progress
from kiterank.extras import require
from kiterank.options import GraphOptions
from kiterank.options import OutputOptions as OutputOptions
from kiterank.picture.excerpt import Excerpt, choose
from kiterank.storage.files import is_local, lies_in, open_output
from kitestream.mapreduce import InputError

ENDINGS = (".svg", ".png", ".html")


def draw_graph(
    path: str, options: GraphOptions, output: str | None, overwrite: bool, ranks: str | None, top: int
) -> None:
    if not output:
        raise InputError("draw needs --output, a file that ends in .svg, .png or .html")
    ending = next((ending for ending in ENDINGS if output.lower().endswith(ending)), None)
    if not ending or not is_local(output):
        raise InputError(f"--output {output}: expected a local file that ends in .svg, .png or .html")
    for read in filter(None, [path, ranks]):
        if lies_in(read, output):
            raise InputError("is an input, and --output would replace it; write the picture elsewhere", read)
    require("draw")
    with open_output(output, overwrite) as destination:
        excerpt = choose(path, options, ranks, top)
        progress.show(f"drawing {excerpt.caption}")
        destination.write([render(excerpt, ending, os.path.basename(output)[: -len(ending)])])
    progress.say(f"drew {excerpt.caption} in {output}")


def render(excerpt: Excerpt, ending: str, title: str) -> bytes:
    from kiterank.picture.scene import compose
    from kiterank.picture.svg import render_html, render_svg

    scene = compose(excerpt.ranked, excerpt.links, excerpt.caption)
    if ending == ".png":
        from kiterank.picture.png import render_png

        return render_png(scene)
    return render_svg(scene) if ending == ".svg" else render_html(scene, title)
