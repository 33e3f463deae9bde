"""No secret is written to GitHub, even one that a lesson holds."""

from tests.support.repo import Plant
from tests.support.secrets import Fakes, leaks


def test_a_lessons_secret_is_in_no_title_body_comment_message_or_summary(repo, host, tmp_path):
    password = Fakes().password()
    url = f"postgres:{'//'}app:{password}@db"
    names = ["lock", f"{password}-login"]
    repo.lesson(names[0], rule=f"Connect to `{url}` first.")
    repo.lesson(names[1], ["login went wrong"], title="Log In", rule=f"Connect to {url} first.")
    plants = [Plant(names[0], 0.4, -0.15), Plant(names[1], 0.4, -0.15, signs=["login went wrong"])]
    hosted = host(repo.simulate(900, *plants))
    summary = tmp_path / "summary.md"
    hosted.propose(env={"GITHUB_STEP_SUMMARY": str(summary)})
    assert len(hosted.github.open) == len(names)
    messages = hosted.github.git("log", "--format=%s", "--all", "--not", "main")

    repo.replace("lessons/lock.md", "status:", f"confound_note: it is for {url}\nstatus:").commit()
    hosted.push()
    hosted.propose()
    written = [f"{pull['title']} {pull['body']}" for pull in hosted.github.pulls]
    for text in [*written, messages, str(hosted.github.comments), summary.read_text()]:
        assert "[a secret]" in text
        assert not leaks(password, text)
