"""For the type checker, not for running. Strict mode reports an ignore that is not needed."""

from typing import Any, assert_type

from agents import Agent
from pydantic import BaseModel

from cuecard import AsyncCuecard, Cuecard
from cuecard.openai_agents import use_prompt


class Grade(BaseModel):
    verdict: str


async def use(client: Cuecard, async_client: AsyncCuecard) -> None:
    assert_type(client.run("Hi", agent="Grader", output=Grade).output, Grade)
    assert_type(client.run("Hi", prompt="grader").output, Any)
    assert_type((await async_client.run("Hi", agent="Grader", output=Grade)).output, Grade)
    client.run("Hi", agnet="Grader")  # type: ignore[call-arg]
    with client.stream("Hi", agent="Grader", output=Grade) as events:
        for event in events:
            if event.type == "done":
                assert_type(event.run.output, Grade)
    Agent(name="Grader", **use_prompt("grader"))
