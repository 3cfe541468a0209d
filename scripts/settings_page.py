"""Write the tables of docs/settings.md from the settings' own declarations. Run it with .venv's Python."""

from pathlib import Path

from sakura.cli.shared.flags import default_text, shown_flag
from sakura.settings import Settings
from sakura.settings.base import flag_of

PAGE = Path(__file__).resolve().parents[1] / "docs" / "settings.md"
MARK = "<!-- Everything below is written by scripts/settings_page.py. -->\n"


def tables() -> str:
    lines = []
    for group in reversed(Settings.__bases__):
        lines += ["", f"## {group.heading}", "", "| Flag | Default | Meaning |", "|---|---|---|"]
        for name, field in group.model_fields.items():
            flag = flag_of(field)
            spellings = ", ".join(f"`{spelling}`" for spelling in (shown_flag(name, field), *flag.aliases))
            only = f" Backends: {', '.join(flag.backends)}." if flag.backends else ""
            meaning = f"{field.description}{only}".replace("|", "\\|")
            lines.append(f"| {spellings} | {default_text(field)} | {meaning} |")
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    PAGE.write_text(
        PAGE.read_text(encoding="utf-8").partition(MARK)[0] + MARK + tables(), encoding="utf-8", newline="\n"
    )
