"""The queue in front of every engine."""

import pytest

from sakura.errors import Busy
from sakura.infers.admission import Admission


def granted(*tickets):
    return [ticket.granted.is_set() for ticket in tickets]


def test_slots_then_the_queue_then_a_refusal():
    admission = Admission(slots=2, max_queue=1)
    first, second, third = (admission.enter() for _ in range(3))
    assert granted(first, second, third) == [True, True, False]
    with pytest.raises(Busy):
        admission.enter()
    admission.leave(first)
    admission.leave(first)
    assert granted(third, admission.enter()) == [True, False]


def test_leaving_the_queue_frees_the_place():
    admission = Admission(slots=1, max_queue=1)
    running, waiting = admission.enter(), admission.enter()
    admission.leave(waiting)
    later = admission.enter()
    admission.leave(running)
    assert granted(waiting, later) == [False, True]


def test_an_interactive_request_overtakes_background_work_which_is_never_refused():
    admission = Admission(slots=1, max_queue=1)
    running, *background = (admission.enter(background=True) for _ in range(5))
    interactive = admission.enter()
    admission.leave(running)
    assert granted(interactive, *background) == [True, False, False, False, False]
    admission.leave(interactive)
    assert granted(*background) == [True, False, False, False]
