"""Keep one plan's engine running."""

import logging
import threading
import time
from collections.abc import Callable
from enum import StrEnum

from sakura.errors import Busy, Cancelled, EngineDown, SakuraError, SetupError
from sakura.i18n import Text, first_line, msg, recognized, sentences, verbatim
from sakura.infers.admission import Admission
from sakura.infers.base import Backend
from sakura.infers.plan import Plan, Runs
from sakura.infers.session import Session
from sakura.infers.watchdog import TOO_SLOW, Checkup, Hung, Verdict, Watchdog
from sakura.utils.logs import without_text
from sakura.utils.metrics import Metrics

log = logging.getLogger(__name__)

CHECK_EVERY = 0.5
BACK_OFF = (0.0, 1.0, 2.0, 4.0, 8.0)
"""Seconds before each try at a restart. When all have failed, the state is failed."""
MOST_BARREN_LIVES = 15
"""Times in a row that an engine may start well and then die with no reply finished."""
REMOTE_PATIENCE = 600.0
"""Seconds after which a remote engine that is still away counts as failed. It is polled all the same."""

_CHECKUP_TRIES, _CHECKUP_PAUSE = 3, 0.2
"""One failed trial may be chance. The pauses also give other requests the time to get a token."""
_CHECKUP_TIMEOUT = 15.0
"""Seconds for that trial. It gets more while a slow engine may be reading other requests' prompts."""
_TRIAL_TIMEOUT = 900.0
"""A first request may spend minutes compiling kernels or paging in weights."""


class State(StrEnum):
    NONE = "none"
    DOWNLOADING = "downloading"
    LOADING = "loading"
    READY = "ready"
    RESTARTING = "restarting"
    FAILED = "failed"


