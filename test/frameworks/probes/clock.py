from mcp.server.fastmcp import FastMCP

server = FastMCP("clock", log_level="WARNING")


@server.tool()
def tell_time() -> str:
    """Tells the time."""
    return "Noon."


server.run()
