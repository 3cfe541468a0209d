"""`sakura doctor`."""

import argparse
import platform
from collections import Counter

from sakura import __version__
from sakura.cli.shared.language import local
from sakura.cli.shared.layout import left
from sakura.cli.shared.terminal import problems_of, say
from sakura.errors import SakuraError
from sakura.i18n import msg, plural, verbatim
from sakura.settings import ENGINE_GROUPS, Settings
from sakura.settings.server import ServerOptions

GROUPS = (*ENGINE_GROUPS, ServerOptions)

_LEVELS = {"ok": msg("ok"), "note": msg("note"), "warning": msg("warning"), "problem": msg("problem")}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """It takes the flags of the server's model, engine and address, so that it checks what the server would run."""


def run(settings: Settings, arguments: argparse.Namespace) -> int:
    """The status is 1 if there is a problem. A warning leaves it 0."""
    from sakura.cli.doctor import checks
    from sakura.cli.doctor.engines import engines
    from sakura.cli.doctor.store import store
    from sakura.cli.doctor.trial import trial
    from sakura.utils.hardware import detect

    hardware = detect()
    sections = {
        msg("Hardware"): checks.machine(hardware),
        msg("Engines"): engines(settings, hardware),
        msg("Models"): checks.models(settings, hardware),
        msg("Stored work"): store(settings),
        msg("Port"): checks.port(settings),
        msg("Proxy"): checks.proxy(settings),
        msg("Translation"): trial(settings),
    }
    say(verbatim(f"sakura {__version__}, Python {platform.python_version()}, {platform.platform(terse=True)}"))
    counts = Counter[str]()

    def show(finding: checks.Finding) -> None:
        counts[finding.level] += 1
        text = local(finding.text).replace("\n", "\n" + " " * 11)
        say(verbatim(f"  {left(_LEVELS[finding.level], 8)} {text}"))

    for title, findings in sections.items():
        say()
        say(title)
        try:
            for finding in findings:
                show(finding)
        except SakuraError as error:
            for problem in problems_of(error):
                show(checks.Finding("problem", problem))
    problems = (
        plural("{count} problem", "{count} problems", counts["problem"]) if counts["problem"] else msg("no problems")
    )
    warnings = (
        plural("{count} warning", "{count} warnings", counts["warning"]) if counts["warning"] else msg("no warnings")
    )
    say()
    say(msg("Found {problems} and {warnings}.", problems=problems, warnings=warnings))
    return int(counts["problem"] > 0)
