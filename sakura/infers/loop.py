"""Drive an asynchronous engine from ordinary threads."""

import asyncio
import threading
from collections.abc import AsyncGenerator, Coroutine, Generator
from contextlib import aclosing
from typing import Any, TypeVar

from sakura.errors import EngineDown
from sakura.infers.mailbox import Mailbox
from sakura.infers.messages import STOPPED, STOPPED_MIDWAY
from sakura.types import Chunk

T = TypeVar("T")


class LoopThread:
    """One long-lived event loop, on a thread of its own."""

    def __init__(self, name: str) -> None:
        self._loop = asyncio.new_event_loop()
        self._pumps: set[asyncio.Task[Any]] = set()
        self._thread = threading.Thread(target=self._loop.run_forever, name=name, daemon=True)
        self._thread.start()

    def run(self, work: Coroutine[Any, Any, T]) -> T:
        """Wait for a coroutine's result. What it raises is raised here."""
        return asyncio.run_coroutine_threadsafe(work, self._loop).result()

    def stream(self, chunks: AsyncGenerator[Chunk, None]) -> Generator[Chunk, None, None]:
        """Read an asynchronous stream. Closing this generator cancels it."""
        if self._loop.is_closed():
            raise EngineDown(STOPPED)
        mailbox = Mailbox()
        pump = asyncio.run_coroutine_threadsafe(self._pump(chunks, mailbox), self._loop)
        finished = False
        try:
            for chunk in mailbox.read():
                finished = chunk.finish is not None
                yield chunk
        finally:
            if not finished and not self._loop.is_closed():
                pump.cancel()

    async def _pump(self, chunks: AsyncGenerator[Chunk, None], mailbox: Mailbox) -> None:
        task = asyncio.current_task()
        assert task is not None
        self._pumps.add(task)
        try:
            async with aclosing(chunks):
                async for chunk in chunks:
                    mailbox.put(chunk)
        except asyncio.CancelledError:
            mailbox.put(EngineDown(STOPPED_MIDWAY))
            raise
        except Exception as error:
            mailbox.put(error)
        finally:
            self._pumps.discard(task)

    def end_streams(self) -> None:
        """End every open stream with `EngineDown`."""
        self.run(_cancel(self._pumps))

    def close(self) -> None:
        """Cancel whatever still runs on the loop, and end its thread."""

        async def cancel_all() -> None:
            await _cancel(asyncio.all_tasks() - {asyncio.current_task()})
            await self._loop.shutdown_asyncgens()

        self.run(cancel_all())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()


async def _cancel(tasks: set[asyncio.Task[Any]]) -> None:
    for task in tasks:
        task.cancel()
    if tasks:
        await asyncio.wait(set(tasks), timeout=5)
