"""What holds for every format."""

import pytest

from sakura.errors import FileError
from sakura.formats import MAX_FILE_BYTES, Document, SourceSegment, open_document, registry
from tests.formats.builders import SAMPLES, opened, rendered, texts

STORY = (
    "第一話\n\n　吾輩は猫である。名前はまだ無い。\nどこで生れたかとんと見当がつかぬ。\n「そうですか」と彼女は言った。\n"
)


@pytest.mark.parametrize("name", SAMPLES)
def test_an_untranslated_file_comes_back_byte_for_byte(name):
    document = opened(name, SAMPLES[name])
    assert document.segments
    assert document.render([None] * len(document.segments), bilingual=True) == {name: SAMPLES[name].encode()}


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_line_ends_and_the_case_of_the_extension_make_no_difference(name, newline):
    segments = opened(name, SAMPLES[name]).segments
    other = SAMPLES[name].replace("\n", newline)
    assert opened(name.upper(), other).segments == segments
    translations = ["早\n好"] * len(segments)
    expected = rendered(name, SAMPLES[name], translations, bilingual=True).replace("\n", newline)
    assert rendered(name, other, translations, bilingual=True) == expected


@pytest.mark.parametrize("name", SAMPLES)
def test_traditional_converts_the_translation_alone(name):
    count = len(texts(name, SAMPLES[name]))
    converted = rendered(name, SAMPLES[name], ["头发"] * count, bilingual=True, traditional=True)
    assert converted == rendered(name, SAMPLES[name], ["頭髮"] * count, bilingual=True)


def test_traditional_leaves_control_codes():
    written = rendered("a.txt", "国", ["<国名>国\\SE[国]国@国@"], traditional=True, protect=["@.@"])
    assert written == "<国名>國\\SE[国]國@国@"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp932", "euc-jp"])
def test_encodings_and_paths_make_no_difference(encoding, tmp_path):
    path = tmp_path / "My Tools 翻译" / "第 1 巻.TXT"
    path.parent.mkdir()
    path.write_bytes(STORY.encode(encoding))
    assert open_document(path).render([None] * 4) == {path.name: STORY.encode()}


def test_a_guessed_encoding_is_named(caplog):
    assert texts("a.txt", "第一話①".encode("cp932")) == ["第一話①"]
    assert "as cp932. If that is wrong, set --encoding" in caplog.text


@pytest.mark.parametrize(("encoding", "cause"), [("utf-8", "not utf-8 text.*--encoding"), ("nope", "not an encoding")])
def test_a_wrong_encoding_is_refused(encoding, cause):
    with pytest.raises(FileError, match=cause):
        open_document({"a.txt": STORY.encode("cp932")}, encoding)


@pytest.mark.parametrize(
    ("name", "cause"), [("a.azw3", "Convert it to EPUB"), ("a.xyz", r"Supported: \.ass"), ("a", "no extension")]
)
def test_an_unsupported_file_is_refused(name, cause):
    with pytest.raises(FileError, match=cause):
        opened(name, "朝")


def test_binary_data_is_refused():
    with pytest.raises(FileError, match="binary data"):
        opened("a.txt", b"GIF89a" + bytes(9) + b"some more text")


@pytest.mark.parametrize(("size", "cause"), [(MAX_FILE_BYTES + 1, "more than 512 MB"), (65 << 20, "more than 64 MB")])
def test_a_file_past_the_limit_is_refused(size, cause, tmp_path):
    with (tmp_path / "a.txt").open("wb") as file:
        file.truncate(size)
    with pytest.raises(FileError, match=cause):
        open_document(tmp_path / "a.txt")


def test_a_missing_file_is_refused(tmp_path):
    with pytest.raises(FileError, match="Cannot read"):
        open_document(tmp_path / "a.txt")


def test_a_format_may_span_many_files(monkeypatch):
    class Folder(Document):
        format = "folder"

        @classmethod
        def claims(cls, source):
            return "data/System.json" in source.files

        def __init__(self, source):
            super().__init__(source)
            self.segments = [SourceSegment(data.decode(), name) for name, data in source.files.items()]

        def _render(self, translations, bilingual, traditional):
            return {segment.place: text.encode() for segment, text in zip(self.segments, translations, strict=True)}

    files = {"data/System.json": "朝".encode(), "data/Map.json": "夜".encode()}
    with pytest.raises(FileError, match="1 more as one"):
        open_document(files)
    monkeypatch.setattr(registry, "FORMATS", [*registry.FORMATS, Folder])
    written = open_document(files).render(["门", "车"], traditional=True)
    assert written == {"data/System.json": "門".encode(), "data/Map.json": "車".encode()}


def test_half_a_character_is_refused():
    with pytest.raises(FileError, match="not utf-7 text"):
        open_document({"a.txt": b"+MEI-+2AA-"}, "utf-7")
