"""Sudachi's small dictionary. It would double the size of the binary, so it is fetched when it is first wanted."""

from pathlib import Path

from sakura.models.downloads.files import Report
from sakura.models.downloads.wheels import Wheel
from sakura.names.analyser import Analyser
from sakura.settings import Settings

_VERSION = "20261015"

WHEEL = Wheel(
    project="sudachidict-small",
    file=f"sudachidict_small-{_VERSION}-py3-none-any.whl",
    size=42_482_871,
    sha256="37e4b4c15e483d84dcdfe8fb05545c9dd8fcab806fd2146eaa8c2e804b31d403",
    member="sudachidict_small/resources/system.dic",
)


class Dictionary:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self.path: Path = settings.data_folder / "dictionary" / f"sudachi-small-{_VERSION}.dic"

    @property
    def installed(self) -> bool:
        return self.path.is_file()

    def install(self, report: Report) -> None:
        WHEEL.fetch(self._settings, self.path, report)

    def analyser(self) -> Analyser | None:
        return Analyser(self.path) if self.installed else None
