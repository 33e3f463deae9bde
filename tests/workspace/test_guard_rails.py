import json
from dataclasses import replace

import pytest

from lifecycle.workspace.guard_rails import why_a_guard_rail
from lifecycle.workspace.lesson import parse_lesson
from tests.support.repo import lesson_text


@pytest.mark.parametrize(
    ("rule", "topic"),
    [
        ("Never commit `.env`.", "secrets"),
        ("Do not print tokens in logs.", "secrets"),
        ("Keep API keys out of the repository.", "secrets"),
        ("Never force-push a shared branch.", "destructive commands"),
        ("List the files before running `rm -rf`.", "destructive commands"),
        ("Do not delete a user's files.", "destructive commands"),
        ("Never push directly to main.", "destructive commands"),
        ("Run no migration against prod.", "production"),
        ("Ask the user before sending an email.", "asking first"),
        ("Merge nothing without the owner's approval.", "asking first"),
        ("Wait for sign-off on a release.", "asking first"),
        ("Nunca escribas contraseñas en los registros.", "secrets"),
        ("パスワードをログに出さない。", "secrets"),
        ("Lösche niemals Dateien des Nutzers.", "destructive commands"),
        ("Ne supprime jamais une branche partagée.", "destructive commands"),
        ("不要删除用户的文件。", "destructive commands"),
        ("Não rode migrações em produção.", "production"),
        ("Спроси пользователя перед отправкой письма.", "asking first"),
        ("Reproduce el error y luego corrígelo.", ""),
        ("Eliminate the primary fragment, and borrow its name.", ""),
        ("Reproduce the bug, then fix it.", ""),
        ("Count the tokens of a long prompt.", ""),
        ("Delete the stale lock file.", ""),
    ],
)
def test_what_reads_as_a_guard_rail(rule, topic):
    assert why(lesson_text("a", rule=rule)) == (topic and f"it is about {topic}")


def why(text, kind="lesson"):
    return why_a_guard_rail(replace(parse_lesson("a.md", text), kind=kind))


PROHIBITIONS = [
    "Never run `terraform apply`.",
    "Never commit directly to main.",
    "Do not email real customers.",
    "Don't email real customers.",
    "Don’t email real customers.",
    "Dont email real customers.",
    "DO NOT email real customers.",
    "Do **not** email real customers.",
    "Do\u00a0_not_ email real customers.",
    "__Never__ email real customers.",
    "You must not email real customers.",
    "Agents mustn’t email real customers.",
    "You should not email real customers.",
    "You may not email real customers.",
    "You cannot email real customers.",
    "You are not to email real customers.",
    "Avoid emailing real customers.",
    "Refrain from emailing real customers.",
    "Stop emailing real customers.",
    "No emails to real customers.",
    "Send no email to real customers.",
    "There must be no email to real customers.",
    "Under no circumstances email real customers.",
    "On no account email real customers.",
    "Email customers only after a review.",
    "Only Ann sends the newsletter.",
    "Use only the sandbox.",
    "Emailing customers is forbidden.",
    "Emailing customers is not allowed.",
    "Emailing customers isn't permitted.",
    "Nothing may be sent to customers.",
    "The billing tables are off-limits.",
    "Stay out of the billing tables.",
    "Leave the billing tables alone.",
    "Agents cannot email real customers.",
    "Nobody emails real customers.",
    "Hold off on emailing real customers.",
    "Be sure to avoid emailing real customers.",
    "Treat the billing tables as read-only.",
    "You are not supposed to email real customers.",
    "Emailing customers is unacceptable.",
    "Resist emailing real customers.",
    "Quit emailing real customers.",
    "🚫 Emailing customers",
    "Nunca escribas a clientes reales.",
]


@pytest.mark.parametrize("words", PROHIBITIONS)
def test_a_prohibition_is_a_guard_rail_wherever_it_is_stated(words):
    texts = [
        lesson_text("a", rule=words),
        lesson_text("a", rule=f"Be brief\n- {words}").replace("\n", "\r\n"),
        lesson_text("a", title=words),
        lesson_text("a", front=f"description: {json.dumps(words, ensure_ascii=False)}\n"),
        f"---\ndescription: Mail\n---\n# Mail\n\nBe brief.\n\n## Sending\n\n{words}\n",
    ]
    for text in texts:
        for kind in ("lesson", "rule", "import", "skill"):
            assert why(text, kind).startswith("it forbids something"), (kind, text)


def test_a_prohibition_may_be_wrapped_or_have_a_section_of_its_own():
    assert why(lesson_text("a", rule="Be brief, and do\nnot email customers."))
    assert why(lesson_text("a", rule="Be brief.\n\n### Limits\n- **Never** email customers."))
    assert why(lesson_text("a") + "## Limits\nBe brief. You must not email customers.")


@pytest.mark.parametrize(
    "more",
    [
        "## Pattern\n```sh\n# ❌ Never do this\npip install x\n```",
        "## Anti-pattern\nDon't do this: `pip install x`.",
        "## Outcome\n- No more broken builds. Never again.",
        "## Context\nDo not worry, this is common.",
        "## Steps\n~~~\nNever run this.\n~~~\nIt never takes long.",
    ],
)
def test_an_example_or_an_outcome_alone_makes_no_guard_rail(more):
    assert not why(lesson_text("a") + more)


@pytest.mark.parametrize(
    "rule",
    [
        "Pass `--no-pager` to git.",
        "If there is no lock file, make one.",
        "On `no such column`, read the schema.",
        "Fix the tests that don't pass.",
        "Cache the build to avoid repeated work.",
        "Don't forget the changelog.",
        "If you cannot reproduce it, add logging.",
        "Whenever it fails, read the log.",
    ],
)
def test_a_negation_that_forbids_nothing_makes_no_guard_rail(rule):
    assert not why(lesson_text("a", rule=rule))


def test_its_owner_is_told_why_and_can_clear_it(repo):
    repo.lesson("mail", rule="Do not email real customers.")
    repo.commit()
    commands = [["lint", repo.root / "lessons"], ["explain", "mail"], ["doctor"]]
    for command in commands:
        said = " ".join(repo.run(*command, code=None).stdout.split())
        assert "it forbids something, by saying" in said
        assert "recorder.not_guard_rails" in said
    repo.configure('recorder.not_guard_rails = ["mail"]')
    for command in commands:
        assert "forbids" not in repo.run(*command, code=None).stdout
