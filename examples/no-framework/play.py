"""No framework: two agents post their own JSON envelopes through aiohttp."""

from runner import user
from runner.stage import Stage

FAULTS = ["deadlock"]


def play(stage: Stage, fault: str | None) -> None:
    orders, inventory = stage.address(), stage.address()
    env = {"ORDERS_URL": orders.url, "INVENTORY_URL": inventory.url, "WORKERS": "1" if fault == "deadlock" else "4"}
    stage.agent("orders", "orders.py", orders, env, capture_route="/order")
    stage.agent("inventory", "inventory.py", inventory, env)
    stage.ready()
    user.post(f"{orders.url}/order", {"item": "hinge", "quantity": 3})
