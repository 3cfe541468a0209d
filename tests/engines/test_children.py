import os
import re
import subprocess
import sys
import threading

import psutil
import pytest

from sakura.utils.children import Brood, Child, describe_exit
from tests.support.programs import ROOT, running
from tests.support.scripted import wait_until

SLEEPER = [sys.executable, "-c", "import time; time.sleep(120)"]
FAMILY = [sys.executable, "-c", f"import subprocess, time; subprocess.Popen({SLEEPER}); time.sleep(120)"]
STARTERS = {
    "our own child": f"Child({FAMILY}, {{}}, bool)",
    "a library's, while it is still starting": f"Brood(); subprocess.Popen({FAMILY})",
}


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def parent_of(starter, then="time.sleep(120)"):
    script = f"""
import subprocess, time, psutil
from sakura.utils.children import Brood, Child
kept = {starter}
while len(psutil.Process().children(recursive=True)) < 2:
    time.sleep(0.05)
time.sleep(1)
print("started", *(child.pid for child in psutil.Process().children(recursive=True)), flush=True)
{then}
"""
    return running([sys.executable, "-c", script], {"PYTHONPATH": str(ROOT)})


@pytest.mark.parametrize("starter", STARTERS.values(), ids=STARTERS)
def test_no_descendant_outlives_a_parent_that_is_killed(starter):
    with parent_of(starter) as parent:
        pids = parent.wait_for(lambda: re.search(r"started (.+)\n", parent.log))[1].split()
        family = [psutil.Process(int(pid)) for pid in pids]
        parent.popen.kill()
        wait_until(lambda: not any(map(alive, family)))


def test_killing_a_child_ends_what_it_started():
    script = f"import subprocess, time; print(subprocess.Popen({SLEEPER}).pid, flush=True); time.sleep(120)"
    child = Child([sys.executable, "-c", script], {}, bool)
    grandchild = psutil.Process(int(wait_until(child.last_words, 60)[0]))
    child.kill()
    wait_until(lambda: not alive(grandchild))


def test_a_brood_is_killed_on_request():
    then = "kept.kill(); print('left', [c for c in psutil.Process().children() if c.status() != 'zombie'], flush=True)"
    with parent_of(f"Brood(); process = subprocess.Popen({FAMILY})", then + "; time.sleep(120)") as parent:
        assert parent.wait_for(lambda: re.search(r"left (.+)\n", parent.log))[1] == "[]"


def test_a_brood_spares_what_an_earlier_child_starts():
    script = f"import subprocess; input(); print(subprocess.Popen({SLEEPER}).pid, flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as browser:
        brood = Brood()
        os.write(browser.stdin.fileno(), b"\n")
        tab = psutil.Process(int(browser.stdout.readline()))
        brood.kill()
        spared = alive(tab)
        tab.kill()
        browser.kill()
    assert spared


def test_a_child_outlives_the_thread_that_started_it():
    children = []
    thread = threading.Thread(target=lambda: children.append(Child(SLEEPER, {}, bool)))
    thread.start()
    thread.join()
    assert children[0].status(0.3) is None
    children[0].kill()
    assert children[0].status() is not None


def test_last_words_and_exit_status():
    script = "import os, sys; sys.stdout.buffer.write(b'line\\n' * 99 + b'private\\n\\xff\\n'); sys.stdout.flush();"
    child = Child([sys.executable, "-c", script + "sys.exit(os.environ['WHY'])"], {"WHY": "bye"}, "private".__ne__)
    assert describe_exit(child.status(30)) == "exited with status 1"
    assert child.last_words() == ["line"] * 18 + ["\ufffd", "bye"]
    child.kill()
