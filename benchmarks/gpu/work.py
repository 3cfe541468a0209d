"""The work that every figure measures."""

from pathlib import Path

from tokenizers import Tokenizer

PROMPT_TOKENS, REPLY_TOKENS = 505, 256
SAMPLING = {"temperature": 0.1, "top_p": 0.3, "top_k": 40}

_TEXT = "私は猫が好きです。今日は天気がいいので、公園に行きました。\n"


def prompt(folder: Path) -> str:
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    return tokenizer.decode(tokenizer.encode(_TEXT * 100).ids[:PROMPT_TOKENS])
