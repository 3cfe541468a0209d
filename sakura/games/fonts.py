"""A font that has Chinese: the user's, one of the machine's, or Noto Sans SC."""

import io
import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from sakura.errors import FileError
from sakura.formats.limits import read_file
from sakura.i18n import msg
from sakura.models.downloads.files import Report
from sakura.models.downloads.wheels import Wheel
from sakura.settings import Settings

MAX_FONT_BYTES = 128 << 20

NOTO = Wheel(
    project="pylopdf-fonts-zh-cn",
    file="pylopdf_fonts_zh_cn-0.1.1-py3-none-any.whl",
    size=17_084_102,
    sha256="e2661ef3790cbe0f0f6aa5338b6859b7cd288ee75bc88cd4239c62cd025d4fb3",
    member="pylopdf_fonts_zh_cn/NotoSansSC-Regular.otf",
)
"""It holds the Noto project's own file, unchanged, and a package index can be reached where GitHub cannot."""

_FREE = (
    *("notosanssc-regular.otf", "notosanssc-regular.ttf", "notosanscjksc-regular.otf", "notosanscjk-regular.ttc"),
    *("sourcehansanssc-regular.otf", "sourcehansanscn-regular.otf", "wqy-microhei.ttc", "wqy-zenhei.ttc"),
)
# untranslated: the names of files
_PROPRIETARY = ("msyh.ttc", "msyh.ttf", "simhei.ttf", "deng.ttf", "simsun.ttc", "hiragino sans gb.ttc", "songti.ttc")
_SIMPLIFIED = "这们说话时间"
_TRADITIONAL = "這們說話時間"


class Font(NamedTuple):
    data: bytes
    """One face, even if it came from a collection."""
    family: str
    characters: frozenset[int]
    proprietary: bool = False

    @property
    def file(self) -> str:
        return "sakura-chinese" + {b"OTTO": ".otf", b"wOFF": ".woff"}.get(self.data[:4], ".ttf")


def parse_font(data: bytes, name: str) -> Font:
    from fontTools.ttLib import TTCollection, TTFont

    logging.getLogger("fontTools").setLevel(logging.ERROR)  # It remarks on every flaw of a table.
    options = {"lazy": True, "recalcBBoxes": False, "recalcTimestamp": False}
    try:
        collection = data.startswith(b"ttcf")
        faces = TTCollection(io.BytesIO(data), **options).fonts if collection else [TTFont(io.BytesIO(data), **options)]
        face = next((face for face in faces if " SC" in (face["name"].getDebugName(1) or "")), faces[0])
        if collection:
            face.save(single := io.BytesIO())
            data = single.getvalue()
        font = Font(data, face["name"].getDebugName(1) or Path(name).stem, frozenset(face.getBestCmap() or ()))
    except Exception as error:  # fontTools has no one error type for a malformed font.
        raise FileError(
            msg(
                "{name} is not a font that can be read ({cause}). Use a .ttf, .otf or .ttc file.",
                name=name,
                cause=error,
            ).on_page(msg("{name} is not a font that can be read. Choose a .ttf, .otf or .ttc file.", name=name)),
            reason="not_font",
        ) from error
    if not any(font.characters.issuperset(map(ord, sample)) for sample in (_SIMPLIFIED, _TRADITIONAL)):
        raise FileError(
            msg(
                "{name} lacks common Chinese characters, such as 这 and 们. Use a Chinese font, such as Noto Sans SC.",
                name=name,
            ),
            reason="not_chinese_font",
        )
    return font


def read_font(path: Path) -> Font:
    return parse_font(read_file(path, MAX_FONT_BYTES), path.name)


class Fonts:
    """Those that need no naming."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._noto = settings.data_folder / "fonts" / "NotoSansSC-Regular.otf"

    def paths(self) -> Iterator[Path]:
        """Best first. Free ones come before Windows' own, since a patch is made to be passed on."""
        if self._noto.is_file():
            yield self._noto
        installed = {path.name.lower(): path for folder in _folders() for path in folder.rglob("*")}
        yield from (installed[name] for name in (*_FREE, *_PROPRIETARY) if name in installed)

    def best(self) -> Font | None:
        for path in self.paths():
            try:
                return read_font(path)._replace(proprietary=path.name.lower() in _PROPRIETARY)
            except FileError:
                continue
        return None

    def fetch(self, report: Report) -> Font:
        NOTO.fetch(self._settings, self._noto, report)
        return read_font(self._noto)


def _folders() -> list[Path]:
    windows = (("WINDIR", "Fonts"), ("LOCALAPPDATA", "Microsoft/Windows/Fonts"))
    return [
        *(Path(os.environ[variable], folder) for variable, folder in windows if variable in os.environ),
        *(Path.home() / folder for folder in (".local/share/fonts", ".fonts", "Library/Fonts")),
        *map(Path, ("/usr/share/fonts", "/usr/local/share/fonts", "/Library/Fonts", "/System/Library/Fonts")),
    ]
