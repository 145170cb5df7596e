"""FastMCP's proxy in front of one stdio server, to be measured beside maitre."""

import argparse

from fastmcp.client.transports import StdioTransport
from fastmcp.server import create_proxy

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("-http", metavar="ADDR", help="serve Streamable HTTP on this address instead of stdio")
parser.add_argument("command", nargs="+")
options = parser.parse_args()

proxy = create_proxy(StdioTransport(options.command[0], options.command[1:]))
# The banner would look for a newer release on the network.
if options.http:
    host, port = options.http.rsplit(":", 1)
    proxy.run("http", show_banner=False, log_level="warning", host=host, port=int(port), json_response=True)
else:
    proxy.run("stdio", show_banner=False, log_level="warning")
