"""DSPy's BootstrapFewShotWithRandomSearch and MIPROv2."""

import json
from typing import Any

import dspy

from task import Prompt, Row, Run


class PlainAdapter(dspy.Adapter):
    """Writes the messages that the other contenders send, without the field markers of DSPy's own formats."""

    def __init__(self, run: Run) -> None:
        super().__init__()
        self.task = run.task

    def format_system_message(self, signature: Any) -> str:
        return self.task.system_message(signature.instructions)

    def format_user_message_content(self, signature: Any, inputs: dict[str, str], *_: Any, **__: Any) -> str:
        return inputs["input"]

    def format_assistant_message_content(self, signature: Any, outputs: dict[str, str], *_: Any, **__: Any) -> str:
        return json.dumps(outputs["label"])

    def parse(self, signature: Any, completion: str) -> dict[str, str]:
        return {"label": json.loads(completion)}


class Classifier(dspy.Module):
    def __init__(self, run: Run) -> None:
        super().__init__()
        self.adapter = PlainAdapter(run)
        self.predict = dspy.Predict(dspy.Signature("input -> label", run.task.instruction))

    def forward(self, input: str) -> Any:
        with dspy.context(adapter=self.adapter):
            return self.predict(input=input)


def model(run: Run, name: str) -> Any:
    return dspy.LM(f"openai/{name}", model_type="chat", api_base=run.url, api_key="none", timeout=600)


def start(run: Run) -> Classifier:
    """DSPy keeps its cache, which spares it repeated calls, but starts each run with an empty one."""
    dspy.configure_cache(enable_disk_cache=False, enable_memory_cache=True)
    dspy.configure(
        lm=model(run, "student"), adapter=dspy.ChatAdapter(), num_threads=1, max_errors=1, disable_history=True
    )
    return Classifier(run)


def examples(rows: list[Row]) -> list[Any]:
    return [dspy.Example(input=row["input"], label=row["expected"]).with_inputs("input") for row in rows]


def matches(example: Any, prediction: Any, trace: Any = None) -> bool:
    return bool(example.label == prediction.label)


def result(program: Any) -> Prompt:
    demos = [Row(input=demo["input"], expected=demo["label"]) for demo in program.predict.demos]
    return Prompt(program.predict.signature.instructions, demos)


def random_search(run: Run) -> Prompt:
    """The setting is `num_candidate_programs`."""
    program = start(run)
    optimizer = dspy.BootstrapFewShotWithRandomSearch(
        matches, max_labeled_demos=run.task.max_examples, num_candidate_programs=int(run.setting)
    )
    return result(optimizer.compile(program, trainset=examples(run.train), valset=examples(run.validation)))


def mipro(run: Run) -> Prompt:
    """The setting is `auto`. Where the text stays as it is, no calls go into describing the data or the program."""
    program = start(run)
    edits_text = run.task.max_examples == 0
    optimizer = dspy.MIPROv2(
        matches,
        prompt_model=model(run, "teacher"),
        auto=run.setting,
        max_bootstrapped_demos=0 if edits_text else 4,
        max_labeled_demos=run.task.max_examples,
        seed=run.seed,
    )
    best = optimizer.compile(
        program,
        trainset=examples(run.train),
        valset=examples(run.validation),
        data_aware_proposer=edits_text,
        program_aware_proposer=edits_text,
    )
    return result(best)
