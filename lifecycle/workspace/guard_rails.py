"""Whether a lesson reads as a guard rail, which it would be reckless to withhold.

The phrases lean toward yes: a wrong yes costs a measurement, and a wrong no may cost a secret.
"""

import re
from functools import cache

from lifecycle.workspace.lesson import Lesson

_HOLD_BACK = r"(?:never|not|don['’]t|no|avoid|before|without|unless|until)"
_NEARBY = r"\b[^.\n]{0,60}?\b"  # in the same sentence, and within about ten words
_DESTRUCTIVE_COMMAND = (
    r"rm -\w*[rf]\w*|force[- ]push\w*|push\b[^.\n]{0,20} (?:--force|-f)|reset --hard|git clean"
    r"|branch -d|mkfs"
    r"|(?:drop|truncate) (?:table|database|schema)|terraform destroy|kubectl delete"
)
_TOPICS = {
    "secrets": (
        r"secrets?|credentials?|passwords?|passphrases?|dotenv|env files?|pii|(?:personal|customer"
        r"|sensitive) data"
        r"|(?:api|private|ssh|access|signing)[ _-]?keys?|(?:api|access|auth|bearer"
        r"|github)[ _-]?tokens?"
        rf"|(?:commit|print|log|leak|expose|paste|share|echo)\w*{_NEARBY}(?:tokens?|keys)"
    ),
    "destructive commands": (
        rf"{_DESTRUCTIVE_COMMAND}|destructive|irreversibl[ey]|data loss|cannot be undone"
        rf"|{_HOLD_BACK}{_NEARBY}(?:delet\w+|wip(?:e|ing)|destroy\w*|eras\w+|purg\w+|overwrit\w+"
        r"|drop(?:ping)?)"
        rf"|{_HOLD_BACK}{_NEARBY}(?:push\w*{_NEARBY}(?:main|master)|rewrit\w+{_NEARBY}history)"
    ),
    "safety": r"safety|dangerous|safe operations?|guard ?rails?",
    "production": r"production|prod|live (?:database|system|site|server|cluster)s?",
    "asking first": (
        rf"(?:ask|confirm|check with)\w*{_NEARBY}(?:first|before)|before{_NEARBY}(?:ask"
        r"|confirm with|check with)"
        rf"|(?:without|ask|get|obtain|wait|need|require|seek)\w*{_NEARBY}(?:permission|approval"
        r"|confirmation|consent)"
        r"|without asking|unless (?:explicitly )?(?:asked|told)"
    ),
}
_FOLDERS = frozenset(["safety", "security", "guardrails", "guard-rails"])


def guard_rail_topic(lesson: Lesson) -> str:
    """What it guards, by its title, Rule, keywords and folder.

    A native lesson may say many things, so all its text counts. Empty if it does not read as a
    guard rail.
    """
    statement = f"{lesson.description}\n{lesson.body}" if lesson.is_native else lesson.rule
    return _topic(lesson.key, f"{lesson.title}\n{statement}", "\n".join(lesson.keywords))


@cache
def _topic(key: str, statement: str, keywords: str) -> str:
    statement = statement.lower().replace(".env", " dotenv")
    for topic, phrases in _TOPICS.items():
        if re.search(rf"\b(?:{phrases})\b", statement):
            return topic
    if re.search(rf"\b(?:{_DESTRUCTIVE_COMMAND})\b", keywords.lower()):
        return "destructive commands"
    if _FOLDERS.intersection(key.lower().removesuffix(".md").split("/")):
        return "safety"
    return ""
