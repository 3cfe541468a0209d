import hashlib
import io
import os
import tarfile
import zipfile

import pytest

from sakura.cli import main
from sakura.errors import SetupError
from sakura.infers.llamacpp import fallback, program, releases
from sakura.infers.llamacpp import install as installer
from sakura.infers.llamacpp.program import NAME, RELEASE, find_program
from sakura.settings import Settings
from sakura.utils import mirrors
from sakura.utils.hardware import Gpu, Hardware
from tests.engines.mock_server import Raw, mock_server
from tests.models.test_first_run import Terminal
from tests.models.wording import in_chinese
from tests.support.programs import free_port
from tests.support.systems import needs_links

HELP = b"--model FNAME  a\n--port PORT  b\n--parallel N  c\n"
WINDOWS, RUNTIME = f"llama-{RELEASE}-bin-win-cuda-12.4-x64.zip", "cudart-llama-bin-win-cuda-12.4-x64.zip"
LINUX = f"llama-{RELEASE}-bin-ubuntu-x64.tar.gz"


def zipped(files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return data.getvalue()


def tarred(files):
    """A string is the target of a link."""
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            if isinstance(content, str):
                member.type, member.linkname, content = tarfile.SYMTYPE, content, b""
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


@pytest.fixture
def github(monkeypatch, tmp_path):
    """A release for Windows and CUDA. A mock program's --help is its own content."""
    monkeypatch.setattr(program, "_run", lambda path, flag: path.read_text(encoding="ascii") if path.exists() else "")
    monkeypatch.setattr(installer, "this_system", lambda: "win32-x64")
    monkeypatch.setattr("sakura.models.downloads.files._PAUSES", (0,))
    with mock_server({}) as server:
        server.assets = {}
        server.routes[f"/tags/{RELEASE}"] = lambda _: {"assets": list(server.assets.values())}

        def publish(name, data):
            def serve(request):
                start = int((request.headers["Range"] or "=0-").partition("=")[2][:-1])
                return (206 if start else 200), data[start:]

            moved = f"HTTP/1.0 302 Found\r\nLocation: {server.url}/store/{name}\r\n\r\n"
            server.routes |= {f"/{name}": Raw([moved.encode()]), f"/store/{name}": serve}
            digest = f"sha256:{hashlib.sha256(data).hexdigest()}"
            url = f"{server.url}/{name}"
            server.assets[name] = {"name": name, "size": len(data), "digest": digest, "browser_download_url": url}

        publish(WINDOWS, zipped({NAME: HELP, "ggml-cuda.dll": bytes(300_000)}))
        publish(RUNTIME, zipped({"cudart64_12.dll": b"runtime"}))
        server.publish, server.settings = publish, Settings(data_dir=tmp_path / "我的 data", llama_releases=server.url)
        server.install = lambda progress=lambda *_: None, build="cuda-12.4": installer.install(
            server.settings, progress, build
        )
        yield server


def stored(github):
    root = program.installs_folder(github.settings)
    return sorted(path.relative_to(root).as_posix() for path in root.rglob("*") if not path.is_dir())


def test_the_program_and_its_cuda_runtime_are_installed_side_by_side_once(github):
    steps = []
    path = github.install(lambda done, total: total and steps.append((done, total)))
    assert path == find_program(github.settings)
    assert stored(github) == [f"{RELEASE}-cuda-12.4/{name}" for name in ("cudart64_12.dll", "ggml-cuda.dll", NAME)]
    total = sum(asset["size"] for asset in github.assets.values())
    assert (steps[0], steps[-1], steps) == ((0, total), (total, total), sorted(steps))
    github.requests.clear()
    assert (github.install(), github.requests) == (path, [])
    path.write_bytes(b"damaged")
    assert github.install().read_bytes() == HELP


@needs_links
def test_a_tarball_loses_its_top_folder_and_keeps_its_links(github, monkeypatch):
    monkeypatch.setattr(installer, "this_system", lambda: "linux-x64")
    github.publish(LINUX, tarred({f"top/{NAME}": HELP, "top/libggml.so": "libggml.so.0", "top/libggml.so.0": b"lib"}))
    assert github.install(build="cpu").with_name("libggml.so").read_bytes() == b"lib"


@pytest.mark.parametrize("ranges", [True, False])
def test_a_stopped_download_installs_nothing_and_is_resumed(github, ranges):
    def cancel(done, total):
        if done:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        github.install(cancel)
    assert [name.endswith(".partial") for name in stored(github)] == [True]
    if not ranges:
        github.publish(WINDOWS, data := zipped({NAME: HELP, "ggml-cuda.dll": bytes(300_000)}))
        github.routes[f"/store/{WINDOWS}"] = data
    assert github.install().read_bytes() == HELP
    assert github.sent_to(f"/store/{WINDOWS}")[-1].headers["Range"]


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda github: github.assets[WINDOWS].update(digest="sha256:" + "0" * 64), "does not match"),
        (lambda github: github.routes.update({f"/store/{RUNTIME}": bytes(10**6)}), "does not match"),
        (lambda github: github.assets[RUNTIME].update(digest=None), "no SHA-256 digest"),
        (lambda github: github.assets.pop(RUNTIME), "does not list cudart"),
        (lambda github: github.routes.update({f"/tags/{RELEASE}": (403, b"")}), "(?s)403.*--llama_releases"),
        (lambda github: github.routes.update({f"/tags/{RELEASE}": b"<html>"}), "release API"),
        (lambda github: github.routes.update({f"/tags/{RELEASE}": Raw([])}), "--llama_server"),
        (lambda github: github.routes.update({f"/store/{RUNTIME}": Raw([])}), "resumes"),
        (lambda github: github.publish(WINDOWS, b"no archive"), "cannot be unpacked"),
        (lambda github: github.publish(WINDOWS, zipped({NAME: HELP, "../stray": b""})), "not a plain name"),
        (lambda github: github.publish(WINDOWS, zipped({NAME: HELP, "C:stray": b""})), "not a plain name"),
        (lambda github: github.publish(WINDOWS, zipped({NAME: b"wrong"})), "does not run on this machine"),
    ],
)
def test_a_failure_installs_nothing(github, spoil, words):
    spoil(github)
    with pytest.raises(SetupError, match=words):
        github.install()
    assert [name for name in stored(github) if not name.startswith("downloads/")] == []


