"""Runs prompt optimizers on the same rows, counts their calls at one server, and scores what each returns.

Each search adds a line to the results, and one that is already there is not run again. See README.md.
"""

import argparse
import json
import os
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import with_cuecard
import with_dspy
import with_gepa
from banking import LocalModel, banking_task
from server import CountingServer
from simulated import Teacher, simulated_task, student
from task import Message, Prompt, Run, Task

Model = Callable[[list[Message]], str]

CONTENDERS: dict[str, Callable[[Run], Prompt]] = {
    "plain": lambda run: Prompt(run.task.instruction, []),
    "cuecard": with_cuecard.improve,
    "gepa": with_gepa.optimize,
    "gepa-16": partial(with_gepa.optimize, minibatch=16),
    "mipro": with_dspy.mipro,
    "random-search": with_dspy.random_search,
}


def test_score(task: Task, prompt: Prompt, model: Model) -> float:
    messages = [Message(role="system", content=task.system_message(prompt.instruction))]
    for example in prompt.examples:
        messages.append(Message(role="user", content=example["input"]))
        messages.append(Message(role="assistant", content=json.dumps(example["expected"])))
    answers = [model([*messages, Message(role="user", content=row["input"])]) for row in task.test]
    right = [answer for answer, row in zip(answers, task.test) if json.loads(answer) == row["expected"]]
    return len(right) / len(answers)


def measure(task: Task, model: Model, search: dict[str, Any]) -> dict[str, object]:
    # On Banking77 the teacher finds no tickets and gives the instruction back, so MIPROv2 varies only the examples.
    teacher = Teacher(task, search["seed"])
    server = CountingServer({"student": lambda request: model(request["messages"]), "teacher": teacher})
    with server, redirect_stdout(sys.stderr):
        run = Run(task, server.url, search["setting"], search["seed"], search["validation"])
        prompt = CONTENDERS[search["contender"]](run)
        server.shutdown()
    return {
        "calls": sum(server.calls.values()),
        "teacher_calls": server.calls["teacher"],
        "score": round(test_score(task, prompt, model), 4),
        "examples": len(prompt.examples),
        "verdict": prompt.verdict,
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["banking77", "simulated"])
    parser.add_argument("contender", choices=CONTENDERS)
    parser.add_argument("settings", nargs="*", default=[""], help="how much the contender may search")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--rows", type=int, required=True, help="how many rows each contender is given")
    parser.add_argument("--validation", type=int, default=40, help="how many of a peer's rows are its validation set")
    parser.add_argument("--tuning", action="store_true", help="use the task that is not reported")
    parser.add_argument("--llama", help="the URL that serve-model.js prints")
    parser.add_argument("--answers", type=Path, default=Path("answers.db"), help="keeps the real model's answers")
    parser.add_argument("--results", type=Path, default=Path(__file__).with_name("results.jsonl"))
    args = parser.parse_args()
    if args.task == "banking77" and not args.llama:
        parser.error("banking77 needs --llama")
    os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "true"  # Or DSPy downloads a price list.

    task = (banking_task if args.task == "banking77" else simulated_task)(args.tuning, args.rows)
    model = LocalModel(task, args.llama, args.answers) if args.task == "banking77" else student
    args.results.touch()
    done = [json.loads(line) for line in args.results.read_text().splitlines()]
    shared = {name: getattr(args, name) for name in ("task", "tuning", "rows", "contender", "validation")}
    for search in ({**shared, "setting": each, "seed": seed} for each in args.settings for seed in range(args.seeds)):
        if any(search.items() <= result.items() for result in done):
            continue
        line = json.dumps(search | measure(task, model, search))
        with args.results.open("a") as file:
            print(line, file=file)
        print(line, flush=True)


if __name__ == "__main__":
    main()
