"""Outlines the served tree, with what the corpus's predictions did at each node."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from notesieve.consumer.arrays import Bools
from notesieve.consumer.noise.tree import Leaf, Tree
from notesieve.consumer.results import Entity


@dataclass(frozen=True)
class Branch:
    feature: str  # with `comparison`, what leads here; both are empty at the root
    comparison: str
    reached: int  # predictions
    right: int
    children: Sequence["Branch"] = ()
    probability: float | None = None  # of a leaf
    weak_for: Sequence[str] = ()  # the types for which a leaf's verdict is weak


def outline(tree: Tree, entities: Sequence[Entity], right: Bools) -> Branch:
    """Each entity is placed by its own path, so the counts are of what was served."""

    def branch(index: int, depth: int, here: list[int], feature: str = "", comparison: str = "") -> Branch:
        node, counts = tree.nodes[index], (len(here), int(np.sum(right[here])))
        if isinstance(node, Leaf):
            weak_for = [label for label, cut in tree.cuts.items() if node.probability < cut]
            return Branch(feature, comparison, *counts, probability=node.probability, weak_for=weak_for)
        children = [
            branch(
                child,
                depth + 1,
                [each for each in here if entities[each].path[depth].op == op],
                node.feature,
                f"{sign} {node.threshold:.5g}",
            )
            for child, op, sign in ((node.left, "<=", "≤"), (node.right, ">", ">"))
        ]
        return Branch(feature, comparison, *counts, children)

    return branch(0, 0, list(range(len(entities))))
