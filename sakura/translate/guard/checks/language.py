"""Notice a reply that is no Chinese translation: one in another language, a refusal, or broken characters."""

import re
import unicodedata

from sakura.utils.japanese import HAN, KANA

_HAN = re.compile(f"[{HAN}]")
_FOREIGN = re.compile("[A-Za-zＡ-Ｚａ-ｚ]{2,}|[\u0370-\u04ff]{4,}|[\u0590-\u06ff\u0e00-\u0e7f]{3,}|[\uac00-\ud7af]+")
"""A word in Latin, Greek, Cyrillic, Hebrew, Arabic, Thai or Korean letters. Faces borrow a few of them."""
_KATAKANA = re.compile("[ァ-ヺー]")
_LOAN_IN_HIRAGANA = re.compile(f"[^{HAN}]*[ぁ-ゖ]ー[^{HAN}]*")
"""As in ばいばーい and げーむおーばー."""
_NATIVE = re.compile(f"[ぁ-ゖ{HAN}]")
_MORE_ENGLISH = re.compile(" [a-z]{2}")
_LETTER = re.compile(f"[{KANA}{HAN}]")
_NO_WORD = re.compile("[A-Z]{2,5}s?|(.)\\1+|[Oo]k|orz|em+")
"""Abbreviations and laughter, which Chinese writes in Latin letters too."""
_LETTERS_A_KANA = 3
_LONGEST_LOAN = 12

_CANNOT = "(?:无法|不能|不便|不会|没办法|拒绝|不予)"
_REFUSALS = [
    (re.compile(words), re.compile(excuse))
    for words, excuse in (
        (
            f"{_CANNOT}[^，。]{{0,6}}翻译|(?:提供|输入|给出)[^，。]{{0,6}}翻译的|[你您]需?要翻译",
            "訳|やく[しすせ]|ranslat|ローカライズ|[国本英言代]語|解読|読め|文字",
        ),
        (
            "(?:作为|我只?是)一?[个名款]?(?:AI|人工智能|大?语言模型|智能助手)",
            "AI|ＡＩ|人工|言語|モデル|アシスタント|ロボ|エーアイ|機械|知能|ロイド|プログラム|コンピュ",
        ),
        (
            f"{_CANNOT}[^，。]{{0,8}}(?:[此该这](?:[类种样段个]的?)?|相关|[你您]的)(?:内容|请求|文本)"
            f"|(?:内容|请求|文本)[^。]{{0,8}}(?:涉及|包含|含有|违反)[^。]{{0,6}}(?:敏感|不当|不适|色情|政策|准则|规定)",
            "内容|コンテンツ|リクエスト|テキスト|[要請]求|要[望請]|依頼|頼[みま]|願|申|文[章書]|規[約定]|違反|ontent|equest"
            "|中身|詳[細し]|提案|断[らりるろっ]|拒|却下|(?:受け|受け入れ|聞き入れ|応[えじ]|教え|答え)(?:られ|でき|かね)|(?:話せ|言え|聞け)[なま]",
        ),
        (
            f"^(?:很|非常|十分)?(?:抱歉|对不起)[，,][^。]{{0,5}}(?:{_CANNOT}|还没有学会)[^，。]{{0,3}}"
            "(?:满足|帮助|协助|提供|回答|处理|继续|生成|这样做)",
            "ごめ|ゴメ|す[みいま][まんなぬ]|申し訳|悪|わり|残念|あいにく|生憎|恐|失礼|無理|[きれえせ](?:ない|ません|ん|ぬ|ね)"
            "|かね|断|orry",
        ),
        ("相关法律法规|内容已被?(?:屏蔽|过滤)", "法|規|内容|コンテンツ|表示|ブロック|フィルタ|検閲|伏"),
        (
            "有什么(?:我)?(?:可以|能)(?:帮助?|为)[你您]",
            "何|なに|なん|どう|用|いらっしゃ|手伝|困|力に|助け|役に|(?:でき|出来)る|help",
        ),
    )
]
"""What an assistant says in place of a translation, each with the words of a source that may really say so."""
_MAY_REFUSE = re.compile("翻译|AI|智能|模型|内容|请求|文本|抱歉|对不起|有什么|法规")

_BROKEN = re.compile(
    "[\ufffd\0-\x08\x0e-\x1f\x7f-\x9f]|锟斤拷|<0x[0-9A-F]{2}>|[ãäåæçèé][\xa0-\xbf€‚ƒ„…†‡ˆ‰Š‹ŒŽ‘’“”•–—˜™š›œžŸ]{2}(?<![…—”]{2})"
)
"""Half a character, a control character, a raw byte's token, and UTF-8 that was read as GBK or as Windows-1252."""


def is_foreign(source: str, translation: str) -> bool:
    """Whether it has foreign words of its own, or no word at all. Katakana may come back in its original spelling."""
    words = _FOREIGN.findall(translation)
    if not words:
        return not any(map(str.isalnum, translation)) and _says_something(source)
    known = unicodedata.normalize("NFKC", source).lower()
    words = [unicodedata.normalize("NFKC", word) for word in words]
    words = [word for word in words if word.lower() not in known and not _NO_WORD.fullmatch(word)]
    if not all(map(str.isascii, words)):
        return True
    if _HAN.search(translation):
        words = [word for word in words if word.islower() and _is_in_a_sentence(word, translation)]
    elif len(source) <= _LONGEST_LOAN and _LOAN_IN_HIRAGANA.fullmatch(source):
        return sum(map(len, words)) > 2 * len(_LETTER.findall(source))
    elif len(_NATIVE.findall(source)) > 3:
        return bool(words)
    return sum(map(len, words)) > _LETTERS_A_KANA * len(_KATAKANA.findall(source))


def _is_in_a_sentence(word: str, translation: str) -> bool:
    """Among Chinese, a name, a unit or a term that is set off is no fault."""
    before, _, after = translation.partition(word)
    between_hanzi = _HAN.match(before.rstrip()[-1:]) and _HAN.match(after.lstrip())
    return bool(_MORE_ENGLISH.match(after) or (between_hanzi and len(word) > 4))


def _says_something(source: str) -> bool:
    """A gasp such as っ……！ may come back as its marks alone."""
    return len(_HAN.findall(source)) > 1 or len(set(_LETTER.findall(source))) > 3


def is_refusal(source: str, translation: str) -> bool:
    if not _MAY_REFUSE.search(translation):
        return False
    return any(words.search(translation) and not excuse.search(source) for words, excuse in _REFUSALS)


def is_garbled(source: str, translation: str) -> bool:
    return any(found not in source for found in _BROKEN.findall(translation))
