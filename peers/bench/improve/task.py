"""What every contender is given: a plain instruction, labels and rows."""

import json
import random
from dataclasses import dataclass
from typing import TypedDict


class Row(TypedDict):
    input: str
    expected: str


class Message(TypedDict):
    role: str
    content: str


@dataclass(frozen=True)
class Task:
    instruction: str
    labels: list[str]
    rows: list[Row]
    """The rows that a contender may use as it likes."""
    test: list[Row]
    """The rows that score its final prompt."""
    max_examples: int
    """With 0 the search is over the text, and otherwise over the examples alone."""

    @property
    def schema(self) -> dict[str, object]:
        return {"type": "string", "enum": self.labels}

    def system_message(self, instruction: str) -> str:
        """The words that Cuecard sends, so that the same candidate is the same request for everyone."""
        schema = json.dumps(self.schema, separators=(",", ":"))
        return f"{instruction}\n\nAnswer with JSON only, fitting this JSON Schema:\n{schema}"


@dataclass(frozen=True)
class Prompt:
    """What a search returns."""

    instruction: str
    examples: list[Row]
    verdict: str | None = None


@dataclass(frozen=True)
class Run:
    """One search. The seed orders the rows, and so decides how a peer's are split."""

    task: Task
    url: str
    setting: str
    seed: int
    validation_rows: int

    @property
    def rows(self) -> list[Row]:
        return random.Random(self.seed).sample(self.task.rows, len(self.task.rows))

    @property
    def validation(self) -> list[Row]:
        return self.rows[: self.validation_rows]

    @property
    def train(self) -> list[Row]:
        return self.rows[self.validation_rows :]
