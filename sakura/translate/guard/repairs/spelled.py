"""Symbols and abbreviations that a translation may say in words, as 三星 says ★3. Those are not lost."""

import re

_WORDS = {
    sign: re.compile(words)
    for signs, words in (
        ("★☆⭐", "[\\d一二两三四五六七八九十满][颗个]?星(?!期)|星[级标号]"),
        ("↑⇧⬆", "上[升涨面方边调键述文]|[向往朝楼以]上|提[升高]|高涨|增[加强长]"),
        ("⇩⬇", "下[降跌面方边调键述文]|[向往朝以]下|降低|减[少弱]"),
        ("→⇒➡", "右[边侧键转方]|[向往朝]右"),
        ("←⇐⬅", "左[边侧键转方]|[向往朝]左"),
        ("♂", "男|公|雄"),
        ("♀", "女|母|雌"),
        ("♡♥❤", "[爱红]心|心形"),
        ("☎📞", "电话"),
        ("✉📧", "邮[件箱]"),
        ("月火水木金土日祝", "周|星期|礼拜|节日|假日"),
        ("Q", "^问题?[\\d：:]"),
        ("A", "^回?答案?[\\d：:]"),
        ("例", "例|比如"),
        ("注", "注"),
        ("笑", "哈哈|呵呵|笑"),
        ("仮", "暂|临时"),
    )
    for sign in signs
}
_COMPANY = re.compile("[株有財社資医]|[一公特][社財]")


def is_spelled_out(sign: str, line: str) -> bool:
    """`sign` is a symbol, or what stands in the brackets of （月）. A company's （株） goes with its name."""
    return bool(_WORDS[sign].search(line) if sign in _WORDS else _COMPANY.fullmatch(sign))
