"""Find the names and terms that recur in Japanese text, by their spelling and their company."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from sakura.translate import Glossary
from sakura.types import Term

_KANJI = "\u3400-\u9fff\uf900-\ufaff々〆ヶ"
_KATAKANA_WORD = "[ァ-ヴｦ-ｯｱ-ﾝ][ァ-ヴーｦ-ﾟ]+"
_KATAKANA = re.compile(f"{_KATAKANA_WORD}(?:[・＝=]{_KATAKANA_WORD})*")
_HONORIFIC = "さん|ちゃん|くん|さま|せんぱい|先輩|先生|殿下|陛下|閣下|博士|隊長|団長|部長|会長|[君様殿氏嬢卿姫]"
_AFTER_HONORIFIC = f"(?![{_KANJI}])|(?=達)"
_ADDRESSED = re.compile(
    f"(?<![{_KANJI}おご])([{_KANJI}]{{1,5}}?)(?:{_HONORIFIC})(?:{_AFTER_HONORIFIC})"
    f"|(?<![ァ-ヴー])({_KATAKANA_WORD})(?:{_HONORIFIC})"
    # A name in hiragana has no edge but the start of an utterance.
    "|(?:^|(?<=[「『、。！？…　]))([ぁ-ゖ]{2,4}?)(?:ちゃん|くん|先輩)"
)
_SPEAKER = re.compile(f"^【?([{_KANJI}ァ-ヴー]{{1,8}})】?[：:]?「")
_BRACKETED = re.compile(f"[『【〈《]([{_KANJI}ァ-ヴー・の]{{2,12}})[』】〉》]")
_SENTENCE = re.compile(r"[^。！？\n]+[。！？]*[」』]?")
_SOUND = re.compile(r"(.{1,3})\1+[ッー]?|.*[ッｯ]|.ー+|.[ァィゥェォ]+")
_SAMPLE = 80

# What takes an honorific or a speaker's place without being a name.
_NOT_NAMES = frozenset(
    """
    私 僕 俺 彼 彼女 皆 諸 貴 何 誰 男 女 父 母 兄 姉 弟 妹 爺 婆 嬢 坊 奥 客 神 仏 王 姫 殿 赤 同 模 異 多 一
    有 仕 左 其 此 様 主 暴 細 宮 御 沢 逆 無 各 両 某 今 人 大 小 若 上 達 親 娘 嫁 婿 息子 叔父 叔母 伯父 伯母
    祖父 祖母 旦那 主人 女将 医者 看護師 店員 生徒 先生 先輩 校長 教頭 社長 部長 会長 隊長 国王 女王 王子 王女
    皇帝 貴方 御前 少年 少女 全員 一同 自分 苦労 御苦労 馳走 御馳走 世話 御嬢 御客 御婆 御爺 御母 御父 運転手
    大家 他人 お母 あか おじ おば おじい おばあ おにい おねえ にい ねえ じい ばあ かあ とう おかあ おとう おっ
    ぼっ あん たく ちゃん ちゃんと もう でも だから そして あの その この ねぇ
    """.split()  # noqa: SIM905
)
# Everyday loanwords, which every model already renders well.
_EVERYDAY = frozenset(
    """
    アイス アイデア アパート アニメ アルバイト イメージ エネルギー エレベーター カード カーテン カップ カバン
    カメラ ガラス カレー キス クラス クラスメイト グラス グループ ケーキ ゲーム コート コーヒー コップ ゴミ
    コンビニ サイズ シャツ シャワー ショック スーツ スープ スカート スピード スマホ ズボン ソファ ソファー
    タイプ タイミング タオル タクシー タバコ ダメ チーム チャンス テーブル デート テスト テレビ ドア トイレ
    ドレス ナイフ ニュース ノート バイト バカ バス パソコン バッグ パン ハンカチ ビール ビル プレゼント ページ
    ベッド ベンチ ポケット ボタン ホテル ホント マジ マンション メートル センチ キロ メール メッセージ メニュー
    メンバー ルール レストラン ワイン オレ ボク アタシ ワタシ キミ アンタ オマエ コイツ アイツ ヤツ コレ ソレ
    アレ
    """.split()  # noqa: SIM905
)


@dataclass(frozen=True)
class Proposal:
    source: str
    count: int
    evidence: str
    """`speaker`, `honorific`, `brackets` or `katakana`."""
    sample: str
    target: str = ""


def scan(utterances: Sequence[tuple[str, str]], known: Iterable[str], min_count: int) -> list[Proposal]:
    """The commonest first. An utterance is a text and its speaker, where the format knows one."""
    texts = [text for text, _ in utterances]
    tagged = Counter(speaker for _, speaker in utterances if speaker)
    evidence = _candidates(texts, tagged)
    known = set(known)
    # The known terms take part, so that the pieces of one are not counted as names of their own.
    index = Glossary(Term(word, word) for word in (*evidence, *known))
    counts = Counter(tagged)
    samples: dict[str, str] = {}
    for text in texts:
        for start, _, (word, _, _), whole in index.find(text):
            if whole:
                counts[word] += 1
                if len(samples.get(word, "")) < len(word) + 8:
                    samples[word] = max(samples.get(word, ""), _sentence_at(text, start), key=len)
    return [
        Proposal(word, count, evidence[word], samples.get(word, ""))
        for word, count in counts.most_common()
        if count >= min_count and word in evidence and word not in known
    ]


def _candidates(texts: Sequence[str], speakers: Iterable[str]) -> dict[str, str]:
    """Each possible name, with the strongest evidence for it."""
    katakana: set[str] = set()
    bracketed: set[str] = set()
    addressed: set[str] = set()
    prefixed: Counter[str] = Counter()
    for text in texts:
        for word in _KATAKANA.findall(text):
            katakana.update((word, *re.split("[・＝=]", word)))
        bracketed.update(_BRACKETED.findall(text))
        addressed.update("".join(groups) for groups in _ADDRESSED.findall(text))
        prefixed.update(_SPEAKER.findall(text))
    kinds = {
        "katakana": {word for word in katakana if not _SOUND.fullmatch(word)} - _EVERYDAY,
        "brackets": bracketed,
        # Where 山田さん occurs too, the 突然 of 突然山田さん only happens to touch the name.
        "honorific": {
            word for word in addressed if not any(word[cut:] in addressed for cut in range(1, len(word) - 1))
        },
        "speaker": {word for word, count in prefixed.items() if count >= 3} | set(speakers),
    }
    return {word: kind for kind, words in kinds.items() for word in words - _NOT_NAMES if re.search(r"\w", word)}


def _sentence_at(text: str, position: int) -> str:
    found = next((match for match in _SENTENCE.finditer(text) if match.end() > position), None)
    if found is None:
        return ""
    start = max(found.start(), min(position - _SAMPLE // 2, found.end() - _SAMPLE))
    return text[start : min(found.end(), start + _SAMPLE)].strip()
