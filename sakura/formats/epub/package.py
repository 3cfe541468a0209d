"""The files of a book, as its package document lists them."""

import posixpath
from urllib.parse import unquote

from sakura.errors import FileError
from sakura.formats.archive import Archive
from sakura.formats.epub import xml
from sakura.formats.limits import MAX_TEXT_BYTES, check_size

# These scramble embedded fonts, and leave the text readable.
_FONT_OBFUSCATION = ("http://www.idpf.org/2008/embedding", "http://ns.adobe.com/pdf/enc#RC")
_PAGE_TYPES = ("application/xhtml+xml", "text/html", "text/x-oeb1-document")


class Package:
    def __init__(self, data: bytes, name: str) -> None:
        self.archive = Archive(data, name)
        self._name = name
        self._refuse_drm()
        self.path = self._find_package()
        root = self.parse(self.path)

        items = {item.get("id"): item for item in root.iter("{*}item")}
        members = {key: self._resolve(item.get("href", "")) for key, item in items.items()}
        types = {member: items[key].get("media-type", "").lower() for key, member in members.items() if member}
        spine = [members.get(reference.get("idref")) for reference in root.iter("{*}itemref")]
        if not any(spine):
            raise FileError(f"{name} is damaged: none of its chapters is in it. Get the file again.")
        self.missing_chapters = spine.count(None)
        ordered = [member for member in dict.fromkeys([*spine, *types]) if member and member != self.path]
        self.pages = [member for member in ordered if types[member] in _PAGE_TYPES and self.archive.size(member)]
        self.contents = [member for member in ordered if types[member] == "application/x-dtbncx+xml"]
        self.styles = [member for member in ordered if types[member] == "text/css"]

        size = sum(map(self.archive.size, (*self.pages, *self.contents, *self.styles)))
        check_size(name, size, MAX_TEXT_BYTES, "has text of")
        self.archive.verify()

    def parse(self, member: str) -> xml.Element:
        return xml.parse(self.archive.read(member), f"{member} in {self._name}")

    def _refuse_drm(self) -> None:
        if member := self.archive.find("META-INF/encryption.xml"):
            methods = self.parse(member).iter("{*}EncryptionMethod")
            if any(method.get("Algorithm") not in _FONT_OBFUSCATION for method in methods):
                raise FileError(f"{self._name} is encrypted with DRM, so its text cannot be read. Use a DRM-free copy.")

    def _find_package(self) -> str:
        container = self.archive.find("META-INF/container.xml")
        if not container:
            raise FileError(
                f"{self._name} is not an EPUB: it has no META-INF/container.xml. "
                "If you packed it yourself, pack the folder's contents rather than the folder."
            )
        for rootfile in self.parse(container).iter("{*}rootfile"):
            path = rootfile.get("full-path", "")
            if member := self.archive.find(path) or self.archive.find(posixpath.normpath(unquote(path))):
                return member
        raise FileError(f"{self._name} is damaged: its package document (.opf) is missing. Get the file again.")

    def _resolve(self, href: str) -> str | None:
        paths = (posixpath.join(posixpath.dirname(self.path), spelling) for spelling in (unquote(href), href))
        return next(filter(None, (self.archive.find(posixpath.normpath(path).lstrip("/")) for path in paths)), None)
