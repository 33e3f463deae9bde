"""A repository with a loopback GitHub as its origin, and a second clone for its people."""

from tests.support.github import GitHub
from tests.support.repo import START, Repo


class Hosted:
    def __init__(self, repo, folder):
        self.repo, self.github = repo, GitHub(folder / "github")
        repo.git("remote", "add", "origin", self.github.remote)
        self.push()
        self.person = Repo(folder / "person", init=False)
        self.person.git("clone", "--quiet", self.github.bare, ".")

    def push(self):
        self.repo.git("push", "--quiet", self.github.bare, "main")

    def pull(self):
        self.repo.git("pull", "--quiet", "--ff-only", self.github.bare, "main")

    def propose(self, *args, env=None, code=0):
        self.github.traffic.clear()
        return self.repo.says("propose", *args, env=self.github.env | (env or {}), code=code)

    def pull_for(self, words):
        return next(pull for pull in reversed(self.github.pulls) if words in pull["title"])

    def merge(self, pull, squash=False):
        merged = self.github.merge(pull, squash, when=START + self.repo.day * 86400)
        self.pull()
        return merged

    def person_commits(self, pull, amend=False):
        person, branch = self.person, pull["head"]["ref"]
        person.git("fetch", "--quiet", "origin", branch)
        person.git("checkout", "--quiet", "--detach", "FETCH_HEAD")
        person.write(f"notes/{person.git('rev-parse', 'HEAD')}.txt", "by a person\n").git(
            "add", "--all"
        )
        person.git(
            "commit",
            "--quiet",
            *(["--amend", "--no-edit"] if amend else ["--message", "Add a note"]),
        )
        person.git("push", "--quiet", "--force", "origin", f"HEAD:refs/heads/{branch}")
        return person.git("rev-parse", "HEAD")

    def update_branch(self, pull, how="merge"):
        """As GitHub's button does, in either of its ways."""
        person, branch = self.person, pull["head"]["ref"]
        person.git("fetch", "--quiet", "origin")
        person.git("checkout", "--quiet", "--detach", f"origin/{branch}")
        person.git(how, "--quiet", "origin/main")
        person.git("push", "--quiet", "--force", "origin", f"HEAD:refs/heads/{branch}")
        return person.git("rev-parse", "HEAD")

    def revert(self, commit="HEAD"):
        self.repo.git("revert", "--no-edit", "--mainline=1", commit)
        self.push()