class Restarter:
    """Starts the engine, then watches it from a thread and brings it back. It tells `report` each new state."""

    def __init__(
        self, plan: Plan, warm_up: Callable[[Session], None], report: Callable[["Restarter", State, Text], None]
    ) -> None:
        self.plan = plan
        self.backend: Backend | None = None
        self.watchdog = Watchdog(plan.hang_timeout)
        self._warm_up, self._report = warm_up, report
        self._retired = threading.Event()
        self._closing = threading.Lock()
        self._thread = threading.Thread(target=self._keep, name="supervisor", daemon=True)

    def start(self) -> None:
        try:
            self._bring_up()
        except BaseException as error:
            self._report(self, State.FAILED, msg("The engine failed: {cause}", cause=first_line(error)))
            self._close_backend()
            raise
        self._thread.start()

    def retire(self) -> None:
        """Restart nothing from now on. Open requests go on."""
        self._retired.set()
        self.watchdog.dismiss()

    def close(self, reason: Text, *, wait: bool = False) -> None:
        """End open requests with `reason`, and close the engine. `wait` also sits out a restart that is under way."""
        self.retire()
        self.watchdog.end(reason)
        if wait and self._thread.is_alive():
            self._thread.join()
        self._close_backend()

    def _bring_up(self) -> None:
        try:
            self._open_and_try()
        except Exception as error:
            if self._retired.is_set() or (fallback := self.plan.fallback()) is None:
                raise
            log.warning(
                msg(
                    "{engine} did not start, so {other} takes over. {cause}",
                    engine=self.plan.engine,
                    other=fallback.engine,
                    cause=_describe(error),
                )
            )
            self._close_backend()
            self.plan = fallback
            self._open_and_try()

    def _open_and_try(self) -> None:
        backend = self.backend = self.backend or self.plan.open()
        if not self._retired.is_set():
            self.watchdog = trial = Watchdog(max(_TRIAL_TIMEOUT, self.plan.hang_timeout))
            self._run_trial(backend, trial, lambda: False)
            self.watchdog = Watchdog(self.plan.hang_timeout, trial.reading_time, supervised=True)
        if self._retired.is_set():
            raise EngineDown(msg("The engine was stopped while it was loading."))
        self._report(self, State.READY, verbatim(""))

    def _run_trial(self, backend: Backend, watchdog: Watchdog, cancelled: Callable[[], bool]) -> None:
        """With a queue of its own, as other requests may hold every slot."""
        queue = Admission(1, 0)
        with Session(self.plan.model, backend, queue, queue.enter(), watchdog, Metrics(), cancelled) as session:
            self._warm_up(session)

    def _keep(self) -> None:
        barren_lives = 0
        while cause := self._watch():
            barren_lives = 0 if self.watchdog.replied else barren_lives + 1
            log.error(cause)
            if self.plan.runs is Runs.REMOTELY:
                back = self._poll(cause)
            elif barren_lives >= MOST_BARREN_LIVES:
                back = self._give_up(
                    cause, msg("It has failed {count} times in a row without finishing a reply.", count=barren_lives)
                )
            else:
                back = self._restart(cause, barren_lives)
            if not back:
                return
            log.info(msg("The engine is back"))

    def _watch(self) -> Text | None:
        """Wait for the engine to fail, and return the cause; or None, once retired."""
        watchdog = self.watchdog
        pause = CHECK_EVERY * (2 if self.plan.runs is Runs.REMOTELY else 1)  # Each check is a line in its log.
        while True:
            watchdog.alarm.wait(pause)
            checkups = watchdog.asked()
            heard, watchdog.heard = watchdog.heard, False
            if self._retired.is_set():
                return None
            cause = self._check() if checkups or not heard else None
            if checkups and not cause:
                cause = self._examine(checkups)
            if cause and not self._retired.is_set():
                return cause

    def _examine(self, checkups: list[Checkup]) -> Text | None:
        """Give failed requests a verdict, or return why the engine is down."""
        if failure := self._failed_trial():
            # A request can lose its engine a moment before the engine is seen to be gone.
            if cause := self._check():
                return cause
            if not self.watchdog.heard:
                return _blame(failure)
        self.watchdog.answer(checkups, Verdict.OVERLOADED if failure else Verdict.WELL)
        return None

    def _failed_trial(self) -> BaseException | None:
        """Ask for a translation that the engine is known to manage, which tells a bad request from a bad engine."""
        life, backend, brief = self.watchdog, self.backend, min(self.plan.hang_timeout, _CHECKUP_TIMEOUT)
        started = time.monotonic()

        def enough() -> bool:
            return self._retired.is_set() or (life.heard and time.monotonic() - started > brief)

        failure = None
        for _ in range(_CHECKUP_TRIES):
            try:
                if backend:
                    self._run_trial(backend, Watchdog(max(life.patience_left(), brief), life.reading_time), enough)
                return None
            except Exception as error:
                failure = error.__cause__ if isinstance(error, SetupError) and error.__cause__ else error
            if isinstance(failure, Hung | Busy | Cancelled) or self._retired.wait(_CHECKUP_PAUSE):
                break
        return failure

    def _check(self) -> Text | None:
        try:
            if backend := self.backend:
                backend.check()
        except Exception as error:
            return _describe(error)
        return None

    def _restart(self, cause: Text, barren_lives: int) -> bool:
        advice = msg("It is being restarted; try again shortly.")
        self._take_down(State.RESTARTING, sentences(first_line(cause), advice))
        first = BACK_OFF[min(max(barren_lives - 1, 0), len(BACK_OFF) - 1)]
        for delay in (first, *BACK_OFF[1:]):
            if self._retired.wait(delay):
                return False
            if not (failure := self._try_start()):
                return True
            self._close_backend()
            if self._retired.is_set():
                return False
            cause = failure
            log.error(msg("The engine did not start again. {cause}", cause=cause))
        advice = msg("It cannot be restarted: see the log, then load the model again.")
        on_page = msg(
            "It cannot be restarted. Close programs that use the graphics card, and press Use beside the model on the "
            "Model page."
        )
        return self._give_up(cause, advice.on_page(on_page))

    def _poll(self, cause: Text) -> bool:
        self._take_down(State.RESTARTING, sentences(first_line(cause), msg("Waiting for it to come back.")))
        patience: float | None = time.monotonic() + REMOTE_PATIENCE
        failed_trials = 0
        while not self._retired.wait(CHECK_EVERY + BACK_OFF[min(failed_trials, len(BACK_OFF) - 1)]):
            if not (failure := self._check()):
                if not (failure := self._try_start()):
                    return True
                failed_trials += 1
            if failure != cause and not self._retired.is_set():
                log.warning(cause := failure)
            if patience is not None and time.monotonic() > patience:
                patience = None
                self._give_up(cause, msg("It will be used again when it answers."))
        return False

    def _try_start(self) -> Text | None:
        try:
            self._bring_up()
        except Exception as error:
            return _describe(error)
        return None

    def _give_up(self, cause: Text, advice: Text) -> bool:
        log.error(sentences(msg("The engine has failed."), advice, cause))
        self._take_down(State.FAILED, sentences(first_line(cause), advice))
        return False

    def _take_down(self, state: State, detail: Text) -> None:
        self._report(self, state, detail)
        self.watchdog.end(detail, failed=True)
        if self.plan.runs is not Runs.REMOTELY:
            self._close_backend()

    def _close_backend(self) -> None:
        with self._closing:
            backend, self.backend = self.backend, None
            if backend is not None:
                try:
                    backend.close()
                except Exception:
                    log.exception("The engine did not close cleanly")


def _blame(failed_trial: BaseException) -> Text:
    if isinstance(failed_trial, Hung):
        cause = msg("The engine hung: it gives no token to any request.")
        return sentences(cause, msg("If it is only that slow, raise --hang_timeout.").on_page(TOO_SLOW))
    cause = recognized(without_text(_describe(failed_trial)))
    return sentences(
        msg("The engine fails every request."), cause if cause.endswith(".") else msg("{cause}.", cause=cause)
    )


def _describe(error: BaseException) -> Text:
    if not isinstance(error, SakuraError):
        log.debug("The engine failed", exc_info=error)
        return verbatim(repr(error))
    return error.message
