"""A request of several batches is one open request to a server that stops."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

from sakura.api.app import create_app
from sakura.api.auth import Credentials
from sakura.infers.supervisor import Plan, State, Supervisor
from sakura.settings import Settings
from tests.api.helpers import chinese, faithful
from tests.support.scripted import Scripted, scripted_model, wait_until

TEXTS = [f"{number}番目の朝だ。" for number in range(8)]


def test_a_long_text_is_finished_during_the_drain():
    backend, settings = Scripted(faithful, slots=2), Settings(text_length=10)
    backend.gate.clear()
    with closing(Supervisor(lambda session: None, 4)) as engine, ThreadPoolExecutor() as pool:
        engine.load(Plan(scripted_model(), "scripted", lambda: backend, drain_timeout=30))
        app = create_app(engine, settings, Credentials())
        with closing(app.extensions["jobs"]):
            response = pool.submit(app.test_client().post, "/v1/translate", json={"text": TEXTS})
            wait_until(lambda: backend.open_streams == 2)
            pool.submit(engine.drain).add_done_callback(lambda _: engine.close())
            wait_until(lambda: engine.state is State.NONE)
            refused = app.test_client().post("/v1/translate", json={"text": TEXTS})
            backend.gate.set()
            assert refused.status_code == 503
            assert response.result(30).json.get("text") == list(map(chinese, TEXTS))
