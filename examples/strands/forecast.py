"""An MCP server with one tool."""

import os

from mcp.server import MCPServer

FORECASTS = {"lisbon": "19 °C, with showers after noon", "oslo": "-4 °C and clear"}

server = MCPServer("forecast", log_level="WARNING")


@server.tool()
def get_forecast(city: str) -> str:
    """Tomorrow's weather in a city."""
    return FORECASTS.get(city.lower(), "14 °C and overcast")


if __name__ == "__main__":
    server.run("streamable-http", host="127.0.0.1", port=int(os.environ["PORT"]))
