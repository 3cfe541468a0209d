"""Tell from its letters whether the kana in brackets after a word can be its reading, with no dictionary."""

import re

_HIRAGANA = re.compile("[ぁ-ゟー・ 　﹅]+")
_KANA_A_KANJI = 5
_MORA = "[ぁ-ゔ][ゃゅょ]?"
_ON_READING = "(?:[あ-ぢつ-もやゆよ-わ][ゃゅょ]?[いうきくちつっん]?[ 　]?)"
"""A kanji's reading that came from Chinese has one syllable, or two of which the second is one of a few."""

_REMARK = re.compile(
    "たぶん|おそらく|きっと|もちろん|ただし|つまり|いわゆる|ちなみに|ほとんど|やっぱり|どうし(?:よう|て)|なんで|を"
    "|(?:かも|らしい|です|ます|ません|だけど|ない|など|とか|のみ|だけ|った|っぽい|みたい|ている|てる|つもり|はず|よね|だよ"
    "|だろう|でしょう?|ください)$"
)
_MIMETIC = re.compile(
    rf"^(?:{_MORA}[っん]{_MORA}り|(?:にこ|にや|ぼそ|ちら|ぐす|どや|てへ|えへ|しょぼ|がく|ほろ|ごく|きり)[りーん]+)$"
    "|^[ぱぴぷぺぽ]|^(?:てへ|えへ|うふ|あは|ふふ)|[ぁぃぅぇぉー]|っと?$"
)
"""Words for a sound or a manner, such as にっこり, and spellings that only speech has."""
_DOUBLED = re.compile(r"(.{2,3})\1")
_STAGE_DIRECTION = re.compile(
    "わら|わらい|なき|なみだ|あせ|うそ|かり|てれ|にこ|にや|どや|ぼそ|ちら|ためいき|ぼうよみ|しろめ|とおいめ|こなみかん|じしょう"
    "|ねむい|つらい|いやだ|(?:ごめん|ありがと|まじ).*|.+(?:ごえ|がお|わらい|しい|れた|いた)"
)
"""What is typed after a sentence to show how it is said. Inside a sentence the same kana may well be a reading."""

_HEADS_A_NAME = {
    "魔法": "まほう",
    "魔術": "まじゅつ",
    "呪文": "じゅもん",
    "特技": "とくぎ",
    "技能": "ぎのう",
    "殺技": "さつわざ",
    "奥義": "おうぎ",
    "能力": "のうりょく",
    "称号": "しょうごう",
    "職業": "しょくぎょう",
    "属性": "ぞくせい",
    "状態": "じょうたい",
    "装備": "そうび",
    "道具": "どうぐ",
    "小説": "しょうせつ",
    "映画": "えいが",
    "作品": "さくひん",
    "新曲": "しんきょく",
    "題名": "だいめい",
    "通称": "つうしょう",
    "喫茶": "きっさ",
    "茶店": "さてん",
    "酒屋": "かや",
    "旅館": "りょかん",
}
"""The ends of words that say what kind of thing a name after them is, with how their own reading ends."""


def is_hiragana(kana: str) -> bool:
    return _HIRAGANA.fullmatch(kana) is not None


def fits(kanji: str, kana: str) -> bool:
    """Whether it is hiragana, of a length that the kanji can have."""
    return is_hiragana(kana) and len(kana) <= _KANA_A_KANJI * len(kanji)


def sounds_like_compound(kanji: str, kana: str) -> bool:
    """Whether it has one reading of the Chinese kind for each of several kanji, as 邂逅（かいこう） has."""
    return 1 < len(kanji) < len(kana) and re.fullmatch(f"{_ON_READING}{{{len(kanji)}}}", kana) is not None


def is_aside(kanji: str, kana: str, *, ends_sentence: bool) -> bool:
    """Whether it reads as a remark, as in 犯人（たぶん） or 了解（にっこり）."""
    if _REMARK.search(kana) or _MIMETIC.search(kana):
        return True
    doubled = _DOUBLED.fullmatch(kana) and "々" not in kanji
    return ends_sentence and bool(doubled or _STAGE_DIRECTION.fullmatch(kana))


def is_name(kanji: str, kana: str) -> bool:
    """Whether the word announces a name, as in 特技【かばう】."""
    return not kana.endswith(_HEADS_A_NAME.get(kanji[-2:], ""))
