"""A ZIP archive, read in memory and within limits. No member's name is ever used as a path."""

import io
import shutil
import unicodedata
import zipfile
import zlib
from collections.abc import Container, Iterator, Mapping
from contextlib import contextmanager
from pathlib import PureWindowsPath

from sakura.errors import FileError
from sakura.formats.limits import MAX_MEMBERS, MAX_TEXT_BYTES, MAX_UNPACKED_BYTES, check_size
from sakura.i18n import Text, msg

_LEADING_JUNK = 64
"""Bytes. Some download scripts put a line break or a byte order mark before the file, which reading apps skip."""
_COMPRESSED_ALREADY = (".jpg", ".jpeg", ".png", ".gif", ".webp", ".mp3", ".mp4", ".m4a", ".woff", ".woff2")


class Archive:
    def __init__(self, data: bytes, name: str, max_unpacked: int = MAX_UNPACKED_BYTES) -> None:
        self.name = name
        if not data:
            raise FileError(msg("{name} is empty. Get the file again.", name=name), reason="empty")
        if not data.startswith(b"PK") and b"PK\x03\x04" not in data[:_LEADING_JUNK]:
            raise FileError(
                msg(
                    "{name} is not a ZIP archive, as a file with this extension has to be. "
                    "Check that the extension is right, or get the file again.",
                    name=name,
                ),
                reason="wrong_format",
            )
        # Counted from the bytes, since merely listing millions of members would take long.
        if data.count(b"PK\x01\x02") > MAX_MEMBERS:
            raise FileError(
                msg(
                    "{name} holds more than {limit} files, which is the limit. Split it.",
                    name=name,
                    limit=f"{MAX_MEMBERS:,}",
                ),
                reason="too_many_files",
            )
        with self._reading():
            try:
                self._zip = zipfile.ZipFile(io.BytesIO(data), metadata_encoding="utf-8")
            except UnicodeDecodeError:
                self._zip = zipfile.ZipFile(io.BytesIO(data), metadata_encoding="cp932")
        check_size(name, sum(info.file_size for info in self._zip.infolist()), max_unpacked, "contents")
        self.members = {info.filename.replace("\\", "/"): info for info in self._zip.infolist()}
        for member, info in self.members.items():
            self._check(member, info)
        self._spellings = {_loosely(member): member for member in self.members}

    def _check(self, member: str, info: zipfile.ZipInfo) -> None:
        if info.flag_bits & 1:
            raise FileError(
                msg("{name} is encrypted with a password. Use a copy without one.", name=self.name), reason="password"
            )
        if not member or PureWindowsPath(member).anchor or ".." in member.split("/"):
            raise FileError(
                msg(
                    "{name} holds a path that leads outside it: {member}. Get a sound copy.",
                    name=self.name,
                    member=repr(member),
                ),
                reason="damaged",
            )
        if info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise FileError(
                msg(
                    "{name} compresses {member} by an unusual method. Pack it again with Deflate.",
                    name=self.name,
                    member=member,
                ),
                reason="damaged",
            )

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except (zipfile.BadZipFile, zlib.error, EOFError, ValueError, OverflowError, NotImplementedError) as error:
            message = msg(
                "{name} is damaged or incomplete ({cause}). Get the file again.", name=self.name, cause=error
            ).on_page(msg("{name} is damaged or incomplete. Get the file again.", name=self.name))
            raise FileError(message, reason="damaged") from error

    def find(self, member: str) -> str | None:
        """The member's name as the archive spells it: books made on Windows or macOS are lax about that."""
        return member if member in self.members else self._spellings.get(_loosely(member))

    def enter(self, folder: str) -> None:
        """From now on, only the members under `folder`, which ends in a slash, and by their names within it."""
        members = self.members.items()
        self.members = {
            name[len(folder) :]: info for name, info in members if name.startswith(folder) and name != folder
        }
        self._spellings = {_loosely(member): member for member in self.members}

    def name_of(self, member: str) -> Text:
        """What a message calls it."""
        return msg("{member} in {name}", member=member, name=self.name)

    def size(self, member: str) -> int:
        return self.members[member].file_size

    def read(self, member: str, limit: int = MAX_TEXT_BYTES) -> bytes:
        check_size(self.name_of(member), self.size(member), limit)
        with self._reading(), self._zip.open(self.members[member]) as file:
            # With a size, no more is inflated than the archive declares.
            return file.read(self.size(member) + 1)

    def verify(self, dispensable: Container[str] = ()) -> list[str]:
        """Find damage now, rather than after hours of translating.

        Returns those of the `dispensable` members that are damaged, and goes on as if they were not there.
        """
        damaged = []
        for member, info in self.members.items():
            try:
                with self._reading(), self._zip.open(info) as file:
                    while file.read(1 << 20):
                        pass
            except FileError:
                if member not in dispensable:
                    raise
                damaged.append(member)
        for member in damaged:
            del self.members[member]
        self._spellings = {_loosely(member): member for member in self.members}
        return damaged

    def rewrite(self, changed: Mapping[str, bytes], first: str) -> bytes:
        """A copy with these members replaced or added, and with `first` at the front, uncompressed."""
        packed = io.BytesIO()
        with zipfile.ZipFile(packed, "w") as copy:
            for member in dict.fromkeys([first, *self.members, *changed]):
                source = self.members.get(member)
                info = zipfile.ZipInfo(member, source.date_time) if source else zipfile.ZipInfo(member)
                info.external_attr = 0o40755 << 16 if info.is_dir() else 0o644 << 16
                if member != first and not member.lower().endswith((*_COMPRESSED_ALREADY, "/")):
                    info.compress_type = zipfile.ZIP_DEFLATED
                if member in changed:
                    copy.writestr(info, changed[member])
                else:
                    with self._zip.open(self.members[member]) as reader, copy.open(info, "w") as writer:
                        shutil.copyfileobj(reader, writer)
        return packed.getvalue()


def _loosely(member: str) -> str:
    return unicodedata.normalize("NFC", member).casefold()
