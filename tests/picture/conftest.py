import pytest

from kiterank.options import DrawOptions
from kiterank.picture import draw_graph


@pytest.fixture(scope="module")
def draw(tmp_path_factory):
    """Draw these links. `ranks` is a mapping, or the pages in order, which then have ranks 1, 1/2, 1/3 and so on."""

    def run(links, ranks, ending="svg", top=100, **options):
        folder = tmp_path_factory.mktemp("picture")
        graph, result, output = folder / "graph.txt", folder / "ranks.tsv", folder / f"picture.{ending}"
        graph.write_text("".join("\t".join(map(str, link)) + "\n" for link in links), "utf-8")
        pairs = (
            ranks.items()
            if isinstance(ranks, dict)
            else [(it, 1 / at) for at, it in enumerate(ranks or (), 1)]
        )
        result.write_text("".join(f"{page}\t{rank}\n" for page, rank in pairs), "utf-8")
        reading = DrawOptions(format="edges", no_header=True, **options)
        draw_graph(str(graph), reading, str(output), True, ranks and str(result), top)
        return output

    return run
