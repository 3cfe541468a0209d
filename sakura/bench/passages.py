"""Text to translate while timing."""

import random
from collections.abc import Iterator

_LINES = """\
朝の教室には、まだ誰も来ていなかった。
窓を開けると、冷たい風がカーテンを大きく揺らした。
「おはよう。今日はずいぶん早いんだね」
振り返ると、彼女が鞄を抱えて入口に立っていた。
「昨日の夜、なかなか眠れなくてさ」
僕はそう答えて、机の上の本を静かに閉じた。
駅前の小さな喫茶店は、雨の日になるといつも混んでいる。
「その話、本当に信じていいの？」
先生は少し考えてから、ゆっくりと首を横に振った。
森の奥から、聞いたことのない鳥の声が響いてきた。
少女は古い地図を広げ、北の山を指さした。
「日が暮れる前に、あの村まで行かなければならない」
剣を握る手が震えていることに、自分でも気づいていた。
市場では商人たちが大声で客を呼び、子供たちが走り回っていた。
「心配しなくても大丈夫。私が必ず連れて帰るから」
母から届いた手紙には、短い言葉が三行だけ書かれていた。
長い階段を上りきると、町全体が夕日に染まって見えた。
「どうして今まで黙っていたんだ」
彼は何も言わずに、冷めたお茶を一口飲んだ。
図書館の時計が五時を告げても、二人は席を立たなかった。
祭りの夜には、川沿いの道にたくさんの店が並ぶ。
「来年もまた、一緒に花火を見に来ようね」
その約束を、僕は十年たった今でも覚えている。
城の門は固く閉ざされ、兵士の姿はどこにもなかった。
老人は暖炉に薪を足しながら、昔の戦争について語り始めた。
「魔法というものは、使う人の心を映す鏡なのだよ」
妹は台所で夕飯を作りながら、楽しそうに歌っていた。
電車が海沿いに出た瞬間、車内が急に明るくなった。
「次の試合に勝てたら、伝えたいことがある」
誰かに名前を呼ばれた気がして、私は足を止めた。
雪は一晩中降り続き、朝には庭を真っ白に変えていた。
扉の向こうで、小さな足音が遠ざかっていった。
""".splitlines()
_OPENINGS = [line for line in _LINES if not line.startswith("「")]


def passages(characters: int, seed: int | None = None) -> Iterator[str]:
    """Endless passages of about that length. As in a book, a prompt cache can reuse little of one for another.

    A new order of the lines is not enough for that: a cache of many prompts soon holds every opening line.
    """
    chance = random.Random(seed)
    while True:
        lines = [f"{chance.randint(1, 12)}月{chance.randint(1, 28)}日、{chance.choice(_OPENINGS)}"]
        length = len(lines[0])
        while length < characters:
            for line in chance.sample(_LINES, len(_LINES)):
                if length < characters:
                    lines.append(line)
                    length += len(line)
        yield "\n".join(lines)