def test_a_link_out_of_the_folder_is_refused(github, monkeypatch, tmp_path):
    monkeypatch.setattr(installer, "this_system", lambda: "linux-x64")
    github.publish(LINUX, tarred({"a/lib": str(tmp_path / "stray"), "b/lib": b"written through"}))
    with pytest.raises(SetupError, match="nor a link to one beside it"):
        github.install(build="cpu")
    assert not (tmp_path / "stray").exists()


@pytest.mark.parametrize(
    ("system", "vendor", "level", "ending"),
    [
        ("win32-x64", "nvidia", (591, 12.0), "win-cuda-13.1-x64.zip"),
        ("win32-x64", "nvidia", (581, 8.6), "win-cuda-13.1-x64.zip"),
        ("win32-x64", "nvidia", (581, 7.5), "win-cuda-12.4-x64.zip"),
        ("win32-x64", "nvidia", (591, 7.5), "win-cuda-13.1-x64.zip"),
        ("win32-x64", "nvidia", (581, 6.1), "win-cuda-12.4-x64.zip"),
        ("win32-x64", "nvidia", (560, 8.6), "win-cuda-12.4-x64.zip"),
        ("win32-x64", "nvidia", (472, 8.6), "win-vulkan-x64.zip"),
        ("win32-x64", "amd", None, "win-vulkan-x64.zip"),
        ("win32-x64", None, None, "win-cpu-x64.zip"),
        ("linux-x64", "nvidia", (591, 8.9), "ubuntu-vulkan-x64.tar.gz"),
        ("linux-arm64", None, None, "ubuntu-arm64.tar.gz"),
        ("darwin-arm64", "apple", None, "macos-arm64.tar.gz"),
    ],
)
def test_the_build_suits_the_system_the_gpu_and_its_driver(monkeypatch, system, vendor, level, ending):
    monkeypatch.setattr(releases, "detect", lambda: Hardware((Gpu("GPU", vendor, 1, 1),) if vendor else (), 1, 1))
    monkeypatch.setattr(releases, "nvidia_levels", lambda: [level])
    first, *runtime = releases.asset_names(system, releases.suitable_builds(system)[0])
    assert (first, bool(runtime)) == (f"llama-{RELEASE}-bin-{ending}", "cuda" in ending)


@pytest.fixture
def by_address(github, monkeypatch):
    """The mirror serves the archives under GitHub's paths, and only the runtime's digest is pinned."""
    for name in list(github.assets):
        github.routes[f"/mirror/ggml-org/llama.cpp/releases/download/{RELEASE}/{name}"] = github.routes[f"/{name}"]
    monkeypatch.setattr(mirrors, "OFFICIAL", mirrors.Hosts(*[f"http://127.0.0.1:{free_port()}"] * 4))
    monkeypatch.setattr(mirrors, "CHINA", mirrors.Hosts(*[f"{github.url}/mirror"] * 4))
    monkeypatch.setattr(releases, "_API", github.url)
    monkeypatch.setattr(releases, "_DIGESTS", {RUNTIME: github.assets[RUNTIME]["digest"].removeprefix("sha256:")})
    github.settings = Settings(mainland_china=True)
    return github


def test_pinned_archives_need_no_api(by_address):
    releases._DIGESTS[WINDOWS] = by_address.assets[WINDOWS]["digest"].removeprefix("sha256:")
    assert by_address.install().read_bytes() == HELP and not by_address.sent_to(f"/tags/{RELEASE}")


