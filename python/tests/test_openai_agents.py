import asyncio
from typing import Literal

from agents import Agent, Runner, function_tool, set_tracing_disabled
from pydantic import BaseModel

from cuecard import Cuecard
from cuecard.openai_agents import use_prompt

set_tracing_disabled(True)


class Grade(BaseModel):
    verdict: Literal["pass", "fail"]


@function_tool
def weather() -> str:
    return "Say sunny"


def test_the_sdk_runs_stored_prompts(admin):
    async def main():
        live = Agent(name="a", **use_prompt("support/reply", {"user_name": "Ada"}))
        result = await Runner.run(live, "Hi")
        assert result.final_output == "You help Ada."

        staged = Agent(name="a", **use_prompt("support/reply@staging", lambda user: {"user_name": user}))
        streamed = Runner.run_streamed(staged, "Hi", context="Bo")
        async for _ in streamed.stream_events():
            pass
        assert streamed.final_output == "You assist Bo."

        assert (await Runner.run(live.clone(tools=[weather]), "Hi")).final_output == "sunny"
        typed = Agent(name="a", output_type=Grade, **use_prompt("grader@1"))
        assert (await Runner.run(typed, "Say {verdict: 'pass'}")).final_output == Grade(verdict="pass")
        return result.raw_responses[-1].request_id

    run_id = asyncio.run(main())
    with Cuecard() as client:
        client.feedback(run_id, {"correct": 1})
    stored = admin.get("/runs/get", params={"id": run_id}).json()
    assert (stored["prompt"]["name"], len(stored["feedback"])) == ("support/reply", 1)
