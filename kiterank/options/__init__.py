"""The options of each job, which are the command's flags and the library's keywords.

A group's docstring is its heading in the help, where groups stand in the order in which a job inherits them.
"""

from kiterank.options.common import (
    NO_WEIGHTS,
    ClusterOptions,
    GraphOptions,
    Options,
    ReadingOptions,
    RunOptions,
)
from kiterank.options.marking import DiffOptions, GradeOptions
from kiterank.options.products import GRID_FORMATS, ProductOptions, SquareOptions
from kiterank.options.ranking import (
    DrawOptions,
    ExplainOptions,
    PageRankOptions,
    RankingOptions,
    ViewOptions,
    file_of_start,
)
from kiterank.options.stream import StreamOptions

__all__ = [
    "GRID_FORMATS",
    "NO_WEIGHTS",
    "ClusterOptions",
    "DiffOptions",
    "DrawOptions",
    "ExplainOptions",
    "GradeOptions",
    "GraphOptions",
    "Options",
    "PageRankOptions",
    "ProductOptions",
    "RankingOptions",
    "ReadingOptions",
    "RunOptions",
    "SquareOptions",
    "StreamOptions",
    "ViewOptions",
    "file_of_start",
]
