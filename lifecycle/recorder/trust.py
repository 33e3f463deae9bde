"""Whether the user lets this repository's commands run.

The mark is in git's folder, so no clone brings it along.
"""

import os

from lifecycle.workspace.disk import replace_file
from lifecycle.workspace.places import private_path


def is_trusted(root: str) -> bool:
    return os.path.isfile(private_path(root, "trusted"))


def trust(root: str) -> None:
    replace_file(
        private_path(root, "trusted"),
        b"Delete this file to stop this repository's grader and judge from running.\n",
    )
