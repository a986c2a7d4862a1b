"""Paths between items in the graph."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from tfkg.data.graph import Graph, head_offsets

# Most items are two hops apart, and that search touches little of the graph.
SEARCH_DEPTHS = (2, 4)
# Small enough that rarity never outweighs a hop.
COST_PER_LOG_DEGREE = 0.01


class PathFinder:
    """Finds a path with the fewest hops and, among those, the least common entities."""

    def __init__(self, graph: Graph) -> None:
        self._graph, self._triples = graph, graph.with_inverses
        self._offsets = head_offsets(self._triples, graph.n_entities).astype(np.int32)
        tails = np.ascontiguousarray(self._triples[:, 2])
        costs = 1 + COST_PER_LOG_DEGREE * np.log(np.diff(self._offsets)[tails])
        self._costs = sparse.csr_array((costs, tails, self._offsets), (graph.n_entities,) * 2)

    def between(self, starts: np.ndarray, goal: int) -> list[list[int]]:
        """The entities from each start to the goal, or none if they are too far apart."""
        for depth in SEARCH_DEPTHS:
            _, onward = dijkstra(
                self._costs, indices=goal, limit=depth + 0.99, return_predecessors=True
            )
            if (onward[starts] >= 0).all():
                break
        paths = [[int(start)] if onward[start] >= 0 else [] for start in starts]
        for path in filter(None, paths):
            while path[-1] != goal:
                path.append(int(onward[path[-1]]))
        return paths

    def link(self, start: int, end: int) -> tuple[int, bool]:
        """A relation between two neighbours, and whether `start` is the triple's head."""
        rows = self._triples[self._offsets[start] : self._offsets[start + 1]]
        inverse, relation = divmod(int(rows[rows[:, 2] == end][0, 1]), self._graph.n_relations)
        return relation, not inverse
