"""vLLM over several machines. All of the work is vLLM's own; this only starts the right part of it."""

import logging
from typing import Any

from sakura.errors import SetupError
from sakura.i18n import msg
from sakura.infers.vllm.arguments import command_line, parse
from sakura.models.identity import Model
from sakura.settings import Settings
from sakura.utils.children import Brood

log = logging.getLogger(__name__)


def is_headless(settings: Settings) -> bool:
    rank = settings.engine_args.get("node_rank", settings.engine_args.get("-r", 0))
    return settings.headless or (settings.vllm and str(rank) != "0")


def run_headless(settings: Settings, model: Model) -> None:
    """Do as `vllm serve --headless` does, with the arguments that the head derives from the same flags."""
    from sakura.infers.vllm.backend import prepare

    errors, brood = prepare(settings), Brood()
    try:
        from vllm.entrypoints.cli import serve

        arguments: Any = parse([*command_line(settings, model), "--headless"], serve.make_arg_parser)
        arguments.api_server_count = 0
        log.info("Working for the server on another machine. This one serves no HTTP")
        serve.run_headless(arguments)
    except SystemExit as stop:  # It is how vLLM ends on a signal.
        if stop.code:
            raise
    except SetupError:
        raise
    except Exception as error:
        raise SetupError(msg("vLLM's worker failed. {words}", words=errors.cause(error))) from error
    else:
        raise SetupError(
            msg("vLLM's workers have ended. Start this again, together with the server that it works for.")
        )
    finally:
        brood.kill()
