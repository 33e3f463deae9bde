"""`split` changes nothing that the model reads, but for order."""

import json
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifecycle.workspace import markdown

MEMORY = """\
# Shop

An opening.

## Build & test
Run it:

````md
```sh
## not a heading
```
## nor this
````

### Deeper
~~~
## nor this one
~~~

<!--
## hidden
A note for people.
-->

## Style
See @docs/style.md

## Build, test!
Ask @alice.

Setext
------
Größe.

## Empty

## Names
---
Last line"""


def rules_in(repo):
    return sorted(path.name for path in (repo.root / ".claude/rules").iterdir())


@pytest.fixture
def project(repo):
    repo.write("CLAUDE.md", MEMORY).write("docs/style.md", "Two spaces.\n")
    return repo.write(".claude/rules/Names.md", "Mine.\n").commit()


def instructions(machine, repo):
    """The lines of them that the model reads, without the one that names each file."""
    (request,) = machine.claude(repo.root, "-p", "Go").sent()
    blocks = [block["text"] for block in json.loads(request)["messages"][0]["content"]]
    (text,) = [block for block in blocks if "An opening" in block]
    return Counter(
        line for line in re.split("\r?\n", text) if line and not line.startswith("Contents of")
    )


@pytest.mark.parametrize("resave", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")])
def test_the_real_agent_reads_the_same_lines(project, machine, resave):
    before = instructions(machine, project.write("CLAUDE.md", resave(MEMORY)))
    project.run("split")
    assert instructions(machine, project) == before
    assert before["Two spaces."] == 1
    assert len(rules_in(project)) == 5


def test_sections_become_rules_and_nothing_is_overwritten(project):
    assert "Would move 4 sections" in project.says("split", "--dry-run")
    assert project.git("status", "--porcelain") == ""
    assert "`Style` imports `docs/style.md`" in project.says("split")
    assert rules_in(project) == [
        "Names.md",
        "build-test-2.md",
        "build-test.md",
        "names-2.md",
        "setext.md",
    ]
    assert (
        project.read("CLAUDE.md")
        == "# Shop\n\nAn opening.\n\n## Style\nSee @docs/style.md\n\n## Empty\n\n"
    )
    assert project.read(".claude/rules/Names.md") == "Mine.\n"
    assert "No section can be moved" in project.commit().says("split")
    assert project.json("report")["data"]["problems"] == []


def test_frontmatter_is_no_section(repo):
    repo.write("CLAUDE.md", "---\nowner: me\n---\nHello.\n## One\nText.\n").run("split")
    assert (repo.read("CLAUDE.md"), rules_in(repo)) == ("---\nowner: me\n---\nHello.\n", ["one.md"])


@pytest.mark.parametrize(
    ("second", "rules"),
    [("## Two", ["three.md", "two.md"]), ("# Two", ["one.md", "three.md", "two.md"])],
)
def test_a_files_title_stays_and_a_first_topic_moves(repo, second, rules):
    repo.write("CLAUDE.md", f"# One\nA.\n{second}\nB.\n# Three\nC.\n").run("split")
    assert rules_in(repo) == rules


def test_a_deeper_level_gives_smaller_rules(project):
    project.run("split", "--level", "3")
    assert "deeper.md" in rules_in(project)


def test_agents_md_does_not_take_the_place_of_an_emptied_file(repo, machine):
    repo.write("CLAUDE.md", "## One\nAn opening.\n## Two\nMore.\n").write(
        "AGENTS.md", "For others.\n"
    )
    before = instructions(machine, repo)
    assert "Moved 1 section" in repo.says("split")
    assert instructions(machine, repo) == before


@pytest.mark.parametrize(
    ("file", "text", "why"),
    [
        (
            ".gitignore",
            ".claude/\n",
            "git ignores `.claude/rules/build-test-2.md` but not `CLAUDE.md`",
        ),
        ("gptme.toml", "[agent]\nname = 'a'\n", "gptme reads `CLAUDE.md` here too"),
        ("AGENTS.md", None, "is also `AGENTS.md`"),
    ],
)
def test_it_refuses_where_somebody_would_lose_the_sections(project, file, text, why):
    if text is None:
        (project.root / file).symlink_to("CLAUDE.md")
    else:
        project.write(file, text)
    assert why in project.commit().says("split", code=1)
    assert project.git("status", "--porcelain", "--ignored") == ""


LINES = [
    "# a",
    "## b",
    "### c",
    "```",
    "~~~",
    "<!--",
    "-->",
    "---",
    "",
    "text",
    "- ## d",
    "\x0c",
    "\u2028",
]


@given(st.lists(st.tuples(st.sampled_from(LINES), st.sampled_from(["\n", "\r\n", "\r"]))))
def test_the_sections_of_any_text_join_to_that_text(lines):
    text = "".join(line + ending for line, ending in lines)
    sections = markdown.sections(text, 2)
    assert "".join(section.text for section in sections) == text
    for section in sections:
        assert section.text.startswith(markdown.lines_of(text)[section.line - 1])
