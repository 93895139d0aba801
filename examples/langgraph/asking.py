"""Asks another agent over A2A, as a tool would."""

import httpx
from a2a.client import ClientConfig, create_client
from a2a.helpers import new_text_message
from a2a.types import Role, SendMessageRequest, Task


def text_of(task: Task) -> str:
    """Its answer, or else what its status says."""
    parts = [part for artifact in task.artifacts for part in artifact.parts] or task.status.message.parts
    return "".join(part.text for part in parts)


async def ask(url: str, question: str, context_id: str | None = None) -> str:
    async with httpx.AsyncClient(timeout=300) as http:
        client = await create_client(url, ClientConfig(streaming=False, httpx_client=http))
        request = SendMessageRequest(message=new_text_message(question, context_id=context_id, role=Role.ROLE_USER))
        [reply] = [reply async for reply in client.send_message(request)]
        return text_of(reply.task)
