"""One exchange with an A2A agent, through the official SDK, which is slow to import."""

import asyncio
import contextlib
from typing import Any

import httpx
from a2a.client import Client, ClientConfig, ClientFactory
from a2a.helpers import get_artifact_text, get_message_text
from a2a.types import (
    GetTaskRequest,
    ListTasksRequest,
    Message,
    Part,
    Role,
    SendMessageRequest,
    Task,
    TaskState,
)
from a2a.utils import errors

from agents.remote.outsider import Reply, Thread, Unusable
from agents.session.signals import Signal

LARGEST_RESPONSE = 2_000_000  # bytes
POLL_SECONDS = 0.5

# A task in any other state is still at work.
_SIGNALS = {
    TaskState.TASK_STATE_INPUT_REQUIRED: None,
    TaskState.TASK_STATE_COMPLETED: Signal.DONE,
    TaskState.TASK_STATE_REJECTED: Signal.TOPIC_SHIFT,
    TaskState.TASK_STATE_AUTH_REQUIRED: Signal.ESCALATE,
    TaskState.TASK_STATE_FAILED: Signal.FAILED,
    TaskState.TASK_STATE_CANCELED: Signal.FAILED,
}
_CANNOT_LIST = (NotImplementedError, errors.UnsupportedOperationError, errors.MethodNotFoundError)
_TLS = httpx.create_ssl_context()


class _Fenced(httpx.AsyncClient):
    """Talks to one origin, whatever an agent's card or a redirect says, and reads only so much."""

    async def send(self, request: httpx.Request, **_: Any) -> httpx.Response:
        if (request.url.scheme, request.url.netloc) != (self.base_url.scheme, self.base_url.netloc):
            raise Unusable("other_origin")
        body = bytearray()
        async with contextlib.aclosing(await super().send(request, stream=True)) as response:
            async for chunk in response.aiter_bytes():
                body += chunk
                if len(body) > LARGEST_RESPONSE:
                    raise Unusable("too_large")
        if not response.is_success:
            raise Unusable(f"http_{response.status_code}")
        return httpx.Response(response.status_code, content=bytes(body), request=request)


async def exchange(url: str, token: str, text: str, id: str, thread: Thread) -> Reply:
    """The caller sets the deadline."""
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    async with _Fenced(base_url=url, headers=headers, timeout=None, verify=_TLS) as http:
        config = ClientConfig(streaming=False, httpx_client=http)
        client = await ClientFactory(config).create_from_url(url)
        message = Message(
            message_id=id, context_id=thread.context, role=Role.ROLE_USER, parts=[Part(text=text)]
        )
        result = await _deliver(client, message, thread.task)
        if isinstance(result, Message):
            context = result.context_id or thread.context
            return Reply(get_message_text(result), None, Thread(context, result.task_id))
        while _is_at_work(result):
            await asyncio.sleep(POLL_SECONDS)
            result = await client.get_task(GetTaskRequest(id=result.id, history_length=0))
        return _reply(result)


async def _deliver(client: Client, message: Message, task_id: str) -> Task | Message:
    """Send the message, unless a task has it already: this turn may have run before."""
    if task_id:
        with contextlib.suppress(errors.TaskNotFoundError):
            task = await client.get_task(GetTaskRequest(id=task_id, history_length=10))
            if _has(task, message):
                return task
            if task.status.state == TaskState.TASK_STATE_INPUT_REQUIRED:
                message.task_id = task_id
    if not message.task_id:
        recent = ListTasksRequest(context_id=message.context_id, page_size=5, history_length=10)
        with contextlib.suppress(*_CANNOT_LIST):
            for task in (await client.list_tasks(recent)).tasks:
                if _has(task, message):
                    return await client.get_task(GetTaskRequest(id=task.id, history_length=0))
    try:
        return await _send(client, message)
    except errors.InvalidParamsError:  # an agent may accept only the contexts that it made
        message.context_id = ""
        return await _send(client, message)


async def _send(client: Client, message: Message) -> Task | Message:
    (response,) = [r async for r in client.send_message(SendMessageRequest(message=message))]
    return response.task if response.HasField("task") else response.message


def _has(task: Task, message: Message) -> bool:
    return any(said.message_id == message.message_id for said in task.history)


def _is_at_work(task: Task) -> bool:
    """A task that has just been answered drops its question before it changes state."""
    if task.status.state == TaskState.TASK_STATE_INPUT_REQUIRED:
        return not task.status.HasField("message")
    return task.status.state not in _SIGNALS


def _reply(task: Task) -> Reply:
    signal = _SIGNALS[task.status.state]
    texts = [get_message_text(task.status.message)]
    if signal is Signal.DONE:
        texts += map(get_artifact_text, task.artifacts)
    thread = Thread(task.context_id, "" if signal else task.id)
    return Reply("\n\n".join(dict.fromkeys(filter(None, texts))), signal, thread)
