"""A server on either major version of the official Python SDK.

Its tools ask the client for input. Version 1 asks in the middle of a call;
version 2 does that or returns input_required, as the revision in use demands.

Usage: python python_server.py NAME stdio|http|sse
"""

import socket
import sys
from importlib.metadata import version
from typing import Annotated

import uvicorn
from mcp.types import CreateMessageResult, ListRootsResult, SamplingMessage, TextContent
from pydantic import BaseModel

NAME, TRANSPORT = sys.argv[1:]
VERSION_1 = version("mcp").startswith("1.")

if VERSION_1:
    from mcp.server.fastmcp import Context
    from mcp.server.fastmcp import FastMCP as MCPServer
else:
    from mcp.server.mcpserver import Context, Elicit, ListRoots, MCPServer, Resolve, Sample

server = MCPServer(NAME, log_level="WARNING")


class Person(BaseModel):
    name: str


def messages(text):
    return [SamplingMessage(role="user", content=TextContent(type="text", text=text))]


@server.tool()
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@server.tool()
async def count(to: int, ctx: Context) -> str:
    """Count, and report each number as progress."""
    for n in range(1, to + 1):
        await ctx.report_progress(n, to)
    return f"counted to {to}"


@server.prompt()
def review(topic: str) -> str:
    """Ask for a review."""
    return f"Review {topic}."


@server.resource(f"python://{NAME}/notes/{{title}}")
def note(title: str) -> str:
    """A note."""
    return f"{title} on {NAME}"


if VERSION_1:

    @server.tool()
    async def ask_model(text: str, ctx: Context) -> str:
        """Return what the client's model says."""
        answer = await ctx.session.create_message(messages(text), max_tokens=20, related_request_id=ctx.request_id)
        return answer.content.text

    @server.tool()
    async def greet(ctx: Context) -> str:
        """Ask for the user's name."""
        return f"Hello, {(await ctx.elicit('Your name?', Person)).data.name}"

    @server.tool()
    async def first_root(ctx: Context) -> str:
        """Return the client's first root."""
        return str((await ctx.session.list_roots()).roots[0].uri)

else:

    def sampled(text: str) -> Sample:
        return Sample(messages(text), max_tokens=20)

    def elicited() -> Elicit[Person]:
        return Elicit("Your name?", Person)

    def listed() -> ListRoots:
        return ListRoots()

    @server.tool()
    def ask_model(text: str, answer: Annotated[CreateMessageResult, Resolve(sampled)]) -> str:
        """Return what the client's model says."""
        return answer.content.text

    @server.tool()
    def greet(person: Annotated[Person, Resolve(elicited)]) -> str:
        """Ask for the user's name."""
        return f"Hello, {person.name}"

    @server.tool()
    def first_root(roots: Annotated[ListRootsResult, Resolve(listed)]) -> str:
        """Return the client's first root."""
        return str(roots.roots[0].uri)


if TRANSPORT == "stdio":
    server.run()
else:
    app = server.sse_app() if TRANSPORT == "sse" else server.streamable_http_app()
    listener = socket.create_server(("127.0.0.1", 0))
    print(f"http://127.0.0.1:{listener.getsockname()[1]}/mcp", file=sys.stderr, flush=True)
    uvicorn.Server(uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=1)).run([listener])
