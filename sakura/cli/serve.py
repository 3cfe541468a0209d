"""`sakura serve`."""

import argparse
import logging
import sys
import time
from contextlib import ExitStack, closing, suppress

from sakura.errors import Problems
from sakura.settings import ENGINE_GROUPS, Settings
from sakura.settings.server import ServerOptions
from sakura.settings.translation import TranslationOptions

log = logging.getLogger(__name__)

GROUPS = (*ENGINE_GROUPS, ServerOptions, TranslationOptions)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Every flag of this command is a setting."""


def run(settings: Settings, arguments: argparse.Namespace) -> int:
    from sakura.api.app import create_app
    from sakura.api.auth import Credentials
    from sakura.api.server import HttpServer, listen
    from sakura.infers.registry import make_plan
    from sakura.runtime import new_engine

    with ExitStack() as stack:
        problems = Problems()
        with problems:
            plan = make_plan(settings)
        with problems:
            credentials = Credentials.choose(settings)
        with problems:
            socket = stack.enter_context(listen(*settings.address))
        problems.raise_any()

        engine = new_engine(settings)
        server = stack.enter_context(closing(HttpServer(create_app(engine, settings, credentials), socket, settings)))
        stack.enter_context(closing(engine))
        log.info("listening on %s", server.url)
        if credentials.generated:
            print(credentials.announcement(), file=sys.stderr, flush=True)
        engine.load(plan)
        with suppress(KeyboardInterrupt):
            while True:
                time.sleep(3600)  # Windows interrupts a sleep with Ctrl-C, but not a wait on a lock.
        log.info("Shutting down")
    return 0
