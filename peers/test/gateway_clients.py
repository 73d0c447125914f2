"""Calls the gateway at OPENAI_BASE_URL with the real Python SDKs, whole and streamed, and prints what they returned."""

import asyncio
import json
from typing import Literal

import openai
from agents import Agent, Runner, function_tool
from pydantic import BaseModel


class Verdict(BaseModel):
    verdict: Literal["pass", "fail"]


@function_tool
def weather(city: str) -> str:
    return "sunny"


client = openai.OpenAI()
greeter = {"id": "greeter", "variables": {"who": "Ada"}}


def chat(text, **options):
    messages = [{"role": "user", "content": text}]
    return client.chat.completions.create(
        model="prompt/greeter", messages=messages, extra_body={"prompt": greeter}, **options
    )


def streamed_response(**request):
    with client.responses.stream(model="prompt/" + request["prompt"]["id"], **request) as stream:
        return stream.get_final_response()


def error_of(call):
    try:
        call()
    except openai.APIError as error:
        return type(error).__name__


async def outputs_of(agent):
    whole = await Runner.run(agent, "Hi")
    streamed = Runner.run_streamed(agent, "Hi")
    async for _ in streamed.stream_events():
        pass
    return [whole.final_output, streamed.final_output]


async def main():
    graded = {"prompt": {"id": "grader"}, "input": "Hi", "text_format": Verdict}
    typed = await outputs_of(Agent(name="a", prompt={"id": "grader"}, output_type=Verdict))
    return {
        "responses": [
            client.responses.create(prompt=greeter, input="Hi").output_text,
            streamed_response(prompt=greeter, input="Hi").output_text,
        ],
        "chat": [
            chat("Hi").choices[0].message.content,
            "".join(chunk.choices[0].delta.content or "" for chunk in chat("Hi", stream=True)),
        ],
        "parsed": [
            client.responses.parse(**graded).output_parsed.verdict,
            streamed_response(**graded).output_parsed.verdict,
        ],
        "errors": [
            error_of(lambda: client.responses.create(prompt={"id": "nope"})),
            error_of(lambda: list(client.responses.create(prompt=greeter, input="Break", stream=True))),
            error_of(lambda: list(chat("Break", stream=True))),
        ],
        "agent": await outputs_of(Agent(name="a", prompt=greeter, tools=[weather])),
        "typed_agent": [output.verdict for output in typed],
    }


print(json.dumps(asyncio.run(main())))
