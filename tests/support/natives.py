"""A repository with each kind of guidance that Claude Code loads by itself."""

import itertools
import uuid

from lifecycle.recorder.index import load_index
from lifecycle.recorder.run import flip

PLAIN = ".claude/rules/style/names (new).md"
SCOPED = ".claude/rules/python.md"
IMPORT = "docs/commits.md"
SKILL = ".claude/skills/changelog/SKILL.md"
# The words by which each shows in a request.
WORDS = {
    PLAIN: "Name things after their purpose.",
    SCOPED: "Annotate every function.",
    IMPORT: "Write commit subjects in the imperative.",
    SKILL: "Adds an entry: use it when behaviour changes.",
}
SKILL_BODY = "Put the newest entry at the top."


def with_natives(repo):
    repo.write("CLAUDE.md", f"# Project\n\nSee @{IMPORT}, and be brief.\n")
    repo.write(PLAIN, f"# Names\n\n{WORDS[PLAIN]}\n")
    repo.write(SCOPED, f'---\npaths:\n  - "src/**/*.{{py,pyi}}"\n---\n{WORDS[SCOPED]}\n')
    repo.write(IMPORT, f"{WORDS[IMPORT]}\n")
    repo.write(SKILL, f"---\nname: changelog\ndescription: {WORDS[SKILL]}\n---\n{SKILL_BODY}\n")
    return repo.write("src/app.py", "x = 1\n")


def session_withholding(repo, *withheld, skip=0):
    """An id with which `run` withholds just these."""
    index = load_index(str(repo.root))
    sessions = (str(uuid.UUID(int=number * 7919 + 1, version=4)) for number in range(100_000))
    fitting = (
        session
        for session in sessions
        if set(flip(index, [], lambda _: True, session)["withheld"]) == set(withheld)
    )
    return next(itertools.islice(fitting, skip, None))
