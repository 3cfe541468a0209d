import re

_TYPED = re.compile(r"`[^`]*`|sakura [a-z]+|[\w.]+(?:\|\w+)+|--[\w-]+")
_ENGLISH = re.compile(r"(?<![\w./\\-])[A-Za-z][a-z]+,? +[a-z]{2,}(?![\w./\\-])", re.ASCII)
_LOG_LINE = re.compile(r"^\d{4}-\d\d-\d\d \d\d:\d\d:\d\d [A-Z]+ .*\n", re.MULTILINE)


def assert_chinese(output):
    """Apart from the log, and from commands and flags to type, no two English words stand together."""
    shown = _LOG_LINE.sub("", output)
    assert re.search("[\u4e00-\u9fff]", shown), output
    assert not _ENGLISH.findall(_TYPED.sub("|", shown)), output
