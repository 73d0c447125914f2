"""Prints the results as tables, and draws docs/images/improve.svg."""

import json
from dataclasses import dataclass
from pathlib import Path
from statistics import mean, stdev
from typing import Any

from matplotlib import pyplot
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter, StrMethodFormatter

HERE = Path(__file__).parent
TITLES = {"banking77": "Examples: Banking77 on SmolLM2-360M", "simulated": "Text: simulated task, model and teacher"}
ROWS = {"banking77": 120, "simulated": 300}
STYLES = {
    "cuecard": ("Cuecard", "#2f6feb", "o"),
    "mipro": ("MIPROv2", "#bc4c00", "s"),
    "random-search": ("DSPy random search", "#8250df", "D"),
    "gepa": ("GEPA", "#1a7f37", "^"),
    "gepa-16": ("GEPA, minibatch of 16", "#59636e", "v"),
}


@dataclass(frozen=True)
class Point:
    """One contender at one setting, over its seeds."""

    setting: str
    seeds: int
    calls: float
    score: float
    standard_error: float
    saved: int
    """How many of Cuecard's verdicts were `better`."""


def points(results: list[dict[str, Any]], contender: str) -> list[Point]:
    by_setting: dict[str, list[dict[str, Any]]] = {}
    for result in results:
        if result["contender"] == contender:
            by_setting.setdefault(result["setting"], []).append(result)
    found = []
    for setting, runs in by_setting.items():
        scores = [run["score"] for run in runs]
        error = stdev(scores) / len(runs) ** 0.5 if len(runs) > 1 else 0
        saved = sum(run["verdict"] == "better" for run in runs)
        found.append(Point(setting, len(runs), mean(run["calls"] for run in runs), mean(scores), error, saved))
    return sorted(found, key=lambda point: point.calls)


def print_table(results: list[dict[str, Any]]) -> None:
    for contender in ["plain", *STYLES]:
        for point in points(results, contender):
            saved = f", {point.saved} saved" if contender == "cuecard" else ""
            figures = f"{point.calls:5.0f} calls  {point.score:.1%} ± {100 * point.standard_error:.1f}"
            print(f"  {contender:14}{point.setting:7}{figures}  ({point.seeds} seeds{saved})")


def draw(axes: Axes, results: list[dict[str, Any]]) -> None:
    for contender, (name, colour, marker) in STYLES.items():
        if line := points(results, contender):
            calls, scores, errors = zip(*((point.calls, point.score, point.standard_error) for point in line))
            axes.errorbar(calls, scores, errors, label=name, color=colour, marker=marker, capsize=3)
    axes.axhline(points(results, "plain")[0].score, label="The plain prompt", color="#59636e", linestyle=":")
    axes.set(xscale="log", xlim=(50, 2600), xticks=[50, 100, 250, 500, 1000, 2000], xlabel="Model calls")
    axes.xaxis.set(major_formatter=StrMethodFormatter("{x:,.0f}"), minor_locator=NullLocator())
    axes.yaxis.set(major_formatter=PercentFormatter(1, decimals=0), major_locator=MaxNLocator(steps=[1, 2, 5]))
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(color="#eaeef2")
    axes.legend(frameon=False, loc="lower right", bbox_to_anchor=(1, 0.07))


def main() -> None:
    results = [json.loads(line) for line in (HERE / "results.jsonl").read_text().splitlines()]
    pyplot.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "improve", "font.size": 10})
    figure, panels = pyplot.subplots(1, 2, figsize=(10, 4.2), layout="constrained")
    for axes, (task, title) in zip(panels, TITLES.items()):
        reported = [
            result
            for result in results
            if (result["task"], result["rows"], result["tuning"]) == (task, ROWS[task], False)
        ]
        print(title)
        print_table(reported)
        draw(axes, reported)
        axes.set_title(title, loc="left", fontweight="bold")
    panels[0].set_ylabel("Score on the test rows (mean ± standard error)")
    metadata = {"Title": "Test score against model calls", "Date": None, "Creator": None}
    figure.savefig(HERE.parents[2] / "docs/images/improve.svg", metadata=metadata)


if __name__ == "__main__":
    main()
