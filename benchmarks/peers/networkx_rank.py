"""NetworkX's PageRank, to convergence. Arguments: links|edges INPUT OUTPUT."""

import sys

import networkx as nx

kind, source, target = sys.argv[1:]
graph = nx.MultiDiGraph()  # Repeated links count each time.
with open(source, encoding="utf-8") as lines:
    for line in lines:
        page, links = line.rstrip("\n").split("\t")
        graph.add_edges_from((page, link) for link in (links.split(",") if kind == "links" else [links]))
# NetworkX multiplies `tol` by the number of pages, so its default stops a large graph at once.
ranks = nx.pagerank(graph, alpha=0.85, tol=1e-6 / len(graph), max_iter=1000)
with open(target, "w", encoding="utf-8") as out:
    out.writelines(f"{page}\t{ranks[page]}\n" for page in sorted(ranks, key=ranks.get, reverse=True))
