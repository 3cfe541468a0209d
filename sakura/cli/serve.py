"""`sakura serve`."""

import argparse
import logging
import os
import sys
from contextlib import ExitStack, closing, suppress

from sakura.errors import EngineDown, Problems
from sakura.settings import ENGINE_GROUPS, Settings
from sakura.settings.files import FileOptions
from sakura.settings.server import ServerOptions
from sakura.settings.translation import TranslationOptions

log = logging.getLogger(__name__)

GROUPS = (*ENGINE_GROUPS, ServerOptions, TranslationOptions, FileOptions)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Every flag of this command is a setting."""


def run(settings: Settings, arguments: argparse.Namespace) -> int:
    from sakura.api.app import create_app
    from sakura.api.auth import Credentials
    from sakura.api.library_switcher import Switcher
    from sakura.api.server import HttpServer, listen
    from sakura.cli import first_run
    from sakura.runtime import new_engine

    with ExitStack() as stack:
        problems = Problems()
        with problems:
            plan = first_run.plan_at_start(settings)
        with problems:
            credentials = Credentials.choose(settings)
        with problems:
            socket = stack.enter_context(listen(*settings.address))
        problems.raise_any()

        engine = new_engine(settings)
        switcher = Switcher(engine, settings)
        app = create_app(engine, settings, credentials, switcher)
        server = stack.enter_context(closing(HttpServer(app, socket, settings)))
        stack.enter_context(closing(engine))
        jobs = stack.enter_context(closing(app.extensions["jobs"]))
        log.info("listening on %s", server.url)
        if credentials.generated:
            print(credentials.announcement(), file=sys.stderr, flush=True)
        if plan:
            engine.load(plan)
        else:
            first_run.start(switcher)
        try:
            with suppress(KeyboardInterrupt):
                engine.run_until_stopped()
        except EngineDown as error:
            log.critical("%s", error)
            stack.close()
            os._exit(1)  # The engine's stuck thread could block an ordinary exit.
        log.info("Shutting down")
        jobs.close()
        engine.drain()
    return 0
