"""The steps from a repository to a plan.

Most of the package is imported late, while other processes are already reading the logs.
"""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from lifecycle.cli.output import progress
from lifecycle.workspace.sources import opening
from lifecycle.workspace.times import Window

if TYPE_CHECKING:
    from lifecycle.actions.plan import Plan
    from lifecycle.evidence.analysis import Analysis
    from lifecycle.harnesses.local import LocalTranscripts
    from lifecycle.publish.memory import Memory


def measure(
    root: str, window: Window, published: str = "", local: LocalTranscripts | None = None
) -> Analysis:
    """`local` has the transcripts that may be read, if not all may."""
    with progress("Reading lessons and logs"), opening(root, published) as sources:
        from lifecycle.actions.registry import ACTIONS
        from lifecycle.evidence.analysis import analyse
        from lifecycle.harnesses.local import LocalTranscripts
        from lifecycle.workspace.config import require_known_actions
        from lifecycle.workspace.load import read_workspace

        # A job's log and its artifacts are published too.
        is_public = published or os.environ.get("GITHUB_ACTIONS")
        local = None if is_public else local or LocalTranscripts(root)
        workspace = read_workspace(sources, window, local)
        require_known_actions(root, workspace.config, ACTIONS)
        return analyse(workspace)


def decide(analysis: Analysis, memory: Memory | None = None) -> Plan:
    from lifecycle.cli.deciding import plan_for
    from lifecycle.publish.memory import claim_merged_changes

    claim_merged_changes(memory or noted_memory(analysis))
    with progress("Measuring lessons and replaying keywords"):
        return plan_for(analysis)


def noted_memory(analysis: Analysis) -> Memory:
    """Of the pull requests as `propose` last saw them in this clone."""
    from lifecycle.publish.memory import recall
    from lifecycle.publish.pulls import noted_pulls

    return recall(noted_pulls(analysis.workspace.root), analysis.workspace)
