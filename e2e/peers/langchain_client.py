"""Runs a job (see e2e/real/job_test.go) with LangChain's MCP adapter.

Tools are loaded and invoked as an agent would, and what LangChain makes of each
reply is put back into the shape of an MCP result.

Usage: python langchain_client.py < job.json
"""

import asyncio
import json
import os
import sys

from langchain_mcp_adapters.callbacks import Callbacks
from langchain_mcp_adapters.client import MultiServerMCPClient
from langchain_mcp_adapters.prompts import load_mcp_prompt
from langchain_mcp_adapters.resources import load_mcp_resources
from langchain_mcp_adapters.tools import load_mcp_tools
from mcp import McpError, types

progress = []


async def on_progress(value, _total, _message, _context):
    progress.append(value)


async def sample(_context, params):
    text = types.TextContent(type="text", text=f"You said: {params.messages[0].content.text}")
    return types.CreateMessageResult(role="assistant", model="test-model", content=text)


async def elicit(_mcp_context, _params, _context):
    return types.ElicitResult(action="accept", content={"name": "Ada"})


async def send(session, tools, method, params):
    match method:
        case "tools/list":
            return {"tools": [{"name": t.name, "description": t.description} for t in tools.values()]}
        case "tools/call":
            call = {"type": "tool_call", "id": "1", "name": params["name"], "args": params["arguments"]}
            message = await tools[params["name"]].ainvoke(call)
            return {"content": message.content, "isError": message.status == "error"}
        case "prompts/get":
            messages = await load_mcp_prompt(session, params["name"], arguments=params["arguments"])
            return {"messages": [{"content": {"text": m.content}} for m in messages]}
        case "resources/read":
            return {
                "contents": [{"text": b.as_string()} for b in await load_mcp_resources(session, uris=params["uri"])]
            }
    raise ValueError(f"no such step: {method}")


def connection(job):
    async def list_roots(_context):
        return types.ListRootsResult(roots=[types.Root(uri=job["root"], name="work")])

    common = {"session_kwargs": {"sampling_callback": sample, "list_roots_callback": list_roots}}
    if job["url"]:
        return common | {"transport": "streamable_http", "url": job["url"]}
    return common | {"transport": "stdio", "command": job["command"][0], "args": job["command"][1:], "env": os.environ}


async def main(job):
    callbacks = Callbacks(on_progress=on_progress, on_elicitation=elicit)
    client = MultiServerMCPClient({"maitre": connection(job)}, callbacks=callbacks)
    replies = []
    async with client.session("maitre") as session:
        # With no session given, the adapter opens a new one for every call: its default.
        source = None if job["url"] else session
        loaded = await load_mcp_tools(source, connection=connection(job), callbacks=callbacks, server_name="maitre")
        tools = {tool.name: tool for tool in loaded}
        for step in job["steps"]:
            progress.clear()
            try:
                result = await send(session, tools, step["method"], step["params"])
                replies.append({"result": result, "progress": list(progress)})
            except McpError as error:
                replies.append({"error": f"{error.error.code}: {error}"})
    print(json.dumps({"replies": replies}))


asyncio.run(main(json.load(sys.stdin)))
