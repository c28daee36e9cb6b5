"""Ten iterations of NetworKit's PageRank. Its reader merges repeated links. Arguments: edges INPUT OUTPUT."""

import sys

import networkit as nk

_, source, target = sys.argv[1:]
graph = nk.graphio.EdgeListReader("\t", 0, directed=True).read(source)
sinks = nk.centrality.SinkHandling.DistributeSinks
pagerank = nk.centrality.PageRank(graph, damp=0.85, tol=0, distributeSinks=sinks)
pagerank.maxIterations = 10
pagerank.run()
with open(target, "w") as out:
    out.writelines(f"{page}\t{rank}\n" for page, rank in pagerank.ranking())
