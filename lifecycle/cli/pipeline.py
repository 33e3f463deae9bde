"""The steps from a repository to a plan. Commands import this late, as it brings in numpy."""

import os

from lifecycle.actions.plan import Plan, make_plan
from lifecycle.actions.registry import ACTIONS
from lifecycle.cli.output import progress
from lifecycle.evidence.analysis import Analysis, analyse
from lifecycle.evidence.survey import survey
from lifecycle.harnesses.local import LocalTranscripts
from lifecycle.publish.memory import Memory, claim_merged_changes, recall
from lifecycle.publish.pulls import noted_pulls
from lifecycle.workspace.config import require_known_actions
from lifecycle.workspace.load import load_workspace
from lifecycle.workspace.times import Window


def measure(root: str, window: Window, published: str = "") -> Analysis:
    with progress("Reading lessons and logs"):
        workspace = load_workspace(root, window, published, _local_transcripts(root, published))
        require_known_actions(root, workspace.config, ACTIONS)
        return analyse(workspace)


def _local_transcripts(root: str, published: str) -> LocalTranscripts | None:
    """None where what is printed will be published, as a job's log and its artifacts are."""
    return None if published or os.environ.get("GITHUB_ACTIONS") else LocalTranscripts(root)


def decide(analysis: Analysis, memory: Memory | None = None) -> Plan:
    claim_merged_changes(memory or noted_memory(analysis))
    with progress("Measuring lessons and replaying keywords"):
        return make_plan(survey(analysis))


def noted_memory(analysis: Analysis) -> Memory:
    """Of the pull requests as `propose` last saw them in this clone."""
    return recall(noted_pulls(analysis.workspace.root), analysis.workspace)
