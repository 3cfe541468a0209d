"""The parts of the script that is added to a Ren'Py game, besides its table."""

# untranslated: it is for the game's engine

LANGUAGE_SCRIPT = """\
# Added by sakura-server. To play in Japanese again, delete this file and its .rpyc.
# 本文件由 sakura-server 添加。想恢复日文，请删除本文件和同名的 .rpyc 文件。

init 999 python hide:
    config.language = {language}

    # The table alone would miss `extend`, and lines with a percent sign.
    def translate_first(text, earlier=config.say_menu_text_filter):
        text = renpy.translation.translate_string(text)
        return earlier(text) if earlier else text

    config.say_menu_text_filter = translate_first
"""
FONT_SCRIPT = """
init 999 python hide:
    # It stands in for every font but those of pictures, also for one that only a text tag names.
    class ChineseFont(python_dict):
        def get(self, wanted, default=None):
            name, bold, italic = wanted
            if any(word in repr(name).lower() for word in ("emoji", "icon", "awesome", "symbol")):
                return python_dict.get(self, wanted, default)
            return {file}, bold, italic

    config.font_replacement_map = ChineseFont(config.font_replacement_map)
"""
COMPARED_SCRIPT = """
init -999 python hide:
    # The game's code also has these strings without __(), so it may compare the two. They are translated when drawn.
    def translate_unless_compared(text, *more, **named):
        return text if text in ({strings},) else renpy.translation.translate_string(text, *more, **named)

    for names in renpy.python.store_dicts.values():
        if "__" in names:
            names["__"] = translate_unless_compared
"""
