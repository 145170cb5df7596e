"""Runs a job (see e2e/real/job_test.go) with version 2 of the official Python SDK.

Usage: python python_client.py auto|legacy < job.json
"""

import asyncio
import json
import os
import sys

from mcp import Client, MCPError, StdioServerParameters, types
from mcp.client import session

# maitre answers discover once its servers are up. After 10 s, the SDK would take it for a legacy server.
session.DISCOVER_TIMEOUT_SECONDS = 120.0


async def sample(_context, params):
    text = types.TextContent(type="text", text=f"You said: {params.messages[0].content.text}")
    return types.CreateMessageResult(role="assistant", model="test-model", content=text)


async def elicit(_context, _params):
    return types.ElicitResult(action="accept", content={"name": "Ada"})


async def run(client, step):
    params, progress = step["params"], []

    async def on_progress(value, _total, _message):
        progress.append(value)

    try:
        match step["method"]:
            case "tools/list":
                result = await client.list_tools()
            case "tools/call":
                callback = on_progress if step["progress"] else None
                result = await client.call_tool(params["name"], params["arguments"], progress_callback=callback)
            case "prompts/get":
                result = await client.get_prompt(params["name"], params["arguments"])
            case "resources/read":
                result = await client.read_resource(params["uri"])
            case method:
                raise ValueError(f"no such step: {method}")
    except MCPError as error:
        return {"error": f"{error.code}: {error.message}"}
    for _ in range(500):
        if len(progress) >= step["progress"]:
            break
        await asyncio.sleep(0.01)
    return {"result": result.model_dump(mode="json", by_alias=True, exclude_none=True), "progress": progress}


async def main(job, mode):
    async def list_roots(_context):
        return types.ListRootsResult(roots=[types.Root(uri=job["root"], name="work")])

    server = job["url"] or StdioServerParameters(command=job["command"][0], args=job["command"][1:], env=os.environ)
    callbacks = {"sampling_callback": sample, "elicitation_callback": elicit, "list_roots_callback": list_roots}
    async with Client(server, mode=mode, **(callbacks if job["answers"] else {})) as client:
        replies = [await run(client, step) for step in job["steps"]]
        print(json.dumps({"revision": client.protocol_version, "replies": replies}))


asyncio.run(main(json.load(sys.stdin), sys.argv[1]))
