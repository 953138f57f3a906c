"""The numbered passages that an agent has been given on a topic."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from agents.llm.transcript import Given, Said
from knowledge.articles import Passage


@dataclass(frozen=True, slots=True)
class Batch:
    """Passages that were given together."""

    passages: Sequence[Passage]
    first: int  # the number of the first of them
    message: int | None  # the place in the history of the message they came with; None for now


class Evidence:
    """It only grows, so each prompt starts as the last one did and is read from the cache."""

    def __init__(self) -> None:
        self.batches: list[Batch] = []
        self.passages: list[Passage] = []
        self.keys: set[str] = set()
        self._afresh = False

    @classmethod
    def carried(
        cls, history: Sequence[Said], current: Callable[[str], Passage | None]
    ) -> "Evidence":
        """What came with earlier messages. `current` knows no passage that changed or closed."""
        evidence = cls()
        for place, said in enumerate(history):
            if said.given and said.given.afresh:
                evidence = cls()
            for keys in said.given.batches if said.given else ():
                evidence.add(filter(None, map(current, keys)), place)
        return evidence

    @classmethod
    def afresh(cls) -> "Evidence":
        """Empty, in place of what was carried."""
        evidence = cls()
        evidence._afresh = True
        return evidence

    def add(self, passages: Iterable[Passage], message: int | None = None) -> Batch:
        """The batch holds those that are new."""
        new = {key: p for p in passages if (key := p.key) not in self.keys}
        batch = Batch(tuple(new.values()), len(self.passages) + 1, message)
        if new:
            self.batches.append(batch)
            self.passages += batch.passages
            self.keys.update(new)
        return batch

    def cited(self, numbers: Iterable[int]) -> list[Passage]:
        return [self.passages[n - 1] for n in dict.fromkeys(numbers) if 0 < n <= len(self.passages)]

    @property
    def given(self) -> Given:
        """What this message added, to be kept with it."""
        new = (batch for batch in self.batches if batch.message is None)
        return Given([[passage.key for passage in batch.passages] for batch in new], self._afresh)
