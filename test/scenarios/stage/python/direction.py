"""Takes commands from director.ts over standard input and output, which a2ascope does not observe."""

import asyncio
import itertools
import json
import sys

_numbers = itertools.count(1)
_inboxes = {}
_errors = {}


def say(**news):
    print("stage", json.dumps(news), flush=True)


async def listen():
    """Delivers each command, until the director is gone."""
    reader = asyncio.StreamReader(limit=2**26)
    await asyncio.get_running_loop().connect_read_pipe(lambda: asyncio.StreamReaderProtocol(reader), sys.stdin)
    async for line in reader:
        command = json.loads(line)
        if inbox := _inboxes.get(command.pop("scene")):
            inbox.put_nowait(command)


async def play(cue, actions=None, calls=None, *, outlives_cancel=False, **details):
    """Has the director run the function named `cue`, and does here all that it asks for. Returns or raises as it does.

    `actions` are done in order. `calls` are answered side by side, each in a task with this coroutine's context.
    """
    scene = next(_numbers)
    inbox = _inboxes[scene] = asyncio.Queue()
    running = {}
    say(cue=cue, scene=scene, details=details)
    try:
        while True:
            try:
                command = await inbox.get()
            except asyncio.CancelledError:
                if outlives_cancel:
                    continue
                raise
            name, args, call = command["name"], command["args"], command.get("call")
            if name == "return":
                return args.get("value")
            if name == "throw":
                # What a call raised goes on as itself, as it would in an agent that did not catch it.
                raise _errors.get(args.get("call")) or type(args["name"], (Exception,), {})(args["message"])
            if name == "abort":
                running[call].cancel()
            elif call is None:
                await actions[name](**args)
            else:
                running[call] = asyncio.create_task(_answer(call, calls[name](**args)))
    finally:
        del _inboxes[scene]
        for task in running.values():
            task.cancel()
        say(ended=scene)


async def _answer(call, work):
    try:
        say(call=call, value=await work)
    except Exception as error:
        _errors[call] = error
        say(call=call, error={"name": type(error).__name__, "message": str(error)})
