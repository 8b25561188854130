"""Holds the decision tree as it is stored and served."""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel, Field, model_validator

from notesieve.consumer.arrays import Bools, Floats, Ints
from notesieve.consumer.results import Step


class Split(BaseModel, frozen=True, extra="forbid"):
    feature: str
    threshold: float
    left: int  # the node for `value <= threshold`
    right: int


class Leaf(BaseModel, frozen=True, extra="forbid"):
    probability: float = Field(ge=0, le=1)  # that an entity which ends here is right
    samples: int  # how many predictions it was fitted to


class Tree(BaseModel, frozen=True, extra="forbid"):
    """An entity is weak if its leaf's probability is below the cut for its type. A cut of 0 flags nothing."""

    nodes: tuple[Split | Leaf, ...] = Field(min_length=1)  # the root first
    cuts: dict[str, float]

    @model_validator(mode="after")
    def _children_follow_their_parents(self) -> "Tree":
        for index, node in enumerate(self.nodes):
            if isinstance(node, Split) and not all(index < at < len(self.nodes) for at in (node.left, node.right)):
                raise ValueError(f"node {index} has a child that is missing or comes before it")
        return self


class Judge:
    """This is a tree laid out as arrays, to walk a whole batch down it a level at a time."""

    def __init__(self, tree: Tree, feature_names: Sequence[str], labels: Sequence[str]) -> None:
        column = {name: index for index, name in enumerate(feature_names)}
        count = len(tree.nodes)
        self._cuts = np.array([tree.cuts[label] for label in labels])
        self._column, self._threshold, self._probability = np.zeros(count, np.int64), np.zeros(count), np.zeros(count)
        self._left, self._right = np.arange(count), np.arange(count)  # a leaf leads to itself
        self._routes: dict[int, tuple[tuple[Split, int, bool], ...]] = {0: ()}
        for index, node in enumerate(tree.nodes):
            if isinstance(node, Leaf):
                self._probability[index] = node.probability
                continue
            self._column[index], self._threshold[index] = column[node.feature], node.threshold
            self._left[index], self._right[index] = node.left, node.right
            for child in (node.left, node.right):
                self._routes[child] = (*self._routes[index], (node, column[node.feature], child == node.left))
        self._depth = max(map(len, self._routes.values()))

    def leaves(self, features: Floats) -> Ints:
        """`features` is (spans, features)."""
        each, node = np.arange(len(features)), np.zeros(len(features), dtype=np.int64)
        for _ in range(self._depth):
            goes_left = features[each, self._column[node]] <= self._threshold[node]
            node = np.where(goes_left, self._left[node], self._right[node])
        return node

    def probabilities(self, leaves: Ints) -> Floats:
        return self._probability[leaves]

    def weak(self, leaves: Ints, labels: Ints) -> Bools:
        return self._probability[leaves] < self._cuts[labels]

    def path(self, leaf: int, features: Floats) -> tuple[Step, ...]:
        """`features` is one span's row."""
        return tuple(
            Step(split.feature, "<=" if went_left else ">", split.threshold, features.item(column))
            for split, column, went_left in self._routes[leaf]
        )
