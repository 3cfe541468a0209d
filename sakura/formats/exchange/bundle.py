"""The .sakura file: a whole project, for a teammate or another PC.

It is a ZIP archive, and a stored format. A released version is read for ever: to change these models so that an older
release would misread them, raise `VERSION`, convert the older form on reading, and add a sample to
tests/exchange/frozen/. docs/exchange.md describes the members.
"""

import io
import zipfile
from collections.abc import Iterable, Mapping
from pathlib import PureWindowsPath
from typing import Annotated, Literal, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, FiniteFloat, StringConstraints, ValidationError

from sakura.errors import FileError
from sakura.formats.archive import Archive
from sakura.formats.exchange.rows import Review
from sakura.formats.limits import MAX_FILE_BYTES, check_size
from sakura.i18n import Text, join, msg
from sakura.i18n.validation import reason

VERSION = 1

_KIND = "sakura-project"
_MANIFEST = "project.json"

_T = TypeVar("_T")
_List = Annotated[list[_T], Field(fail_fast=True)]
_Name = Annotated[str, StringConstraints(min_length=1, max_length=1000)]


def to_milliseconds(time: float) -> float:
    """Finer digits do not come out of every version of SQLite alike."""
    return round(time, 3)


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True)


class BundledTerm(_Model):
    source: _Name
    target: str = ""
    note: str = ""
    gender: str = ""
    kind: str = ""
    columns: dict[str, str] = {}


class BundledRevision(_Model):
    text: str | None
    """None where an edit was taken back."""
    origin: Literal["model", "memory", "person", "replacement", "import", "edition", "undo"]
    author: str = ""
    time: Annotated[FiniteFloat, AfterValidator(to_milliseconds)]
    """Seconds since 1970. With the text, it is what tells that two stores have the same revision."""
    source: str | None = None


class BundledLine(_Model):
    source: str
    place: str = ""
    state: Literal["due", "done", "failed", "kept"] = "due"
    translation: str | None = None
    reply: str | None = None
    warnings: _List[tuple[str, str]] = []
    model: str | None = None
    basis: str | None = None
    edit: str | None = None
    review: Review = None
    old_source: str | None = None
    clash: str | None = None
    history: _List[BundledRevision] = []
    """Oldest first."""


class BundledStray(_Model):
    preceding: str
    source: str
    following: str
    edit: str
    origin: Literal["person", "replacement", "import"] = "person"
    author: str = ""
    review: Review = None
    old_source: str | None = None
    clash: str | None = None
    history: _List[BundledRevision] = []


class BundledWork(_Model):
    """What has been done on one job."""

    lines: _List[BundledLine]
    strays: _List[BundledStray] = []


class BundledRecipe(_Model):
    """What a job was given by the command or the upload that made it. Rules are patterns, by their verbs."""

    encoding: str | None = None
    translate_title: bool = True
    guard: bool = True
    terms: _List[tuple[str, str, str]] = []
    protect: _List[str] = []
    before: _List[tuple[str, str]] = []
    after: _List[tuple[str, str]] = []
    replacements: _List[tuple[str, str]] = []
    off: _List[str] = []
    reading: _List[tuple[str, str]] = []


class BundledJob(_Model):
    name: _Name
    key: _Name | None = None
    """Its path within a game."""
    recipe: BundledRecipe = BundledRecipe()
    glossary: _Name | None = None
    """One of `Manifest.job_glossaries`."""
    files: dict[_Name, str] = Field(min_length=1)
    """The member that holds each of its files."""
    work: str
    """The member that holds its `BundledWork`."""


class BundledMemory(_Model):
    replies: _List[tuple[str, str, str, str]] = []
    """Source, model, basis and reply."""
    imported: _List[tuple[str, str]] = []
    speakers: dict[str, str] = {}
    """Their names as the model has spelt them. People's spellings are the edits of the name tags."""


class Manifest(_Model):
    kind: str = _KIND
    version: int = VERSION
    name: _Name
    rules: str = ""
    glossary: _List[BundledTerm] = []
    job_glossaries: dict[_Name, _List[BundledTerm]] = {}
    rejected_names: _List[str] = []
    jobs: _List[BundledJob] = []
    game_files: dict[_Name, str] = {}
    memory: str


_M = TypeVar("_M", bound=_Model)


class BundleWriter:
    def __init__(self) -> None:
        self._packed = io.BytesIO()
        self._zip = zipfile.ZipFile(self._packed, "w", zipfile.ZIP_DEFLATED)

    def add_files(self, files: Mapping[str, bytes]) -> dict[str, str]:
        return {name: self._add("files/{}", data) for name, data in files.items()}

    def add_record(self, record: _Model) -> str:
        return self._add("records/{}.json", record.model_dump_json(exclude_defaults=True).encode())

    def finish(self, manifest: Manifest) -> bytes:
        """One that could not be imported is refused now, while its maker can still do something about it."""
        self._zip.writestr(_MANIFEST, manifest.model_dump_json(indent=1))
        self._zip.close()
        data, name = self._packed.getvalue(), msg("The bundle of {name}", name=manifest.name)
        check_size(name, len(data), MAX_FILE_BYTES)
        Archive(data, name)
        return data

    def _add(self, pattern: str, data: bytes) -> str:
        member = pattern.format(len(self._zip.filelist) + 1)
        self._zip.writestr(member, data)
        return member


class Bundle:
    """Only the manifest is read at once, so that a large project need not fit in memory."""

    def __init__(self, data: bytes, name: str) -> None:
        self.name = name
        self._archive = Archive(data, name)
        self._archive.verify()
        self._check_version()
        self.manifest = self.record(Manifest, _MANIFEST)

    def files(self, members: Mapping[str, str]) -> dict[str, bytes]:
        self.check_paths(members)
        return {name: self._read(member) for name, member in members.items()}

    def check_paths(self, names: Iterable[str]) -> None:
        for name in names:
            if PureWindowsPath(name).anchor or ".." in PureWindowsPath(name).parts:
                raise self.damaged(msg("the path {path} leads outside its folder", path=repr(name)))

    def record(self, model: type[_M], member: str) -> _M:
        try:
            return model.model_validate_json(self._read(member))
        except ValidationError as error:
            fault = error.errors()[0]
            where = f"{member}, {'.'.join(map(str, fault['loc']))}"
            raise self.damaged(join(": ", [where, reason(fault)])) from None

    def damaged(self, cause: Text) -> FileError:
        message = msg("{name} is damaged ({cause}). Have it exported again.", name=self.name, cause=cause)
        return FileError(message, reason="damaged")

    def _read(self, member: str) -> bytes:
        if member not in self._archive.members:
            raise self.damaged(msg("it lacks {member}", member=member))
        return self._archive.read(member, MAX_FILE_BYTES)

    def _check_version(self) -> None:
        header = self.record(_Header, _MANIFEST) if _MANIFEST in self._archive.members else _Header()
        if header.kind != _KIND:
            message = msg(
                "{name} is a ZIP archive, but not a project that Sakura exported. Check its extension.", name=self.name
            )
            raise FileError(message, reason="wrong_format")
        if header.version > VERSION:
            raise FileError(
                msg(
                    "{name} is a bundle of version {version}, and this release reads up to {latest}. "
                    "Upgrade sakura-server to import it.",
                    name=self.name,
                    version=header.version,
                    latest=VERSION,
                ),
                reason="newer_bundle",
            )


class _Header(_Model):
    """What the manifest of every version has."""

    kind: str = ""
    version: int = 0
