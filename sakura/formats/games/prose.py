"""Tell prose from the script, file names and plugin commands that extractors put in the same table."""

import re

from sakura.formats.account import Reason
from sakura.formats.games.codes import CODE

EXTENSIONS = (
    "png|jpe?g|gif|bmp|webp|tlg|psd|svg|ogg|m4a|mp3|wav|midi?|opus|flac|aac|webm|mp4|ogv|avi|wmv|mpe?g|mov|"
    "rpgmv[pom]|efkefc|[ot]tf|ttc|woff2?|js|json|txt|csv|xml|ini|html?|css|ks|tjs|rpy|rb|mps|dat|sav|prefab|asset"
)
_FILE = re.compile(
    rf".*\S\.(?:{EXTENSIONS})_?(?:[ ,][ -~]*)?"
    r"|(?:\w+:/)?(?:\.{0,2}/)?(?:(?=[!-~]*[a-z])[\w.-]{2,}|[A-Z]:|BG[MS]|[SM]E|CG)/(?:\S+/\S*|\S*_\S*)"
    r"|(?:img|audio|data|graphics?|pictures?|images?|sounds?|movies?|faces?|bg[ms]?|[sm]e|cg|voices?|https?:/)[/\\].+"
    r"|[$!]{1,2}[^ -@]\S*",  # RPG Maker marks the names of sprite sheets so.
    re.IGNORECASE | re.ASCII,
)
_IDENTIFIER = re.compile(r"[^\W_][^\s_]*?[\w)）](?:_+[^\W_][^\s_]*+)+|\w_\w+")
_QUOTED = re.compile(r"""(["'`])(?:\\.|(?!\1)[^\\\n])*+\1""")
_COMMENT = re.compile(r"(?<!:)//.*|/\*.*?\*/|(?:^|(?<=\s))#\s.*", re.MULTILINE)
PUNCTUATION = re.compile("[。、！？「」『』…]")
_SCRIPT = re.compile(
    r"""\$(?:game|data)[A-Z_]|\bthis\.\w|\b(?:var|let|const)\s+\S+\s*=|\bfunction\s*\w*\("""
    r"""|[A-Za-z_]\w*\.[A-Za-z_]\w*[(\[]|[A-Za-z_]\w*\((?:[^()\n]*[,:]\s*)?[":\[{]"""  # A call.
    r"""|[A-Za-z_]\w*\[[:"]|^\s*[$@]?[A-Za-z_][\w.]*(?:\[[^\]\n]*\])*\s*[-+|]?=\s*["\[{:]"""  # An assignment.
    r"""|^\s*[A-Za-z_][\w.]*\s*[-+]?=\s*[A-Za-z_$][\w.]*\s*\+\s*\""""  # One that joins strings.
    r"""|[\w)\]"]\s*(?:[=!]==?|&&|\|\|)\s*(?:["$(!:\d]|[A-Za-z_])"""  # A comparison.
    r"""|^\s*(?:if|elsif|while|switch|for)\s*\(.*\)\s*\{|^\s*(?:when|case|return|print|puts|p)\s+[":]"""
    r"""|^\s*[\[{]+\s*"|^\s*(?:"|[A-Za-z_]\w*)\s*(?::|=>)\s*"|^\s*"\s*(?:[,;+]|[)\]}]+;?)\s*$"""  # Data.
    r"""|^\s*(?:t?f|sf|mp)\.\S+\s*[-+]?=|^\s*[$@][A-Za-z_]\S*\s*[-+]?="""
    r"""|\b[ab]\.(?:atk|def|mat|mdf|agi|luk|m?[hmt]p|level)\b"""  # A damage formula.
    r"""|^\s*@[^\s=]+ +[^\s=]+=\S""",  # One of KAG's commands.
    re.ASCII | re.MULTILINE,
)
_COMMAND = re.compile(
    r"(?:[A-Za-z]+ )?(?:[A-Za-z0-9]+_\w+|[A-Za-z]*[a-z]{2}[A-Z][a-z]\w*) .+"  # SHOW_PICTURE, or showPicture.
    r"|[A-Za-z]{3,}(?: \S+)+(?: (?:-?[\d.]+|true|false|on|off))+"
    r"|[A-Za-z]{2,}_\S+(?: \S+)+"
    r"|[A-Za-z]{3,} (?:add|call|change|close|hide|move|open|play|remove|set|show|start|stop) .+"
    r"|[A-Za-z]{3,}(?: [!-~]+)* https?://.+"
    r"|\S+(?: \S+)*(?: -?[0-9.]+){2,}(?: (?i:on|off|true|false))?",
    re.ASCII,
)


def not_prose(text: str) -> Reason | None:
    """Why a player would not read this entry, if there is a reason to think so."""
    text = text.strip()
    if len(text) > 5000:
        return not_prose(text[:5000])
    if not PUNCTUATION.search(text) and all(_FILE.fullmatch(row.strip()) for row in text.splitlines()):
        return Reason.FILE_NAME
    if text.startswith(("!$", "$!")) and "\n" not in text:
        return Reason.FILE_NAME
    if text.startswith(("//", "/*")):
        return Reason.COMMENT
    # Outside its strings and comments, script has no Japanese punctuation.
    bare = _COMMENT.sub("", _QUOTED.sub('"', text))
    if PUNCTUATION.search(bare):
        return None
    if _SCRIPT.search(bare if re.match(r"[\[{]", bare) and '"' in bare[:3] else _without_codes(bare)):
        return Reason.CODE
    if _COMMAND.fullmatch(text):
        return Reason.PLUGIN
    return Reason.IDENTIFIER if _IDENTIFIER.fullmatch(CODE.sub("", text)) else None


def _without_codes(text: str) -> str:
    """`tbl[i]` is script, though `[i]` alone is a tag."""
    return CODE.sub(lambda code: code[0] if code[0][0] == "[" and "=" not in code[0] else " ", text)
