"""Work on a second thread, for when both sides mostly wait for SQLite or git."""

import threading
from collections.abc import Callable
from typing import TypeVar

_Result = TypeVar("_Result")


def start(work: Callable[[], _Result]) -> Callable[[], _Result]:
    """Call what this returns for the result or the error. concurrent.futures would take 5 ms to load."""
    results: list[_Result] = []
    errors: list[BaseException] = []

    def run() -> None:
        try:
            results.append(work())
        except BaseException as error:
            errors.append(error)

    def wait() -> _Result:
        thread.join()
        if errors:
            raise errors[0]
        return results[0]

    thread = threading.Thread(target=run, daemon=True)
    thread.start()
    return wait
