"""Every action."""

from lifecycle.actions import archive, bundle, expand, narrow, policy, prune, refresh
from lifecycle.actions.interface import Action, CorpusAction, LessonAction, ReversibleAction
from lifecycle.actions.restore import Restore

# Narrow before archiving: harm through a broad keyword says nothing of the precise ones.
_REVERSIBLE: tuple[ReversibleAction, ...] = (narrow, archive, expand)
REVERSIBLE = {action.NAME: action for action in _REVERSIBLE}

# A lesson gets the first of these that comes up for it, as a proposal or held back.
LESSON_ACTIONS: tuple[LessonAction, ...] = (refresh, Restore(REVERSIBLE), *_REVERSIBLE)
CORPUS_ACTIONS: tuple[CorpusAction, ...] = (policy, bundle, prune)

_ALL: tuple[Action, ...] = (*LESSON_ACTIONS, *CORPUS_ACTIONS)
ACTIONS = {action.NAME: action for action in _ALL}
