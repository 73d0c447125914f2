"""A simulated task, student and teacher. No language model takes part.

A ticket names a product, and a hidden rule sends each product to a queue. The student follows the rules in its prompt.
The teacher writes rules from the labelled tickets that it is shown, in whatever layout, and is sometimes wrong.
"""

import json
import random
import re

from server import Request
from task import Message, Row, Task

QUEUES = ["billing", "hardware", "shipping", "security", "accounts", "returns"]
STATES = ["late", "broken", "missing", "noisy", "slow", "locked", "damp", "blank"]
PRODUCTS = 30
SLIP_CHANCE = 0.05
"""How often the student ignores its rules."""
FIXES_PER_REPLY = 5
WRONG_WORD_CHANCE = 0.25
"""How often the teacher blames a ticket's state, and so writes a rule that harms other tickets."""

TICKET = re.compile(r"Ticket \d+: the (\w+) is (\w+)")
Rules = dict[str, str]


def simulated_task(tuning: bool, rows: int) -> Task:
    """Products are as unevenly common as words are (Zipf's law). The two tasks have different rules."""
    rng = random.Random("tuning" if tuning else "reported")
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
    queue_of = {"".join(rng.sample(syllables, 3)): rng.choice(QUEUES) for _ in range(PRODUCTS)}
    products = rng.choices(list(queue_of), [1 / rank for rank in range(1, PRODUCTS + 1)], k=rows + 1000)
    tickets = [
        Row(input=f"Ticket {number}: the {product} is {rng.choice(STATES)}", expected=queue_of[product])
        for number, product in enumerate(products)
    ]
    return Task("Send each ticket to its queue.", QUEUES, rows=tickets[:rows], test=tickets[rows:], max_examples=0)


def read_rules(text: str) -> tuple[int, Rules]:
    """The most revised list of rules in the text, with its number. MIPROv2 shows its teacher several at once."""
    lists = [(int(number), rules) for number, rules in re.findall(r"Rules, draft (\d+): ([\w ,]*)\.", text)]
    draft, rules = max(lists, default=(0, ""))
    return draft, dict(re.findall(r"(\w+) to (\w+)", rules))


def deciding_word(rules: Rules, ticket: str) -> str | None:
    """A later rule wins over an earlier one."""
    words = ticket.split()
    return next((word for word in reversed(rules) if word in words), None)


def student(messages: list[Message]) -> str:
    _, rules = read_rules(messages[0]["content"])
    ticket = messages[-1]["content"]
    word = deciding_word(rules, ticket)
    slips = random.Random(f"{rules}{ticket}").random() < SLIP_CHANCE
    return json.dumps(rules[word] if word and not slips else random.Random(ticket).choice(QUEUES))


class Teacher:
    """Knows a ticket's queue only if the request names it between that ticket and the next."""

    def __init__(self, task: Task, seed: int) -> None:
        self.instruction = task.instruction
        self.queue_of = {row["input"]: row["expected"] for row in task.rows}
        self.rng = random.Random(seed)

    def __call__(self, request: Request) -> str:
        text = "\n".join(message["content"] for message in request["messages"])
        draft, before = read_rules(text)
        rules = self.revise(dict(before), text)
        if not rules:
            return in_requested_format(self.instruction, request)
        listed = ", ".join(f"{word} to {queue}" for word, queue in rules.items())
        return in_requested_format(f"{self.instruction} Rules, draft {draft + (rules != before)}: {listed}.", request)

    def revise(self, rules: Rules, text: str) -> Rules:
        tickets = list(TICKET.finditer(text))
        ends = [ticket.start() for ticket in tickets[1:]] + [len(text)]
        fixes = 0
        for ticket, end in zip(tickets, ends):
            queue, word = self.queue_of[ticket[0]], deciding_word(rules, ticket[0])
            if queue not in text[ticket.end() : end] or (word and rules[word] == queue):
                continue
            if word:
                del rules[word]
            product, state = ticket.groups()
            if product not in rules:
                rules[state if self.rng.random() < WRONG_WORD_CHANCE else product] = queue
            fixes += 1
            if fixes == FIXES_PER_REPLY:
                break
        return rules


def in_requested_format(instruction: str, request: Request) -> str:
    """DSPy asks for a marked field, and the others for a fenced block, which keeps any template tag."""
    if field := re.search(r"starting with the field `(.+?)`", request["messages"][-1]["content"]):
        return f"{field[1]}\n{instruction}\n\n[[ ## completed ## ]]"
    tags = "".join(re.findall(r"\{\{.+?\}\}", request["messages"][-1]["content"]))
    return f"```\n{tags}{instruction}\n```"
