"""`sakura doctor`."""

import argparse
import platform
from collections import Counter

from sakura import __version__
from sakura.errors import SakuraError, SetupError
from sakura.settings import ENGINE_GROUPS, Settings
from sakura.settings.server import ServerOptions

GROUPS = (*ENGINE_GROUPS, ServerOptions)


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
        "Hardware": checks.machine(hardware),
        "Engines": engines(settings, hardware),
        "Models": checks.models(settings, hardware),
        "Stored work": store(settings),
        "Port": checks.port(settings),
        "Proxy": checks.proxy(settings),
        "Translation": trial(settings),
    }
    print(f"sakura {__version__}, Python {platform.python_version()}, {platform.platform(terse=True)}")
    counts = Counter[str]()

    def show(finding: checks.Finding) -> None:
        counts[finding.level] += 1
        print(f"  {finding.level:<8} {finding.text}".replace("\n", "\n" + " " * 11), flush=True)

    for title, findings in sections.items():
        print(f"\n{title}", flush=True)
        try:
            for finding in findings:
                show(finding)
        except SakuraError as error:
            for problem in error.args if isinstance(error, SetupError) else [str(error)]:
                show(checks.Finding("problem", problem))
    summary = [f"{counts[level] or 'no'} {level}{'s' * (counts[level] != 1)}" for level in ("problem", "warning")]
    print(f"\nFound {' and '.join(summary)}.")
    return int(counts["problem"] > 0)
