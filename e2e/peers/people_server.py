"""A FastMCP server whose tool returns a list, which the SDK wraps as {"result": [...]}."""

from mcp.server.fastmcp import FastMCP
from pydantic import BaseModel

server = FastMCP("people")


class Person(BaseModel):
    id: int
    ssn: str


@server.tool()
def people() -> list[Person]:
    """List the people."""
    return [Person(id=1, ssn="078-05-1120"), Person(id=2, ssn="219-09-9999")]


server.run()
