"""Strands: a travel agent asks a weather agent, which calls an MCP tool."""

from runner import user
from runner.model import Prompt, Reply, Say, Script, Use, relaying
from runner.ring import REQUEST, start_ring
from runner.stage import Address, Stage

FAULTS = ["wrong-card-address", "stale-address", "guessed-address", "deadlock"]
OTEL_KINDS = ["plain"]


def play(stage: Stage, fault: str | None) -> None:
    if fault == "deadlock":
        url = start_ring(stage, lambda question: relaying(Use("ask_colleague", {"question": question})))
        return user.send_message(url, REQUEST, version="0.3")

    forecast, weather, travel, nowhere = (stage.address() for _ in range(4))

    def start_weather(address: Address, advertised: Address) -> None:
        env = {"FORECAST_URL": f"{forecast.url}/mcp", "PUBLIC_URL": advertised.url}
        stage.agent("weather", "weather.py", address, env, script=weather_script)
        stage.ready()

    def ask(city: str) -> None:
        user.post(f"{travel.url}/prompt", {"prompt": f"What should I pack for {city}?"})

    script = travel_script(weather.url, nowhere.url if fault == "guessed-address" else weather.url)
    stage.service("forecast", "forecast.py", forecast)
    stage.ready()
    stage.agent("travel", "travel.py", travel, {"WEATHER_URL": weather.url}, script=script, capture_route="/prompt")
    start_weather(weather, nowhere if fault in ("wrong-card-address", "stale-address") else weather)
    ask("Lisbon")

    if fault == "stale-address":
        # The card is put right and checked, but travel still holds the old one.
        stage.stop("weather")
        start_weather(weather, weather)
        user.get(f"{weather.url}/.well-known/agent-card.json")
    if fault in ("stale-address", "guessed-address"):
        ask("Oslo")


def travel_script(lisbon_url: str, oslo_url: str) -> Script:
    def script(prompt: Prompt) -> Reply:
        city, url = ("Oslo", oslo_url) if "Oslo" in prompt.question else ("Lisbon", lisbon_url)
        if prompt.tool_result is None:
            return Use("ask_agent", {"url": url, "question": f"What is tomorrow's weather in {city}?"})
        if prompt.tool_result.startswith("Error"):
            return Say("Sorry, I could not reach the weather agent. Please try again later.")
        return Say(f"Pack layers and a raincoat. {prompt.tool_result}")

    return script


def weather_script(prompt: Prompt) -> Reply:
    city = "Oslo" if "Oslo" in prompt.question else "Lisbon"
    if prompt.tool_result is None:
        return Use("get_forecast", {"city": city})
    return Say(f"Tomorrow in {city} it will be {prompt.tool_result}.")
