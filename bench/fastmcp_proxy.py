"""FastMCP's proxy in front of stdio servers or one HTTP server, to be measured beside maitre."""

import argparse

from fastmcp import FastMCP
from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("-http", metavar="ADDR", help="serve Streamable HTTP on this address instead of stdio")
parser.add_argument("-url", help="front the Streamable HTTP server at this URL instead of a command")
parser.add_argument("-servers", type=int, default=1, help="how many copies of the command to front")
parser.add_argument("command", nargs="*")
options = parser.parse_args()


def new_proxy() -> FastMCP:
    return create_proxy(options.url or StdioTransport(options.command[0], options.command[1:]))


if options.servers == 1:
    proxy = new_proxy()
else:
    proxy = FastMCP("proxy")
    for i in range(options.servers):
        proxy.mount(new_proxy(), namespace=f"s{i + 1}")

# The banner would look for a newer release on the network.
if options.http:
    host, port = options.http.rsplit(":", 1)
    proxy.run("http", show_banner=False, log_level="warning", host=host, port=int(port), json_response=True)
else:
    proxy.run("stdio", show_banner=False, log_level="warning")
