"""igraph's PageRank, to convergence. Arguments: links|edges INPUT OUTPUT."""

import sys

import igraph

kind, source, target = sys.argv[1:]
if kind == "edges":
    graph = igraph.Graph.Read_Edgelist(source, directed=True)
    names = range(graph.vcount())
else:
    numbers, edges = {}, []
    with open(source, encoding="utf-8") as lines:
        for line in lines:
            page, links = line.rstrip("\n").split("\t")
            start = numbers.setdefault(page, len(numbers))
            edges += [(start, numbers.setdefault(link, len(numbers))) for link in links.split(",")]
    graph = igraph.Graph(len(numbers), edges, directed=True)
    names = list(numbers)
ranks = graph.pagerank(damping=0.85)
order = sorted(range(len(ranks)), key=ranks.__getitem__, reverse=True)
with open(target, "w", encoding="utf-8") as out:
    out.writelines(f"{names[page]}\t{ranks[page]}\n" for page in order)
