import pytest

from sakura.errors import SetupError
from sakura.public import Doubt, Sakura
from tests.jobs.helpers import chinese, model, read
from tests.support.scripted import scripted_server


def test_text_and_files_are_translated_and_corrected(tmp_path, write):
    source, seen = write(tmp_path / "a.txt", ["朝だ。", "ルカが来た。"]), []
    glossary = write(tmp_path / "terms.txt", ["ルカ->露卡"])
    with scripted_server(model(), guard=False) as url, Sakura(upstream=url, glossary=glossary) as sakura:
        assert sakura.translate("ルカだ。\n\n雨だ。") == chinese("露卡だ。\n\n雨だ。")
        good, bad = sorted(
            sakura.translate_files([source, tmp_path / "absent.txt"], progress=lambda *now: seen.append(now)),
            key=lambda result: result.source,
        )
        assert (good.complete, good.segments, bad.complete, bad.output, seen[-1]) == (True, 2, False, None, (9, 9))
        assert [segment.source for segment in sakura.segments(good.job)] == ["朝だ。", "ルカが来た。"]
        sakura.edit(good.job, 0, "早上了。")
    with Sakura(glossary=glossary) as sakura:
        (result,) = sakura.translate_files(str(source), tmp_path / "out.txt")
    assert read(result.output) == chinese("早上了。\n露卡が来た。\n")


def test_a_segments_warnings_are_of_the_public_type(tmp_path, write):
    with scripted_server(model("あああ"), guard=False) as url, Sakura(upstream=url) as sakura:
        (result,) = sakura.translate_files(write(tmp_path / "a.txt", ["朝だ。"]))
    assert {type(doubt) for doubt in result.doubtful[0].warnings} == {Doubt}


def test_an_unknown_setting_is_named():
    with pytest.raises(SetupError, match="glosary"):
        Sakura(glosary="terms.txt")


@pytest.mark.parametrize("setting", [{"config": "config.yaml"}, {"log": "debug"}, {"listen": "127.0.0.1:5001"}])
def test_a_setting_that_would_do_nothing_is_refused(setting):
    with pytest.raises(SetupError, match=f"{next(iter(setting))} is a setting of the `sakura` command"):
        Sakura(**setting)
