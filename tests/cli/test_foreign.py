"""foreign.po has the words that the libraries and the system really use."""

import errno
import io
import json
import os
import re
import socket
import sqlite3
import zipfile
from contextlib import closing
from typing import Annotated, Literal

import httpx
import pytest
import regex
import yaml
from pydantic import Field, TypeAdapter, ValidationError

from sakura.i18n import Audience, localize, recognized
from sakura.i18n.validation import reason
from tests.cli.helpers import assert_chinese


def check(english):
    assert_chinese(localize(recognized(english), Audience("zh")))


@pytest.mark.parametrize(
    "name", ["ENOENT", "EACCES", "ENOSPC", "EISDIR", "ENOTDIR", "EEXIST", "EROFS", "EINVAL", "EIO"]
)
def test_the_systems_errors(name):
    number = getattr(errno, name)
    check(os.strerror(number))
    check(OSError(number, os.strerror(number), "小说.txt"))


def test_a_refused_connection():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(httpx.TransportError) as caught:
            httpx.get(f"http://127.0.0.1:{closed.getsockname()[1]}", trust_env=False)
    check(caught.value)


@pytest.mark.parametrize(
    ("kind", "value"),
    [
        (int, "x"),
        (int, 1.5),
        (float, "x"),
        (bool, "x"),
        (str, 1),
        (list, 1),
        (dict, 1),
        (Literal["a"], "x"),
        (Literal["a", "b", "c"], "x"),
        (Annotated[int, Field(gt=0)], 0),
        (Annotated[int, Field(le=0)], 1),
        (Annotated[float, Field(allow_inf_nan=False)], "inf"),
        (Annotated[str, Field(min_length=1)], ""),
        (Annotated[str, Field(max_length=2)], "abc"),
        (Annotated[str, Field(pattern="^a")], "b"),
        (Annotated[list, Field(min_length=1)], []),
        (Annotated[list, Field(max_length=2)], [1, 2, 3]),
    ],
)
def test_pydantic(kind, value):
    with pytest.raises(ValidationError) as caught:
        TypeAdapter(kind).validate_python(value)
    check(reason(caught.value.errors()[0]))


@pytest.mark.parametrize(
    "text", ["", "[1,]", "{a: 1}", "[1 2]", '{"a" 1}', "1 2", '"a', '"\n"', r'"C:\books"x', r'"\d"']
)
def test_json(text):
    with pytest.raises(json.JSONDecodeError) as caught:
        json.loads(text)
    check(caught.value)
    check(caught.value.msg)


@pytest.mark.parametrize(
    "text",
    [
        "a: b: c",
        "a: 1\nb:2\nc: 3",
        "a:\n\tb: 1",
        r'a: "D:\models"',
        r'a: "C:\Users"',
        'a: "b',
        "a: *.b",
        "a: *b",
        "a: [1",
        "a: {b: 1",
    ],
)
def test_yaml(text):
    with pytest.raises(yaml.MarkedYAMLError) as caught:
        yaml.safe_load(text)
    check(re.sub("<.*>", "", localize(recognized(caught.value.problem), Audience("zh"))))


@pytest.mark.parametrize("module", [re, regex])
@pytest.mark.parametrize("pattern", ["(a", "a)", "[a", "*a", "a**", "a{2,1}", "a\\", r"\q"])
def test_regular_expressions(module, pattern):
    with pytest.raises(module.error) as caught:
        module.compile(pattern)
    check(caught.value)


def test_zipfile():
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("a", "whole")
    for data in (b"text", buffer.getvalue().replace(b"whole", b"wrong")):
        with pytest.raises(zipfile.BadZipFile) as caught:
            zipfile.ZipFile(io.BytesIO(data)).read("a")
        check(caught.value)


def test_sqlite(tmp_path):
    (tmp_path / "text").write_bytes(b"text" * 100)
    for path in (tmp_path / "text", tmp_path / "absent" / "file"):
        with pytest.raises(sqlite3.Error) as caught, closing(sqlite3.connect(path)) as db:
            db.execute("CREATE TABLE a (b)")
        check(caught.value)
