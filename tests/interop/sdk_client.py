"""Sends one prompt through Google's SDK to the Gemini endpoint of the environment, and prints the result as JSON."""

import asyncio
import json
import os

from google.antigravity import Agent, LocalAgentConfig, types
from google.antigravity.hooks import policy


async def ask() -> str:
    endpoint = types.GeminiAPIEndpoint(
        base_url=os.environ["GOOGLE_GEMINI_BASE_URL"], api_key=os.environ["GEMINI_API_KEY"]
    )
    # Left unnamed, the image model would get Google's own endpoint.
    image = types.ModelTarget(name="gemini-3.1-flash-lite-image", types=[types.ModelType.IMAGE], endpoint=endpoint)
    text = types.ModelTarget(name="gemini-3.8-flash", endpoint=endpoint)
    tools = types.BuiltinTools
    # The search tools are left out by default.
    capabilities = types.CapabilitiesConfig(
        enabled_tools=[*tools.default(), tools.LIST_DIR, tools.SEARCH_DIR, tools.FIND_FILE]
    )
    config = LocalAgentConfig(
        policies=[policy.allow_all()], models=[text, image], capabilities=capabilities, workspaces=[os.getcwd()]
    )
    async with Agent(config) as agent:
        reply = await agent.chat("Do it.")
        return await reply.text()


try:
    print(json.dumps({"text": asyncio.run(ask())}))
except Exception as error:
    print(json.dumps({"error": str(error)}))
