"""A weather agent, served over A2A, that gets its forecasts from an MCP server."""

import os

from strands import Agent
from strands.models.openai import OpenAIModel
from strands.multiagent.a2a import A2AServer
from strands.tools.mcp import MCPClient


def main() -> None:
    with MCPClient(url=os.environ["FORECAST_URL"]) as forecasts:
        tools = forecasts.list_tools_sync()

        def create_agent(_context_id: str) -> Agent:
            return Agent(
                name="weather",
                description="Gives tomorrow's forecast for a city.",
                system_prompt="Look the forecast up, and answer in one sentence.",
                model=OpenAIModel(model_id="gpt-4o-mini"),
                tools=list(tools),
                callback_handler=None,
            )

        A2AServer(
            agent_factory=create_agent,
            port=int(os.environ["PORT"]),
            http_url=os.environ.get("PUBLIC_URL"),
            enable_a2a_compliant_streaming=True,
        ).serve(log_level="warning", timeout_graceful_shutdown=1)


if __name__ == "__main__":
    main()
