# As the game starts, this writes its text to sakura-listing.json, and deletes itself. It runs on Python 2 and 3.
# 把本文件放进游戏的 game 文件夹，再启动一次游戏。它会把游戏文本写入 sakura-listing.json，然后自行删除。

init 999 python hide:
    def list_text():
        import io
        import json
        import os

        # First, so that a failure cannot keep the game from starting the next time.
        for name in os.listdir(config.gamedir):
            if name[:17] == "zz_sakura_listing":
                os.remove(os.path.join(config.gamedir, name))

        def said(text):
            return json.dumps(text, ensure_ascii=False).replace("  ", " \\ ").replace("  ", " \\ ")

        def shown_by(node):
            """The arguments of a screen's statements."""
            if getattr(node, "name", None) in ("text", "textbutton", "label") or getattr(node, "style", None) in ("text", "button", "label"):
                for expression in getattr(node, "positional", ()):
                    yield u"$ _(%s)" % expression
            for keyword, expression in getattr(node, "keyword", ()):
                yield u"$ (%s)" % expression
            children = [block for _, block in getattr(node, "entries", ())] + [getattr(node, "block", None)]
            for child in children + list(getattr(node, "children", ())):
                if child is not None:
                    for line in shown_by(child):
                        yield line

        def statements(node):
            kind = type(node).__name__
            if kind in ("Say", "TranslateSay") and getattr(node, "language", None) is None:
                return [u"%s %s" % (node.who or u"", said(node.what))]
            if kind == "Menu":
                return [said(item[0]) for item in node.items]
            if kind in ("Define", "Default"):
                return [u"define %s = %s" % (node.varname, node.code.source)]
            if kind == "Python":
                return [u"python:\n    " + node.code.source.replace(u"\n", u"\n    ")]
            if kind == "Label":
                return [u"label %s:" % node.name]
            return list(shown_by(node.screen)) if kind == "Screen" else []

        files = {}
        for node in sorted(set(renpy.game.script.namemap.values()), key=lambda node: (node.filename, node.linenumber)):
            files.setdefault(node.filename, []).extend(line.strip() for line in statements(node))
        with io.open(os.path.join(config.gamedir, "sakura-listing.json"), "wb") as file:
            file.write(json.dumps(files).encode("ascii"))

    list_text()
    renpy.arguments.register_command("sakura-list", lambda: False)
