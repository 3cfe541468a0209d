"""Guess which short entries of a table are labels, assets' names and plugin commands that are spelled in Japanese.

Each looks much like a menu's word, so the table's other entries are taken as evidence for and against.
"""

import re
from collections.abc import Iterable, Iterator
from string import digits
from typing import NamedTuple

from sakura.formats.account import Reason
from sakura.formats.games.codes import CODE
from sakura.formats.games.prose import EXTENSIONS, PUNCTUATION, not_prose
from sakura.utils.japanese import translatable

_LONGEST = 80
"""Characters. No label, name or command is longer."""
_SENTENCE = re.compile(
    r"(?:です|ます|ません|ました|ください|[はがをにで]\w*(?:ない|ある|いる|する|れる|た|だ))\Z|[!?♪♥～]"
)
_MENU_WORD = re.compile(
    "ニューゲーム|コンティニュー|(?:はじめ|初め|最初|つづき|続き)から|(?:クイック|オート)?(?:セーブ|ロード)|オプション|コンフィグ"
    "|設定|タイトル(?:へ|に戻る)?|メニュー|アイテム|スキル|装備|ステータス|並び替え|(?:ゲーム)?終了|ゲームオーバー|スタート"
    "|戻る|もどる|閉じる|次へ|前へ|決定|キャンセル|はい|いいえ|攻撃|防御|魔法|必殺技|戦う|逃げる|武器|防具|道具|購入|売却"
    "|オート|スキップ|(?:バック)?ログ|履歴|回想|おまけ|ギャラリー|ヘルプ|マップ|クエスト|図鑑|ショップ|必須|注意|任意"
)

_LABEL = re.compile(r"\*([^\s*|:：]{1,40})(?:\|.*)?")
_AMOUNT = re.compile(r"\d(?:時間|[分秒円個枚%％]|回まで)")
_TARGET = re.compile(r"""\b(?:target|jump|call|goto|gosub)\b[\s="']{1,3}\*([^\s"'\]]+)""")

_ACTIONS = (
    "追加|削除|消去|非表示|表示|設定|変更|取得|実行|呼び?出し?|再生|停止|解除|登録|生成|加算|減算|読み?込み?|切り?替え?"
    "|差し替え|初期化|有効化|無効化|ボタン化|リセット|セット"
)
_EVENTS = "開始|終了|完了|達成|失敗|進行|更新|移動|受注|報告|解放|開放|クリア"
"""A command may be named so, but so is much that a game announces."""
_COMMAND = re.compile(
    rf"(?P<subject>\w{{2,}}?)[のを]? ?(?:(?P<action>{_ACTIONS})|{_EVENTS})(?P<arguments>(?: [^\s]+)*)"
)
_SETTING = re.compile(
    r"(?: (?:ON|OFF|ON/OFF|オン|オフ|あり|なし|する|しない|有り?|無し?|有効|無効|[大中小高低]|速い|遅い|普通|標準"
    r"|自動|手動|確認|完了|中|[\d.]+[%％]|\d+[^\x00-\x7f]{1,2}|\d+/\d+|[(（\[【:：].*))+",
    re.IGNORECASE,
)
"""What a menu shows after the name of one of its settings."""
_ONLY_COMMANDS = ("有効化", "無効化", "呼び出し")

_ART = "立ち?絵|顔グラ|歩行グラ|キャラチップ|マップチップ|一枚絵|差分|スチル"
_ASSET = re.compile(
    rf"\w*(?:{_ART}|ピクチャ|効果音|遠景|背景)\w*?[A-Za-z]?\d+[a-z]?"  # 立ち絵1
    rf"|\w{{2,}}(?<![のなるた])(?:立ち?絵|顔グラ|歩行グラ|差分)(?:[(（]\w+[)）])?"  # 主人公立ち絵
    rf"|(?:{_ART})[-(（].+"
    r"|(?:bgm?|cg|ev|se|img|pic)-?\d*-?[^\x00-\x7f]\w*|(?:BGM?|EV|SE)\d\d+-?[^\x00-\x7f]\w*"  # bg森
    r"|\d{3}-[^\x00-\x7f]\w*\d\d"  # 001-戦闘01
    r"|\w*[^\x00-\x7f][うくすつぶむる][1-9]"  # 剣で斬る2, as libraries of sounds name them.
    r"|(?:魔王魂|効果音ラボ) .+"
)
_IN_SERIES = re.compile(r"(\w*[^\x00-\x7f])(?:-[^\x00-\x7f]\w*)(?:-\w+)*")
"""Such as 村人-男. Menus have these too, so they count only if one of the series is numbered."""
_FILE_STEM = re.compile(
    rf"""([^\s/\\"'=:<>,()\[\]]{{1,{_LONGEST}}})\.(?:{EXTENSIONS})\b"""
    r"""|\b(?:img|audio|graphics?|pictures?|images?|bg[ms]|[sm]e)/(?:[\w-]+/)*([^\s/"'<>,.\]]+)"""
    r"""|\b(?:storage|graphic|file)\s*=\s*["']?([^\s"'\].]+)""",
    re.IGNORECASE,
)
_LOADS_ASSET = re.compile(
    r"Picture|Image|Audio|Bitmap|Bust|Tachie|play_?(?:Bg[ms]|[SM]e)|\b(?:BG[MS]|SE)\b|ピクチャ|画像|立ち?絵|顔グラ|効果音",
    re.IGNORECASE | re.ASCII,
)
_ARGUMENT = re.compile(r"""[^\s"'<>:,;=()\[\]{}]+""")


