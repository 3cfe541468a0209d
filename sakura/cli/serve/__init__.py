"""`sakura serve`."""

import argparse
import logging
import socket
from contextlib import ExitStack, closing, suppress
from typing import TYPE_CHECKING

from sakura.cli.shared.terminal import tell
from sakura.errors import Problems
from sakura.i18n import msg
from sakura.settings import ENGINE_GROUPS, Settings
from sakura.settings.files import FileOptions
from sakura.settings.server import ServerOptions
from sakura.settings.translation import TranslationOptions

if TYPE_CHECKING:
    from sakura.api.auth import Credentials
    from sakura.infers.plan import Plan

log = logging.getLogger(__name__)

GROUPS = (*ENGINE_GROUPS, ServerOptions, TranslationOptions, FileOptions)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--open",
        action="store_true",
        help=msg("Open the page in a browser. If a server is running already, open its page."),
    )


def run(settings: Settings, arguments: argparse.Namespace) -> int:
    from sakura.api.auth import Credentials
    from sakura.api.waitress.server import listen
    from sakura.cli.serve import desktop
    from sakura.cli.shared import first_run
    from sakura.infers.registry import make_plan
    from sakura.infers.vllm.cluster import is_headless, run_headless

    if is_headless(settings):
        run_headless(settings, make_plan(settings).model)
        return 0
    problems = Problems()
    with ExitStack() as stack:
        with problems:
            listener = desktop.listen_or_find(settings) if arguments.open else listen(*settings.address)
            if isinstance(listener, str):
                log.info(msg("A server is running already, and keeps its own model and settings"))
                desktop.open_page(listener).join(10)
                return 0
            stack.enter_context(listener)
        with problems:
            plan = first_run.plan_at_start(settings)
        with problems:
            credentials = Credentials.choose(settings)
        problems.raise_any()
        assert isinstance(listener, socket.socket)
        _serve(settings, plan, credentials, listener, arguments.open)
    return 0


def _serve(
    settings: Settings, plan: "Plan | None", credentials: "Credentials", listener: socket.socket, show: bool
) -> None:
    from sakura.api.app import create_app
    from sakura.api.waitress.server import HttpServer
    from sakura.cli.serve import desktop
    from sakura.cli.shared import first_run
    from sakura.runtime import new_engine
    from sakura.switcher import Switcher

    engine = new_engine(settings)
    switcher = Switcher(engine, settings)
    app = create_app(engine, settings, credentials, switcher)
    with closing(HttpServer(app, listener, settings)) as server, closing(engine):
        with closing(app.extensions["jobs"]):
            log.info(msg("listening on {url}", url=server.url))
            if credentials.generated:
                tell(credentials.announcement())
            if show:
                desktop.open_page(desktop.page_url(*listener.getsockname()[:2]))
            if plan:
                engine.load(plan)
            else:
                first_run.start(switcher, ask=not show)
            with suppress(KeyboardInterrupt):
                engine.run_until_stopped()
            log.info(msg("Shutting down"))
        engine.drain()
