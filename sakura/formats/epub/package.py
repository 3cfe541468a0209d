"""The files of a book, as its package document lists them."""

import posixpath
import re
from html import escape
from urllib.parse import unquote

from sakura.errors import FileError
from sakura.formats.archive import Archive
from sakura.formats.epub import xml
from sakura.formats.epub.identity import ADOBE, IDPF
from sakura.formats.limits import MAX_TEXT_BYTES, check_size
from sakura.i18n import msg

_CONTAINER = "META-INF/container.xml"
_NEW_CONTAINER = (  # untranslated: XML
    """<?xml version="1.0" encoding="utf-8"?>
<container version="1.0" xmlns="urn:oasis:names:tc:opendocument:xmlns:container"><rootfiles>
<rootfile full-path="{}" media-type="application/oebps-package+xml"/></rootfiles></container>
"""
)
_PAGE, _CONTENTS, _STYLE = "application/xhtml+xml", "application/x-dtbncx+xml", "text/css"
_TYPES = {".xhtml": _PAGE, ".html": _PAGE, ".htm": _PAGE, ".ncx": _CONTENTS, ".css": _STYLE}
_PAGE_TYPES = (_PAGE, "text/html", "text/x-oeb1-document")
_PAGE_TAG = re.compile(rb"<(?:html|body)[\s>]", re.IGNORECASE)


class Package:
    def __init__(self, data: bytes, name: str) -> None:
        self.archive = Archive(data, name)
        self._name = name
        self.repaired: dict[str, None] = {}
        """The members that were parsed so far and had to be repaired."""
        self.added = {"mimetype": b"application/epub+zip"}
        """What a sound copy has, whether or not this one does."""
        self._types: dict[str, str] = {}
        self.path = self._find_package()
        root = self.parse(self.path)

        items = {item.get("id"): item for item in root.iter("{*}item")}
        members = {key: self._resolve(item.get("href", "")) for key, item in items.items()}
        spine = [members.get(reference.get("idref")) for reference in root.iter("{*}itemref")]
        if not any(spine):
            message = msg("{name} is damaged: none of its chapters is in it. Get the file again.", name=name)
            raise FileError(message, reason="damaged")
        self.missing_chapters = spine.count(None)
        chapters = dict.fromkeys(filter(None, spine))
        self._types = {
            member: self._type(member, items[key].get("media-type", ""), member in chapters)
            for key, member in members.items()
            if member
        }
        ordered = [member for member in chapters | self._types if member != self.path and self.archive.size(member)]
        self.pages, self.contents, self.styles = (
            [member for member in ordered if self._types[member] == kind] for kind in (_PAGE, _CONTENTS, _STYLE)
        )

        size = sum(map(self.archive.size, (*self.pages, *self.contents, *self.styles)))
        check_size(name, size, MAX_TEXT_BYTES, "text")
        texts = {self.path, *self.pages, *self.contents, *self.styles}
        self.left_out = self.archive.verify(dispensable=self._types.keys() - texts)
        """The pictures and fonts that are damaged. Reading apps show the book without them."""
        self.scrambled_fonts = self._scrambled_fonts()

    def parse(self, member: str) -> xml.Element:
        page = self._types.get(member) == _PAGE and member != self.path
        root, repaired = xml.parse(self.archive.read(member), self.archive.name_of(member), page)
        if repaired:
            self.repaired[member] = None
        return root

    def correct_types(self, root: xml.Element) -> None:
        """Give the pages their proper media type, in the package document."""
        for item in root.iter("{*}item"):
            is_page = self._types.get(self._resolve(item.get("href", "")) or "") == _PAGE
            if is_page and item.get("media-type") not in _PAGE_TYPES:
                item.set("media-type", _PAGE)

    def _type(self, member: str, declared: str, is_chapter: bool) -> str:
        """Reading apps go by a file's name and content, whatever media type it is given."""
        declared = declared.partition(";")[0].strip().lower()
        if declared in (*_PAGE_TYPES, _CONTENTS, _STYLE):
            return _PAGE if declared in _PAGE_TYPES else declared
        if by_name := _TYPES.get(posixpath.splitext(member)[1].lower()):
            return by_name
        is_page = is_chapter and not declared.startswith("image/") and _PAGE_TAG.search(self.archive.read(member))
        return _PAGE if is_page else declared

    def _scrambled_fonts(self) -> dict[str, str]:
        """Each with its algorithm. A book whose pages are encrypted is refused."""
        fonts: dict[str, str] = {}
        listing = self.archive.find("META-INF/encryption.xml")
        for method in self.parse(listing).iter("{*}EncryptionMethod") if listing else ():
            reference = method.find("../{*}CipherData/{*}CipherReference[@URI]")
            member = None if reference is None else self._find(reference.get("URI", ""))
            if (algorithm := method.get("Algorithm")) in (IDPF, ADOBE):
                fonts |= {member: algorithm} if member else {}
            elif reference is None or self._types.get(member or "") == _PAGE:
                message = msg(
                    "{name} is encrypted with DRM, so its text cannot be read. Use a DRM-free copy.", name=self._name
                )
                raise FileError(message, reason="drm")
        return fonts

    def _find_package(self) -> str:
        # A book that was packed by hand often lies in a folder, or lacks its container.
        containers = [
            member for member in self.archive.members if f"/{member}".lower().endswith(f"/{_CONTAINER}".lower())
        ]
        if containers:
            self.archive.enter(min(containers, key=len)[: -len(_CONTAINER)])
        container = self.archive.find(_CONTAINER)
        for rootfile in self.parse(container).iter("{*}rootfile") if container else ():
            if member := self._find(rootfile.get("full-path", "")):
                return member
        for member in self.archive.members:
            if member.lower().endswith(".opf") and not member.startswith("__MACOSX/"):
                self.added[container or _CONTAINER] = _NEW_CONTAINER.format(escape(member)).encode()
                self.repaired[_CONTAINER] = None
                return member
        if container:
            message = msg(
                "{name} is damaged: its package document (.opf) is missing. Get the file again.", name=self._name
            )
            raise FileError(message, reason="damaged")
        message = msg(
            "{name} is not an EPUB: it has no {member}. Check that its extension is right.",
            name=self._name,
            member=_CONTAINER,
        )
        raise FileError(message, reason="not_epub")

    def _resolve(self, href: str) -> str | None:
        return self._find(href, posixpath.dirname(self.path))

    def _find(self, address: str, folder: str = "") -> str | None:
        address = address.replace("\\", "/")
        paths = (
            posixpath.join(folder, path) for path in (unquote(address), address, unquote(address.partition("#")[0]))
        )
        return next(filter(None, (self.archive.find(posixpath.normpath(path).lstrip("/")) for path in paths)), None)
