"""What a test can tell an agent to do. A step is a list: a method's name, and its arguments."""

import asyncio
import contextvars
import json
import os
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path

import httpx
import kit
from fetching import TLS, fetch_async, fetch_blocking
from opentelemetry import propagate, trace

# As frameworks do: at import, before any provider.
tracer = trace.get_tracer("framework")
pool = ThreadPoolExecutor(1)
left_behind = set()
jobs = None


def sdk():
    import a2ascope

    return a2ascope


def in_background(coroutine):
    task = asyncio.create_task(coroutine)
    left_behind.add(task)
    return task


class Steps:
    def __init__(self, updater=None):
        self.updater = updater
        self.results = []

    async def take(self, steps):
        results = []
        for name, *arguments in steps:
            results.append(await getattr(self, name)(*arguments))
            self.results = results
        return results

    async def working(self):
        await self.state("working")

    async def complete(self):
        await self.state("completed", json.dumps(self.results))

    async def state(self, name, text=None):
        message = text and self.updater.new_agent_message([kit.part(text)])
        final = {"final": name != "working"} if kit.IS_OLD else {}
        await self.updater.update_status(kit.state(name), message, **final)

    async def chunk(self, text):
        await self.updater.add_artifact([kit.part(text)])

    async def fail(self, text):
        raise KeyError(text)

    async def wait(self, path):
        while not os.path.exists(path):
            await asyncio.sleep(0.01)

    async def block(self, path):
        while not os.path.exists(path):
            time.sleep(0.01)

    async def pid(self):
        return os.getpid()

    async def attempt(self, *steps):
        try:
            return await self.take(steps)
        except Exception as error:
            return {"type": type(error).__name__, "code": getattr(error, "code", None), "message": str(error)}

    async def send(self, url, steps, options=None):
        options = dict(options or {})
        wrap = options.pop("wrap", None)
        async with httpx.AsyncClient(verify=TLS, timeout=60) as http:
            client = await kit.connect(http, url, **options)
            task_id = await kit.send(sdk().wrap_client(client, **wrap) if wrap else client, steps)
            while options.get("polling") and not await kit.is_completed(client, task_id):
                await asyncio.sleep(0.1)

    async def fetch(self, library, url, body=None, options=None):
        """After each piece it may `touch` a file, `pause` until there is one, and `stop`."""
        options = options or {}

        def on_piece():
            if "touch" in options:
                Path(options["touch"]).touch()
            while "pause" in options and not os.path.exists(options["pause"]):
                time.sleep(0.01)
            return options.get("stop")

        timeout = options.get("timeout", 60)
        if library in ("httpx", "httpx2", "aiohttp"):
            return await fetch_async(library, url, body, lambda: asyncio.to_thread(on_piece), timeout)
        if options.get("blocking"):
            return fetch_blocking(library, url, body, on_piece, timeout)
        return await asyncio.to_thread(fetch_blocking, library, url, body, on_piece, timeout)

    async def get(self, url, headers):
        async with httpx.AsyncClient(verify=TLS) as http:
            return (await http.get(url, headers=headers)).status_code

    async def elsewhere(self, where, *steps):
        def run():
            return asyncio.run(self.take(steps))

        if where == "thread":
            done = Future()
            threading.Thread(target=lambda: done.set_result(run())).start()
            return await asyncio.wrap_future(done)
        if where == "submit":
            return await asyncio.wrap_future(pool.submit(run))
        return await asyncio.get_running_loop().run_in_executor(None, run)

    async def outside(self, *steps):
        """On the shared pool, for nobody."""
        return await asyncio.wrap_future(contextvars.Context().run(pool.submit, asyncio.run, self.take(steps)))

    async def later(self, *steps):
        in_background(self.take(steps))

    async def together(self, *lists):
        return await asyncio.gather(*map(self.take, lists))

    async def queued(self, *steps):
        """On one worker, which the first request starts."""
        global jobs

        async def work():
            while True:
                job, done = await jobs.get()
                done.set_result(await job)

        if not jobs:
            jobs = asyncio.Queue()
            in_background(work())
        done = asyncio.get_running_loop().create_future()
        jobs.put_nowait((self.take(steps), done))
        return await done

    async def span(self, name, attributes, late_attributes, *steps):
        with tracer.start_as_current_span(name, attributes=attributes) as span:
            results = await self.take(steps)
            if span.is_recording():
                span.set_attributes(late_attributes)
            return results

    async def private_span(self, name, attributes, *steps):
        from a2ascope.hooks.tracer import start_span

        with start_span(name, attributes):
            return await self.take(steps)

    async def unleft_span(self, attributes):
        from a2ascope.hooks.tracer import start_span

        span = start_span("callback", attributes)
        span.enter()
        contextvars.Context().run(span.leave)
        span.end()

    async def host_view(self):
        carrier = {}
        propagate.inject(carrier)
        return {"provider": type(trace.get_tracer_provider()).__name__, "carrier": carrier}

    async def hand_off(self, callee, message, *steps):
        async with sdk().trace_call(callee, message) as call:
            return call.reply(await self.take(steps))

    async def conversation(self, name, *steps):
        with sdk().with_conversation(name):
            return await self.take(steps)
