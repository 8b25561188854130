"""What a bundle's entity types mean, for the people who review and label. No result depends on it."""

from collections.abc import Sequence

from pydantic import Field

from notesieve.shared.events import Event


class TypeDefinition(Event):
    """What counts as an entity of one type. All but the label may be empty."""

    label: str
    """The type, as entities name it."""
    meaning: str = ""
    """What belongs to the type."""
    span: str = ""
    """Which words of a mention are marked."""
    excludes: str = ""
    """What looks like the type and is not."""
    examples: list[str] = Field(default=[])
    """Short phrases, with each entity of the type in square brackets."""


class Definitions(Event):
    """A bundle's entity types, and the rules for marking them."""

    rules: list[str] = Field(default=[])
    """The rules that hold for every type."""
    types: list[TypeDefinition] = Field(default=[])
    """One for each of the bundle's types."""

    def of(self, labels: Sequence[str]) -> "Definitions":
        """Returns one definition for each of `labels`, in their order. A type that had none gets an empty one."""
        defined = {each.label: each for each in self.types}
        return Definitions(rules=self.rules, types=[defined.get(name, TypeDefinition(label=name)) for name in labels])
