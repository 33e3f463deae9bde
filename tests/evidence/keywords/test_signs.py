"""A lesson that only describes its situation gets the phrase that a maintainer would write."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifecycle.evidence.keywords.line_kinds import Kind, kind_of
from lifecycle.evidence.keywords.senses import terms
from lifecycle.evidence.keywords.signs import Catalogue
from lifecycle.evidence.keywords.spans import whole_spans
from tests.support.terminal import helpful, live

# Other troubles, which come up as often whatever the lesson is about.
OTHERS = {
    "bash: line {n}: {name}: command not found": 0.08,
    "KeyError: '{name}'": 0.08,
    "error: config file not found": 0.06,
    "git commit -m 'Fix {name}'": 0.25,
    '    raise SyntaxWarning("no module named {name}")': 0.01,
}
CASES = {
    "an error's name": (
        "Python refuses to parse a file that was just edited.",
        "unexpected indent",
        "IndentationError: unexpected indent",
        "SyntaxError: '(' was never closed",
        "SyntaxError",
    ),
    "a message with a number": (
        "A unit test fails, and the report says at which element two lists differ.",
        "tuples differ",
        "AssertionError: tuples differ: ({n},) != ()",
        "First differing element {n}:",
        "first differing element",
    ),
    "a message with a value": (
        "The database rejects a query that names a column which does not exist.",
        "no such column",
        "sqlite3.OperationalError: no such column: {name}",
        "Error: Unknown column '{name}' in 'field list'",
        "unknown column",
    ),
    "other words for the same": (
        "The agent is not allowed to write to a path, for lack of privileges.",
        "operation not permitted",
        "chmod: /srv/{name}: operation not permitted",
        "mkdir: /opt/{name}: Permission denied",
        "permission denied",
    ),
    "a trouble that needs no subject": (
        "Local and remote history have diverged.",
        "non-fast-forward",
        " ! [rejected] {name} (non-fast-forward)",
        "Your branch and 'origin/{name}' have diverged,",
        "have diverged",
    ),
    "a trouble that a name parts from its subject": (
        "The table does not exist.",
        "no such table",
        "Error: no such table: {name}",
        "Error 1146: Table 'shop.{name}' doesn't exist",
        "doesn't exist",
    ),
    "a bare failure of the subject": (
        "One of several tool calls fails, and the others are lost.",
        "cancelled: parallel",
        "Error: cancelled: parallel call {n}",
        "<tool_use_error>Sibling tool call errored</tool_use_error>",
        "sibling tool call errored",
    ),
    "a family of numbered errors": (
        "The TypeScript compiler reports an error.",
        "is not assignable",
        "Type {name} is not assignable to type {name}",
        "src/{name}.ts({n},1): error TS2{n}0: {name}",
        "error TS",
    ),
    "a flag": (
        "The agent bypasses the commit hooks to get a change in.",
        "husky=0",
        "husky=0 git commit -m {name}",
        "git commit --no-verify -m 'Fix {name}'",
        "git commit --no-verify",
    ),
    "a command": (
        "A push to the remote is forced after a rebase.",
        "push -f ",
        "git push -f origin {name}",
        "git push --force origin {name}",
        "git push --force",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_a_sibling_sign_is_found_though_it_never_shares_a_session(repo, case):
    detection, keyword, known, sibling, phrase = CASES[case]
    repo.lesson("care", [keyword], detection=detection, title="Take Care", rule="Look twice.")
    proposal = live(repo, helpful("care", [known, sibling]), common=OTHERS).proposals()[
        "expand", "care"
    ]
    assert proposal["add"] == [phrase]
    assert proposal["projected_rate"] == pytest.approx(0.15, abs=0.04)
    assert "It says what the lesson describes" in proposal["body"]


def lock_lesson(repo, keywords):
    detection = "A tool says that the lock file is missing."
    return repo.lesson("lock", keywords, detection=detection, title="Restore It", rule="Look.")


def test_the_same_trouble_of_another_thing_or_in_source_code_is_no_sign(repo):
    lock_lesson(repo, ["no lockfile here"])
    common = OTHERS | {'    raise OSError("lock file not found")': 0.1}
    live(repo, helpful("lock", ["error: no lockfile here"]), common=common)
    assert repo.findings()["lock"]["verdict"] == "helpful"
    assert ("expand", "lock") not in repo.proposals()


def test_a_sign_goes_to_the_lesson_that_describes_it_best(repo):
    detection = "An edit fails, as the old text is missing from the file."
    repo.lesson("edit", ["no match for the edit"], detection=detection, title="Reread")
    repo.lesson("path", ["no such file"], detection="The file does not exist.", title="List")
    plants = [
        helpful("edit", ["error: no match for the edit"]),
        helpful("path", ["cat: x: no such file", "Error: File does not exist: {name}"]),
    ]
    proposals = live(repo, *plants).proposals()
    assert proposals["expand", "path"]["add"] == ["file does not exist"]
    assert ("expand", "edit") not in proposals


def test_a_narrowing_offers_the_precise_phrase_and_shows_the_lines_of_both(repo):
    lock_lesson(repo, ["is missing"])
    plant = helpful("lock", ["error: lock file is missing: {name}"])
    plant.rate, plant.off_topic, plant.effect = 0.06, -0.05, 0
    common = {"The {name} page is missing a heading": 0.4}
    proposal = live(repo, plant, common=common).proposals()["narrow", "lock"]
    assert (proposal["remove"], proposal["add"]) == (
        ["is missing"],
        ["lock file is missing"],
    )
    assert "would stop matching lines such as:\n\n- `The " in proposal["body"]
    assert "would match lines such as:\n\n- `error: lock file is missing: " in proposal["body"]


def test_a_phrase_in_claude_md_is_offered_where_transcripts_show_that_file_is_not_matched(repo):
    detection, keyword, known, sibling, phrase = CASES["a command"]
    repo.lesson("care", [keyword], detection=detection).write("CLAUDE.md", f"Never run {phrase}.")
    assert live(repo, helpful("care", [known, sibling])).proposals()["expand", "care"]["add"] == [
        phrase
    ]


@pytest.mark.parametrize(
    ("line", "kind"),
    [
        ("src/a.ts(3,7): error TS2304: Cannot find name 'x'.", Kind.COMPLAINT),
        ("\x1b[31mfatal: not a git repository\x1b[0m", Kind.COMPLAINT),
        ("grep: option requires an argument -- 'e'", Kind.COMPLAINT),
        ("Your branch and 'origin/main' have diverged,", Kind.OUTPUT),
        ("cd web && npm run build", Kind.COMMAND),
        ("- If the build fails, tell the user", Kind.PROSE),
        ('   12→\t\treturn errors.New("file not found")', Kind.LISTING),
        ('a.py:12:    raise ValueError("Error: no such user")', Kind.LISTING),
        ("+    except SyntaxError:", Kind.LISTING),
    ],
)
def test_lines_are_told_apart(line, kind):
    assert kind_of(line) == kind


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("could not be found", "doesn't exist"),
        ("ModuleNotFoundError", "missing package failure"),
        ("is never used", "unused"),
        ("timed out", "deadline"),
    ],
)
def test_wordings_of_one_sense_are_alike(one, other):
    def senses(text):
        return sorted(min(term.senses) for term in terms(text))

    assert senses(one) == senses(other)


words = st.sampled_from(["not", "is", "file", "found", "the", "'x y'", "3", ":", "a/b", "getIt"])


@given(st.lists(st.lists(words | st.text(max_size=5)).map(" ".join), max_size=5))
def test_every_phrase_that_is_cut_out_stands_in_its_line_as_it_is(lines):
    catalogue = Catalogue()
    for line in lines:
        catalogue.add(line, kind_of(line), 3)
    for span in whole_spans(catalogue.clauses.items()):
        assert any(span.text.lower() in line.lower() for line in lines)


def test_the_same_words_from_another_kind_of_tool_are_no_sign(repo):
    detection = "The database rejects a value, as its type does not match that of the field."
    repo.lesson("schema", ["could not coerce"], detection=detection, title="Read It")
    common = {"src/{name}.ts({n},1): error TS2322: Type mismatch": 0.1}
    plant = helpful("schema", ["SQL error: could not coerce {name}", "SQL error: wrong field type"])
    proposal = live(repo, plant, common=common).proposals()["expand", "schema"]
    assert proposal["add"] == ["wrong field type"]
