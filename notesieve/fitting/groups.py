"""The groups of features, which a tree can be grown without."""

from collections.abc import Collection, Sequence

from notesieve.shared.errors import ConfigError

GROUPS = ("pdm", "statistics", "span", "note", "lexicon")
NOT_IN_THE_PAPER = ("span", "note", "lexicon")


def columns_without(names: Sequence[str], groups: Collection[str]) -> list[int]:
    """The entity's type always stays."""
    if unknown := set(groups) - set(GROUPS):
        raise ConfigError(f"there is no group of features {min(unknown)!r}; there are {', '.join(GROUPS)}")
    return [index for index, name in enumerate(names) if _group_of(name) not in groups]


def _group_of(name: str) -> str:
    prefix = name.partition("_")[0].lower()
    return prefix if prefix in (*GROUPS, "type") else "statistics"