@pytest.mark.parametrize("name", [WINDOWS, RUNTIME])
def test_a_mirrors_archive_is_held_to_the_pinned_digest_or_the_apis(by_address, name):
    by_address.routes[f"/store/{name}"] = zipped({NAME: HELP + b"tampered"})
    by_address.settings = Settings(mainland_china=True, allow_unverified=True)
    with pytest.raises(SetupError, match="does not match"):
        by_address.install()


@pytest.mark.parametrize(("typed", "status"), [("y\ny\n", 0), ("y\nn\n", 2), ("n\n", 2)])
def test_the_terminal_offers_the_mirror_and_asks_before_an_unverified_file(by_address, monkeypatch, typed, status):
    by_address.routes[f"/tags/{RELEASE}"] = (403, b"")
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("sakura.utils.logs.configure", lambda *_: None)
    monkeypatch.setattr("sys.stdin", Terminal(typed))
    monkeypatch.setattr("sys.stderr", screen := Terminal())
    assert main(["engine", "install", "--build", "cuda-12.4", "--yes"]) == status
    assert (f"{WINDOWS} from {by_address.url[7:]} cannot be verified" in screen.getvalue()) == typed.startswith("y")
    assert bool(stored(by_address)) == (status == 0)


@pytest.fixture
def geforce(github, monkeypatch):
    """The CUDA build lists no device. The Vulkan one is published too."""
    github.publish(f"llama-{RELEASE}-bin-win-vulkan-x64.zip", zipped({NAME: HELP}))
    github.driver = 560
    monkeypatch.setenv("PATH", "")
    monkeypatch.setattr(releases, "detect", lambda: Hardware((Gpu("GPU", "nvidia", 1, 1),), 1, 1))
    for module in (releases, program):
        monkeypatch.setattr(module, "nvidia_levels", lambda: [(github.driver, 8.6)])
    return github


def test_a_build_that_finds_no_gpu_gives_way_until_the_driver_changes(geforce, monkeypatch, caplog):
    monkeypatch.setattr(program.Build, "devices", lambda build: {"CUDA0": None} if geforce.driver > 560 else {})
    for _ in range(2):
        assert geforce.install(build=None) == find_program(geforce.settings)
        assert "vulkan" in find_program(geforce.settings).parent.name
    assert caplog.text.count("cuda-12.4 build finds no GPU") == 1
    geforce.driver = 570
    assert "cuda" in geforce.install(build=None).parent.name


def test_a_build_with_no_code_for_the_card_is_passed_over_from_then_on(geforce, monkeypatch, caplog):
    def backend(settings, model):
        if "cuda" in (build := find_program(settings).parent.name):
            raise SetupError("It exited.\n  llama-server: CUDA error: no kernel image is available for execution")
        return build

    monkeypatch.setattr(fallback, "LlamaCppBackend", backend)
    geforce.install(build=None)
    with pytest.raises(fallback.WrongBuild, match="sakura engine install"):
        fallback.start(geforce.settings, None)
    home = geforce.install(build=None).parent
    assert "vulkan" in home.name
    os.utime(home, (0, 0))
    geforce.install(build="cuda-12.4")
    assert "vulkan" in fallback.start(geforce.settings, None) and "no kernel image" in caplog.text


def test_a_cuda_build_without_its_runtime_is_told_so(tmp_path):
    (tmp_path / "ggml-cuda.dll").touch()
    assert "cudart" in program.unused_gpu_warning(tmp_path / NAME, Hardware((Gpu("GPU", "nvidia", 1, 1),), 1, 1))


def test_the_command(github, capsys, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.setattr("sakura.utils.logs.configure", lambda *_: None)
    command = ["engine", "install", "--llama_releases", github.url, "--build"]
    assert main([*command, "rocm"]) == 2
    assert "Use one of cpu, vulkan" in capsys.readouterr().err
    assert main([*command, "cuda-12.4"]) == 0
    assert str(find_program(Settings())) in capsys.readouterr().out


def test_every_archive_for_windows_has_a_pinned_digest():
    builds = [(system, build) for system in ("win32-x64", "win32-arm64") for build in releases._BUILDS[system]]
    assert {name for build in builds for name in releases.asset_names(*build)} <= releases._DIGESTS.keys()


@pytest.mark.parametrize(
    ("mishap", "cause", "control"),
    [
        ("unreachable", "无法建立连接", "我在中国大陆"),
        ("unverified", "无法校验", "仍然安装"),
        ("no program", "无法在这台电脑上运行", "重试"),
    ],
)
def test_a_failed_install_in_chinese(by_address, mishap, cause, control):
    if mishap == "unreachable":
        by_address.settings = Settings(mainland_china=False)
    elif mishap == "unverified":
        by_address.routes[f"/tags/{RELEASE}"] = (403, b"")
    else:
        by_address.publish(WINDOWS, zipped({NAME: b"something else"}))
    with pytest.raises(SetupError) as raised:
        by_address.install()
    terminal, page = in_chinese(raised.value.message)
    assert cause in terminal and cause in page and f"“{control}”" in page
