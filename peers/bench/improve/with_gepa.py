"""GEPA, with its default adapter, feedback and reflection prompt."""

from collections.abc import Sequence
from typing import Any

import gepa
import requests

from task import Prompt, Row, Run


def instances(rows: list[Row]) -> list[Any]:
    return [{"input": row["input"], "answer": row["expected"], "additional_context": {}} for row in rows]


def optimize(run: Run, minibatch: int | None = None) -> Prompt:
    """The setting is `max_metric_calls`. Its cache of scores is turned on, which spares it repeated calls."""

    def chat(model: str, messages: Sequence[Any]) -> str:
        response = requests.post(
            f"{run.url}/chat/completions", json={"model": model, "messages": messages}, timeout=600
        )
        response.raise_for_status()
        return str(response.json()["choices"][0]["message"]["content"])

    def student(messages: Sequence[Any]) -> str:
        system, user = messages
        return chat("student", [{"role": "system", "content": run.task.system_message(system["content"])}, user])

    def teacher(prompt: object) -> str:
        return chat("teacher", [{"role": "user", "content": prompt}])

    result: Any = gepa.optimize(
        seed_candidate={"instruction": run.task.instruction},
        trainset=instances(run.train),
        valset=instances(run.validation),
        task_lm=student,
        reflection_lm=teacher,
        max_metric_calls=int(run.setting),
        reflection_minibatch_size=minibatch,
        cache_evaluation=True,
        seed=run.seed,
    )
    return Prompt(result.best_candidate["instruction"], [])
