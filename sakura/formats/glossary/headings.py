"""Tell what a column or a JSON key holds by its name, in any of the tools' languages."""

import re
import unicodedata
from functools import lru_cache

# untranslated: these are the headings that users' files have.

# Of several sources or targets, the column whose heading comes first here counts. Of other roles, the leftmost.
_HEADINGS = {
    "source": """src source sourcetext sourceterm original originaltext ja jp jpn japanese jpname
        原文 原词 原詞 原語 原名 源文 源文本 源语言 源語言 日文 日语 日語 日文原文 日文名 日本語
        원문 оригинал исходныйтекст term word name key from 术语 術語 用語 单词 単語 词条 名前 名称 名稱 名字 角色名
        jajp jap""",
    "target": """dst target targettext targetterm destination translation translated translatedtext zh cn
        zhcn zhhans chs zhtw zhhant cht chinese cnname 译文 譯文 訳文 訳 訳語 翻訳 翻訳文 翻译 翻譯 译名 譯名
        目标语言 目標語言 中文 中译 中譯 中文译文 中文名 汉语 简体中文 繁體中文 中国語
        번역 번역문 перевод traducción value to""",
    "note": """info note notes comment comments description remark remarks memo 备注 備註 備注 備考 注释 註釋 注釈
        描述 说明 說明 説明 信息 メモ コメント 설명 비고 описание примечание descripción""",
    "gender": "gender sex 性别 性別 성별 пол",
    "kind": "kind type category 类型 類型 类别 類別 分类 分類 种类 種類 種別 タイプ カテゴリ",
    "regex": "regex regexp 正则 正則 正则表达式 正規表現",
    "other": "id no count sample casesensitive 序号 序號 编号 番号 次数 出现次数 例句 大小写敏感",
}
_KNOWN = {
    heading: (role, rank if role in ("source", "target") else 0)
    for role, headings in _HEADINGS.items()
    for rank, heading in enumerate(headings.split())
}
_PARTS = {
    "other": re.compile("例句|次数|读音|讀音|假名|sample|count|reading"),
    "gender": re.compile("性别|性別|gender"),
    "note": re.compile("备注|備註|備考|说明|說明|説明|注释|註釋|描述|note|comment|remark"),
    "kind": re.compile("类型|類型|类别|類別|分类|分類|category"),
    "target": re.compile(
        "中文|中国語|[汉漢][化语語]|[简簡繁][体體中]|[译譯][文名法]|翻[译譯訳]|chinese|target|translat"
    ),
    "source": re.compile("日文|日[语語]|日本語|原[文名词詞]|japanese|source|original"),
}
"""What gives a longer heading its role, such as 日文名称 or 备注说明. The first that matches counts."""
SUBJECT = re.compile("角色|人物|[人姓地]名|(?:专有|專有|固有)?名[词詞]|キャラ(?:クター)?名?")
"""What a list is of. Right before the target it heads the sources, and elsewhere it may head a note."""
_DECORATION = re.compile(r"(?<=.)\([^()]*\)|[\W_]")
_LONGEST = 24
_LAST = len(_KNOWN)


def role(heading: str) -> str | None:
    """What a column of exactly this name holds."""
    found, rank = _judge(heading[:60])
    return found if rank < _LAST else None


def columns_of(headings: list[str]) -> dict[str, int]:
    """The index of each role among the headings."""
    ranked = sorted(
        (rank, index, found) for index, heading in enumerate(headings) for found, rank in [_judge(heading[:60])]
    )
    return {found: index for _, index, found in reversed(ranked) if found}


@lru_cache(maxsize=1024)
def _judge(heading: str) -> tuple[str | None, int]:
    plain = _DECORATION.sub("", unicodedata.normalize("NFKC", heading).casefold())
    parts = (found for found, part in _PARTS.items() if len(plain) <= _LONGEST and part.search(plain))
    return _KNOWN.get(plain) or (next(parts, None), _LAST)
