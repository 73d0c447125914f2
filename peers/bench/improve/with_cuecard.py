"""`cuecard improve`, through the built CLI, on a new store."""

import json
import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from task import Prompt, Row, Run

CLI = Path(__file__).parents[3] / "dist/cli/main.js"
ROLE = '{{role "system"}}'


def improve(run: Run) -> Prompt:
    """The setting is `--budget`. It gives the best prompt found, which is saved only if the verdict is `better`."""
    with TemporaryDirectory() as folder:

        def cuecard(*args: str) -> Any:
            env = {"PATH": os.environ["PATH"], "CUECARD_COMPATIBLE_BASE_URL": run.url}
            return json.loads(subprocess.check_output(["node", CLI, *args, "--json"], cwd=folder, env=env))

        front_matter = json.dumps({"output": {"schema": run.task.schema}})
        Path(folder, "sorter.prompt").write_text(f"---\n{front_matter}\n---\n{ROLE}{run.task.instruction}")
        Path(folder, "rows.json").write_text(json.dumps(run.rows))
        cuecard("migrate")
        cuecard("push", "sorter.prompt")
        options = {
            "data": "rows.json",
            "model": "compatible/student",
            "budget": run.setting,
            "max-examples": run.task.max_examples,
            "seed": run.seed,
            "concurrency": 1,
        }
        if run.task.max_examples == 0:
            options["teacher"] = "compatible/teacher"
        result = cuecard("improve", "sorter@1", *(f"--{name}={value}" for name, value in options.items()))
        best = result["best"]
        print("Held out:", result["baseline"]["score"], "to", best["score"], result["comparison"])
        examples = [Row(input=example["input"], expected=example["output"]) for example in best["examples"]]
        return Prompt(best["template"].removeprefix(ROLE), examples, result["verdict"])
