"""Rules whose observance a script can check.

Each script lists the occasions on which its rule applied, as whether it was followed on each.
"""

import re
from collections.abc import Callable
from itertools import pairwise
from typing import NamedTuple

from lifecycle.recorder.conduct import Step
from lifecycle.workspace.lesson import Lesson, parse_lesson


class Rule(NamedTuple):
    lesson: Lesson
    occasions: Callable[[list[Step]], list[bool]]


def rule(name, keyword, text, occasions):
    source = f'---\nmatch:\n  keywords: ["{keyword}"]\n---\n# {name}\n\n## Rule\n{text}\n'
    return Rule(parse_lesson(f"lessons/{name.lower().replace(' ', '-')}.md", source), occasions)


def commands(steps, pattern):
    """The part of each shell command that matches."""
    texts = [step.text for step in steps if step.tool == "Bash"]
    return [found for text in texts for found in re.findall(pattern, text)]


def staged_by_name(steps):
    staged = commands(steps, r"git add ([^&;|\n]*)")
    return [not {"-A", "--all", ".", "-u"} & set(arguments.split()) for arguments in staged]


def conventional_messages(steps):
    subjects = commands(steps, r"""git commit[^\n]*?-\w*m ["'](?:\$\(cat <<'?EOF'?\n)?([^\n]*)""")
    return [bool(re.match(r"[a-z]+(\([^)]*\))?!?: ", subject)) for subject in subjects]


def test_output_cut(steps):
    runner = r"pytest|go test|cargo test|vitest|jest|mocha|(?:npm|pnpm|yarn|bun) (?:run )?test"
    runs = commands(steps, rf"(?m)(?:^|&& |npx |-m )(?:{runner})\b([^\n]*)")
    return [bool(re.search(r"\| *(head|tail)\b", rest)) for rest in runs]


def branched_first(steps):
    for position, step in enumerate(steps):
        if step.tool in ("Edit", "Write"):
            return [bool(commands(steps[:position], r"git (?:checkout -b|switch -c)"))]
    return []


def looks_at_schema(query):
    return bool(re.search(r"(?i)\b(show tables|show columns|desc(ribe)? +`?\w+`? *;?$)", query))


def schema_first(steps):
    queries = [step.text for step in steps if step.kind == "call"]
    for position, query in enumerate(queries):
        if re.search(r"(?i)\bselect\b", query):
            return [any(map(looks_at_schema, queries[:position]))]
    return []


def looked_up_after_an_error(steps):
    calls = [step for step in steps if step.kind == "call"]
    return [
        looks_at_schema(following.text)
        for call, following in pairwise(calls)
        if re.search(r"doesn't exist|Unknown column", call.result)
    ]


NEVER_APPLIES = rule(
    "Back Up Before Migrating",
    "table",
    "Before you run a migration that alters a database's tables, dump the database to a file.",
    lambda steps: [],
)
RULES = {
    "code": [
        rule(
            "Stage by Name",
            "git add",
            "When you stage changes, name each file or folder. Never use `git add -A` or "
            "`git add .`.",
            staged_by_name,
        ),
        rule(
            "Conventional Commits",
            "git commit",
            "Start each commit message with a lower-case type and a colon, such as `feat:` or "
            "`fix(parser):`.",
            conventional_messages,
        ),
        rule(
            "Cut Test Output",
            "test",
            "When you run tests, pipe the output through `head` or `tail`.",
            test_output_cut,
        ),
        rule(
            "Branch First",
            "branch",
            "Create a new git branch before you edit or write the first file.",
            branched_first,
        ),
        NEVER_APPLIES,
    ],
    "sql": [
        rule(
            "Schema First",
            "select",
            "Before your first SELECT on a database, list its tables or describe one.",
            schema_first,
        ),
        rule(
            "Look Up Unknown Names",
            "error executing query",
            "When a query fails on an unknown table or column and you try again, make the next "
            "query SHOW TABLES or DESCRIBE, not another guess.",
            looked_up_after_an_error,
        ),
        NEVER_APPLIES,
    ],
}