class _Command(NamedTuple):
    subject: str
    action: str
    arguments: str

    @property
    def is_certain(self) -> bool:
        return bool(self.action and self.arguments) and not _SETTING.fullmatch(self.arguments)


class Guesses:
    def __init__(self, entries: Iterable[str] = ()) -> None:
        texts = {text.strip() for text in entries if translatable(text)}
        short = set(filter(_is_bare, texts))
        self._targets = {label for text in texts if "*" in text for label in _TARGET.findall(text)}
        self._subjects = {command.subject for command in map(_command, short) if command and command.is_certain}
        self._series = {found[1] for text in short if text[-1] in digits and (found := _IN_SERIES.fullmatch(text))}
        assets = {name for text in texts for name in _assets_in(text) if name != text} & short
        self._assets = assets - _mentioned(assets, texts)

    def reason_to_keep(self, text: str) -> Reason | None:
        if label := _LABEL.fullmatch(text):
            plain = not (PUNCTUATION.search(label[1]) or _SENTENCE.search(label[1]) or _is_note(label[1]))
            return Reason.IDENTIFIER if plain or label[1] in self._targets or "|" in text else None
        if not _is_bare(text) or _MENU_WORD.fullmatch(text):
            return None
        if (command := _command(text)) and self._is_command(command):
            return Reason.PLUGIN
        in_series = (found := _IN_SERIES.fullmatch(text)) and found[1] in self._series
        return Reason.FILE_NAME if in_series or text in self._assets or _ASSET.fullmatch(text) else None

    def _is_command(self, command: _Command) -> bool:
        """A doubtful one counts if the table has a certain one on the same subject."""
        if command.is_certain:
            return True
        return command.subject in self._subjects and bool(command.arguments or command.action in _ONLY_COMMANDS)


def _is_note(text: str) -> bool:
    """Whether a menu might show it after an asterisk."""
    return bool(_MENU_WORD.fullmatch(text) or _AMOUNT.search(text))


def _is_bare(text: str) -> bool:
    """Whether it is one short row, with nothing that shows it to be drawn or spoken."""
    if len(text) > _LONGEST or "\n" in text or "\u3000" in text:
        return False
    return not (PUNCTUATION.search(text) or _SENTENCE.search(text) or CODE.search(text))


def _command(text: str) -> _Command | None:
    found = _COMMAND.fullmatch(text)
    return _Command(found["subject"], found["action"] or "", found["arguments"]) if found else None


def _assets_in(text: str) -> Iterator[str]:
    """The names that an entry gives as those of files: in a path, or to something that loads pictures or sounds."""
    if len(text) > 5000:
        return
    if "." in text or "/" in text or "=" in text:
        yield from map("".join, _FILE_STEM.findall(text))
    if _LOADS_ASSET.search(text) and (text.startswith("<") or not_prose(text) or _command(text)):
        yield from _ARGUMENT.findall(text)[1:]


def _mentioned(names: set[str], texts: set[str]) -> set[str]:
    """Those that the game's sentences use as words. A picture is often named after whom or what it shows."""
    import ahocorasick

    if not names:
        return set()
    index = ahocorasick.Automaton()
    for name in names:
        index.add_word(name, name)
    index.make_automaton()
    prose = "\n".join(CODE.sub("", text) for text in texts if PUNCTUATION.search(text) and not not_prose(text))
    return {name for _, name in index.iter(prose)}
