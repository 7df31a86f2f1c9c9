"""Drives `agy acp` through the official Python SDK, and prints what came of each turn as JSON."""

import asyncio
import json
import os
from typing import Any

from acp import spawn_agent_process
from acp.schema import AllowedOutcome, PermissionOption, RequestPermissionResponse, TextContentBlock


class Client:
    def __init__(self) -> None:
        self.choice: str = "reject_once"
        self.updates: list[Any] = []
        self.has_text: asyncio.Event = asyncio.Event()

    async def request_permission(self, options: list[PermissionOption], **_: Any) -> RequestPermissionResponse:
        option = next(option for option in options if option.kind == self.choice)
        return RequestPermissionResponse(outcome=AllowedOutcome(outcome="selected", option_id=option.option_id))

    async def session_update(self, update: Any, **_: Any) -> None:
        self.updates.append(update)
        if update.session_update == "agent_message_chunk":
            self.has_text.set()

    def take(self, stop_reason: str | None) -> dict[str, Any]:
        updates = self.updates
        self.updates = []
        self.has_text.clear()
        texts = [it.content.text for it in updates if it.session_update in ("agent_message_chunk", "user_message_chunk")]
        statuses = [it.status for it in updates if it.session_update == "tool_call_update"]
        return {"stop": stop_reason, "text": "".join(texts), "status": statuses[-1] if statuses else None}


def text_block(text: str) -> TextContentBlock:
    return TextContentBlock(type="text", text=text)


async def main() -> None:
    client = Client()
    seen = []
    async with spawn_agent_process(client, "agy", "acp", env=os.environ) as (agent, _):
        await agent.initialize(protocol_version=1)
        session = (await agent.new_session(cwd=os.getcwd(), mcp_servers=[])).session_id
        await agent.set_config_option(session_id=session, config_id="model", value="gemini-3.8-flash")
        for prompt, choice in [("answer.", ""), ("allow.", "allow_once"), ("deny.", "reject_once")]:
            client.choice = choice
            reply = await agent.prompt(session_id=session, prompt=[text_block(prompt)])
            seen.append(client.take(reply.stop_reason))
        stalled = asyncio.create_task(agent.prompt(session_id=session, prompt=[text_block("cancel.")]))
        await client.has_text.wait()
        await agent.cancel(session_id=session)
        seen.append(client.take((await stalled).stop_reason))
    async with spawn_agent_process(client, "agy", "acp", env=os.environ) as (agent, _):
        await agent.initialize(protocol_version=1)
        listed = (await agent.list_sessions()).sessions[0].session_id
        await agent.load_session(session_id=listed, cwd=os.getcwd(), mcp_servers=[])
        seen.append(client.take(None))
    print(json.dumps(seen))


asyncio.run(main())
