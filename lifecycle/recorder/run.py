"""The coins of native lessons, which are flipped once for a process, before the agent starts."""

import uuid
from collections.abc import Callable, Sequence

from lifecycle.recorder.experiment import draw, is_kept
from lifecycle.recorder.index import Index, Native
from lifecycle.recorder.session import Run


def flip(
    index: Index, absent: Sequence[str], can_withhold: Callable[[Native], bool], seed: str = ""
) -> Run:
    """A few lessons are picked by lot, and only those get a coin.

    So a session lacks only a few, and yet no coin depends on another. The lot favours a lesson in
    proportion to its rate, as in Efraimidis and Spirakis's weighted sampling.
    """
    run = Run(id=str(uuid.uuid4()), rates={}, withheld=[], absent=list(absent))
    seed = seed or run["id"]
    candidates = [lesson for lesson in index.natives if lesson.rate and lesson.path not in absent]
    candidates.sort(key=lambda lesson: -(draw(seed, f"lot\n{lesson.path}") ** (1 / lesson.rate)))
    for lesson in candidates:
        if len(run["rates"]) == index.settings.max_withheld_rules:
            break
        if can_withhold(lesson):
            run["rates"][lesson.path] = lesson.rate
            if not is_kept(seed, lesson.path, lesson.rate):
                run["withheld"].append(lesson.path)
    return run


def resumed(index: Index, run: Run) -> Run:
    """The same coins, but a lesson that has since become a guard rail is shown."""
    may_be_withheld = {lesson.path for lesson in index.natives if lesson.rate}
    return Run(
        id=run["id"],
        rates={path: rate for path, rate in run["rates"].items() if path in may_be_withheld},
        withheld=[path for path in run["withheld"] if path in may_be_withheld],
        absent=run["absent"],
    )
