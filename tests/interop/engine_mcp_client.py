"""Connects Google's engine to each server of an mcp_config.json, and prints as JSON which tools reach the model.

A server that does not load has null. The engine's reasons go to standard error.
"""

import asyncio
import json
import os
import re
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

from google.antigravity import Agent, LocalAgentConfig, types
from google.antigravity.hooks import policy

AT_ONCE: int = 8
SECONDS_FOR_EACH: int = 30
TASKS: list[asyncio.Task[None]] = []


class Model(BaseHTTPRequestHandler):
    """A Gemini endpoint that answers with the names of the server's tools, as the system prompt lists them."""

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        prompt = "".join(part["text"] for part in request["systemInstruction"]["parts"])
        listed = re.search(r"^# [\w-]+\nLazy:\n(.*?)\n</mcp_servers>", prompt, re.MULTILINE | re.DOTALL)
        text = json.dumps(listed[1].split("\n") if listed else [])
        reply = {"candidates": [{"content": {"role": "model", "parts": [{"text": text}]}, "finishReason": "STOP"}]}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps(reply)}\n\n".encode())

    def log_message(self, format: str, *args: Any) -> None:
        pass


def configuration(name: str, entry: dict[str, Any], model_url: str) -> LocalAgentConfig:
    server: types.McpServerConfig
    if "serverUrl" in entry:
        server = types.McpStreamableHttpServer(name=name, url=entry["serverUrl"])
    else:
        server = types.McpStdioServer(name=name, **entry)
    endpoint = types.GeminiAPIEndpoint(base_url=model_url, api_key="unused")
    # Left unnamed, the image model would get Google's own endpoint.
    image = types.ModelTarget(name="gemini-3.1-flash-lite-image", types=[types.ModelType.IMAGE], endpoint=endpoint)
    text = types.ModelTarget(name="gemini-3.8-flash", endpoint=endpoint)
    return LocalAgentConfig(policies=[policy.allow_all()], models=[text, image], mcp_servers=[server])


async def ask(name: str, config: LocalAgentConfig, answers: asyncio.Queue[list[str] | None]) -> None:
    try:
        async with Agent(config) as agent:
            reply = await agent.chat("Which tools are there?")
            answers.put_nowait(json.loads(await reply.text()))
    except Exception as error:
        print(f"{name}: {error!r:.400}", file=sys.stderr)
        answers.put_nowait(None)


async def offered_tools(name: str, config: LocalAgentConfig, turns: asyncio.Semaphore) -> list[str] | None:
    answers: asyncio.Queue[list[str] | None] = asyncio.Queue()
    async with turns:
        # An engine that is still connecting does not close either, so this task is left behind.
        TASKS.append(asyncio.create_task(ask(name, config, answers)))
        try:
            return await asyncio.wait_for(answers.get(), SECONDS_FOR_EACH)
        except asyncio.TimeoutError:
            print(f"{name}: no answer in time", file=sys.stderr)
            return None


async def main() -> None:
    model = ThreadingHTTPServer(("127.0.0.1", 0), Model)
    threading.Thread(target=model.serve_forever, daemon=True).start()
    model_url = f"http://127.0.0.1:{model.server_port}"
    servers = json.loads(Path(sys.argv[1]).read_text())["mcpServers"]
    turns = asyncio.Semaphore(AT_ONCE)
    checks = [offered_tools(name, configuration(name, entry, model_url), turns) for name, entry in servers.items()]
    print(json.dumps(dict(zip(servers, await asyncio.gather(*checks)))), flush=True)
    os._exit(0)  # The caller ends the engines that are left.


asyncio.run(main())
