"""Six intents of Banking77, answered by a real model on llama-server."""

import csv
import hashlib
import json
import os
import random
import sqlite3
from contextlib import closing
from pathlib import Path

import requests

from task import Message, Row, Task


def read_split(name: str) -> dict[str, list[Row]]:
    by_intent: dict[str, list[Row]] = {}
    with Path(os.environ["CUECARD_TEST_DATA"], "banking77", f"{name}.csv").open(newline="") as file:
        for record in csv.DictReader(file):
            row = Row(input=record["text"].strip(), expected=record["category"])
            by_intent.setdefault(row["expected"], []).append(row)
    return by_intent


def banking_task(tuning: bool, rows: int) -> Task:
    """Takes every third of the two-word intents. The tuning task and the reported one share none."""
    train, test = read_split("train"), read_split("test")
    two_words = sorted(intent for intent in train if intent.count("_") == 1)
    intents = two_words[0 if tuning else 1 :: 3][:6]
    return Task(
        instruction="Sort the questions of a bank's customers by intent.",
        labels=intents,
        rows=[row for intent in intents for row in random.Random(0).sample(train[intent], rows // 6)],
        test=[row for intent in intents for row in test[intent][::2]],
        max_examples=16,
    )


class LocalModel:
    """Samples greedily with the task's schema enforced, so an answer can be kept on disk and given again."""

    def __init__(self, task: Task, url: str, cache: Path) -> None:
        self.task, self.url, self.cache = task, url, cache

    def __call__(self, messages: list[Message]) -> str:
        key = hashlib.sha256(json.dumps([[m["role"], m["content"]] for m in messages]).encode()).hexdigest()
        with closing(sqlite3.connect(self.cache, isolation_level=None)) as db:
            db.execute("create table if not exists answers (key text primary key, answer text)")
            if kept := db.execute("select answer from answers where key = ?", [key]).fetchone():
                return str(kept[0])
            answer = self.generate(messages)
            db.execute("insert or ignore into answers values (?, ?)", [key, answer])
            return answer

    def generate(self, messages: list[Message]) -> str:
        """Stops once only one label fits: the schema forces the rest, and writing it would double the time."""
        schema = {"type": "json_schema", "json_schema": {"name": "label", "schema": self.task.schema}}
        for max_tokens in (2, 4, 32):
            request = {"messages": messages, "response_format": schema, "temperature": 0, "max_tokens": max_tokens}
            response = requests.post(f"{self.url}/chat/completions", json=request, timeout=600)
            response.raise_for_status()
            start = response.json()["choices"][0]["message"]["content"].strip()
            fitting = [answer for answer in map(json.dumps, self.task.labels) if answer.startswith(start)]
            if len(fitting) == 1:
                return fitting[0]
        raise ValueError(f"The model's answer is no label: {start}")
