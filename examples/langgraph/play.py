"""LangGraph: a supervisor with sub-agents, reached by streaming, polling and push, that asks for input."""

import re

from runner import user
from runner.model import Prompt, Reply, Say, Use, relaying
from runner.ring import REQUEST, start_ring
from runner.stage import Stage

FAULTS = ["deadlock"]
OTEL_KINDS = ["plain", "openinference", "openllmetry"]


def play(stage: Stage, fault: str | None) -> None:
    if fault == "deadlock":
        url = start_ring(stage, lambda question: relaying(Use("ask_colleague", {"question": question})))
        return user.send_message(url, REQUEST)

    warehouse, helpdesk = stage.address(), stage.address()
    stage.agent("warehouse", "warehouse.py", warehouse, script=warehouse_script)
    stage.agent("helpdesk", "helpdesk.py", helpdesk, {"WAREHOUSE_URL": warehouse.url}, script=helpdesk_script)
    stage.ready()
    stage.agent("customer", "customer.py", None, {"HELPDESK_URL": helpdesk.url})
    stage.finish("customer")


def helpdesk_script(prompt: Prompt) -> Reply:
    wants_refund, order = "refund" in prompt.question, order_in(prompt)
    if "supervisor" in prompt.said_by("system"):
        return Say("refunds" if wants_refund else "orders")
    question = f"Where is the parcel of order {order}?"
    use = Use("refund", {"order": order}) if wants_refund else Use("ask_warehouse", {"question": question})
    return relaying(use)(prompt)


def warehouse_script(prompt: Prompt) -> Reply:
    return relaying(Use("track_parcel", {"order": order_in(prompt)}))(prompt)


def order_in(prompt: Prompt) -> str:
    return re.sub(r"\D", "", prompt.question)
