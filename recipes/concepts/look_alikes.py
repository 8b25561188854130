"""How often a real drug would be taken for another if the index lacked it: `python -m recipes.concepts.look_alikes`."""

from notesieve.consumer.annotators.concepts.index import SHIPPED, Index
from notesieve.consumer.annotators.concepts.keys import compact
from notesieve.consumer.annotators.concepts.merging import of_system
from notesieve.consumer.annotators.concepts.spelling import Spelling


def count_mistakes() -> None:
    index = Index(SHIPPED)
    spelling = Spelling(index)
    ingredients = [each for each in index.concepts("RxNorm") if each.name and each.name.isalpha()]
    guesses = {each: of_system(spelling.mended(compact(each.name or "")), "RxNorm") for each in ingredients}
    wrong = [f"{each.name} as {guess[0].name}" for each, guess in guesses.items() if guess and each not in guess]
    print(*wrong, f"{len(wrong)} of {len(ingredients):,} ingredients with a name of one word", sep="\n")


if __name__ == "__main__":
    count_mistakes()
