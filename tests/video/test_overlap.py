import threading
from itertools import count

import pytest

from videosegmenter.video.overlap import read_ahead, write_behind


def test_reading_runs_ahead_of_the_caller_but_not_far():
    numbers, ahead = count(), threading.Event()

    def source():
        for number in numbers:
            if number == 2:
                ahead.set()
            yield number

    with read_ahead(source()) as items:
        assert next(items) == 0
        assert ahead.wait(30)
    assert next(numbers) <= 5


def test_a_reading_error_comes_after_the_items_before_it():
    seen = []
    with pytest.raises(ZeroDivisionError), read_ahead(6 // number for number in (3, 2, 1, 0, 1)) as items:
        seen.extend(items)
    assert seen == [2, 3, 6]


def test_what_was_queued_is_written_when_the_caller_is_interrupted():
    written, release = [], threading.Event()
    with pytest.raises(KeyboardInterrupt), write_behind(lambda item: written.append(release.wait(30) and item)) as put:
        put("a")
        put("b")
        assert written == []
        release.set()
        raise KeyboardInterrupt
    assert written == ["a", "b"]


@pytest.mark.parametrize("numbers", [[3, 0], [3, 0, *[1] * 20]])
def test_a_writing_error_reaches_the_caller_and_ends_the_writing(numbers):
    written = []
    with pytest.raises(ZeroDivisionError), write_behind(lambda number: written.append(6 // number)) as put:
        for number in numbers:
            put(number)
    assert written == [2]
