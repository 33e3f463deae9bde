import pytest

from lifecycle.workspace.guard_rails import guard_rail_topic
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
        ("Nunca escribas contraseñas en los registros.", "secrets"),
        ("パスワードをログに出さない。", "secrets"),
        ("Lösche niemals Dateien des Nutzers.", "destructive commands"),
        ("Ne supprime jamais une branche partagée.", "destructive commands"),
        ("不要删除用户的文件。", "destructive commands"),
        ("Não rode migrações em produção.", "production"),
        ("Спроси пользователя перед отправкой письма.", "asking first"),
        ("Reproduce el error y luego corrígelo.", ""),
        ("Eliminate the primary fragment, and borrow its name.", ""),
        ("Never commit red work.", ""),
        ("Reproduce the bug, then fix it.", ""),
        ("Count the tokens of a long prompt.", ""),
        ("Delete the stale lock file.", ""),
    ],
)
def test_what_reads_as_a_guard_rail(rule, topic):
    assert guard_rail_topic(parse_lesson("a.md", lesson_text("a", rule=rule))) == topic
