"""A loopback GitHub over a real bare repository.

It pages, rate-limits, and fails wherever it is told to.
"""

import base64
import json
import os
import re
import subprocess
import tempfile
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

TOKEN, NAME = "ghs_loopback0secret0token", "Octo/Agent"
NOW = "2026-06-01T00:00:00Z"


class Refusal(Exception):
    def __init__(self, status, message, headers=None, **more):
        self.reply = status, {"message": message, **more}, headers or {}


class GitHub:
    def __init__(self, folder):
        self.folder, self.bare = folder, folder / f"{NAME}.git"
        subprocess.run(
            ["git", "init", "--quiet", "--bare", "--initial-branch=main", self.bare], check=True
        )
        self.pulls, self.comments, self.traffic, self.signed, self.graphql = [], {}, [], set(), []
        self.page_size, self.checks_pending = 100, True
        self.is_unstable = False  # a check that is not required is running
        self.sees_teams = True
        self.closers = {}  # the type of user that closed a pull request, by its number
        self.before = self.after = lambda method, path: None  # either may raise a Refusal
        self.server = ThreadingHTTPServer(
            ("127.0.0.1", 0), type("Handler", (_Handler,), {"github": self})
        )
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        self.remote = f"{self.url}/{NAME}.git"
        self.env = {
            "GITHUB_TOKEN": TOKEN,
            "GITHUB_API_URL": f"{self.url}/api/v3",
            "GITHUB_REPOSITORY": NAME,
        }
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def stop(self):
        self.server.shutdown()
        self.server.server_close()

    def git(self, *args, stdin=None, env=None):
        options = {
            "input": stdin,
            "capture_output": True,
            "text": True,
            "env": os.environ | (env or {}),
        }
        return subprocess.run(["git", *args], cwd=self.bare, **options).stdout.strip()

    def tip(self, branch):
        return self.git("rev-parse", "--verify", "--quiet", f"refs/heads/{branch}")

    @property
    def open(self):
        return [pull for pull in self.pulls if pull["state"] == "open"]

    @property
    def writes(self):
        return [
            (c["method"], c["path"])
            for c in self.traffic
            if c["method"] != "GET" and "upload-pack" not in c["path"]
        ]

    def add_pull(self, branch, title="", body="", state="open", owner=NAME, draft=False):
        number = len(self.pulls) + 1
        self.pulls.append(
            {
                "id": number,
                "number": number,
                "node_id": f"PR_{number}",
                "state": state,
                "title": title,
                "body": body,
            }
            | {
                "url": f"{self.url}/api/v3/repos/{NAME}/pulls/{number}",
                "html_url": f"{self.url}/{NAME}/pull/{number}",
            }
            | {
                "head": {
                    "ref": branch,
                    "label": branch,
                    "sha": self.tip(branch) if title else "",
                    "repo": {"full_name": owner},
                }
            }
            | {
                "base": {"ref": "main", "repo": {"full_name": NAME}},
                "merged_at": None,
                "auto_merge": None,
                "draft": draft,
            }
            | {"labels": [], "requested_reviewers": []}
        )
        return self.pulls[-1]

    def _sync(self):
        for pull in self.open:
            if pull["head"]["repo"]["full_name"] == NAME:
                tip = self.tip(pull["head"]["ref"])
                pull["head"]["sha"] = tip or pull["head"]["sha"]
                if tip in ("", self.tip("main")):
                    pull["state"] = "closed"

    def merge(self, pull, squash=False, when=None):
        """False on a conflict."""
        main, head = self.tip("main"), self.tip(pull["head"]["ref"])
        tree = self._merged_tree(main, head)
        if tree:
            parents = ["-p", main] + ["-p", head] * (not squash)
            env = {"GIT_COMMITTER_DATE": f"{int(when)} +0000"} if when else {}
            self.git(
                "update-ref",
                "refs/heads/main",
                self.git("commit-tree", *parents, "-m", "Merge", tree, env=env),
            )
            self.git("update-ref", f"refs/pull/{pull['number']}/head", head)
            pull |= {"state": "closed", "merged_at": NOW}
            pull["head"]["sha"] = head
        return bool(tree)

    def _merged_tree(self, main, head):
        """Empty on a conflict. `merge-tree --write-tree` would take git 2.38."""
        scratch = self.folder / "merging"
        self.git("worktree", "add", "--detach", scratch, main)
        self.git("-C", scratch, "merge", "--no-commit", "--no-ff", head)
        tree = self.git("-C", scratch, "write-tree")
        self.git("worktree", "remove", "--force", scratch)
        return tree

    def answer(self, method, path, query, data):
        if path == "/api/graphql":
            return 200, self._graphql(data), {}
        found = re.fullmatch(rf"(?i)/api/v3/repos/{NAME}(.*)", path)
        route = re.sub(r"/(\d+|[0-9a-f]{40}|(?<=refs/).*)(?=/|$)", "/N", found[1]) if found else "?"
        number = re.search(r"/(?:pulls|issues)/(\d+)", path)
        pull = self.pulls[int(number[1]) - 1] if number else None
        match method, route:
            case "GET", "":
                return 200, {"full_name": NAME, "default_branch": "main"}, {}
            case "GET", "/pulls":
                self._sync()
                state = query.get("state", "open")
                return self._page(
                    path,
                    query,
                    [pull for pull in self.pulls[::-1] if state in ("all", pull["state"])],
                )
            case "POST", "/pulls":
                if any(
                    p["head"]["ref"] == data["head"] and p["head"]["repo"]["full_name"] == NAME
                    for p in self.open
                ):
                    exists = f"A pull request already exists for Octo:{data['head']}."
                    raise Refusal(
                        422, "Validation Failed", errors=[{"code": "custom", "message": exists}]
                    )
                if not self.tip(data["head"]) or len(data["body"]) > 65536:
                    raise Refusal(422, "Validation Failed", errors=[{"code": "invalid"}])
                return (
                    201,
                    self.add_pull(
                        data["head"], data["title"], data["body"], draft=data.get("draft", False)
                    ),
                    {},
                )
            case "GET" | "PATCH", "/pulls/N":
                pull |= data or {}
                return 200, pull, {}
            case "PUT", "/pulls/N/merge":
                assert data["sha"] == self.tip(pull["head"]["ref"])
                return (
                    200,
                    {
                        "merged": self.merge(pull, squash=True),
                        "sha": self.tip("main"),
                        "message": "Merged",
                    },
                    {},
                )
            case "POST", "/pulls/N/requested_reviewers":
                if data.get("team_reviewers") and not self.sees_teams:
                    unresolved = "Could not resolve to a node with the global id of 'T_1'."
                    raise Refusal(422, "Validation Failed", errors=[unresolved])
                pull["requested_reviewers"] += [
                    {"login": name} for name in data.get("reviewers", [])
                ]
                return 201, pull, {}
            case "GET", "/issues/N":
                closer = {"login": "closer", "type": self.closers.get(pull["number"], "User")}
                return 200, {"number": pull["number"], "closed_by": closer}, {}
            case "POST", "/issues/N/labels":
                pull["labels"] += [{"name": name} for name in data["labels"]]
                return 200, pull["labels"], {}
            case "GET", "/issues/N/comments":
                return self._page(path, query, self.comments.get(pull["number"], []))
            case "POST", "/issues/N/comments":
                self.comments.setdefault(pull["number"], []).append(
                    comment := {"id": len(self.traffic) + 1, **data}
                )
                return 201, comment, {}
            case _ if route.startswith("/git/"):
                return self._git_data(method, route, found[1], data)
        raise Refusal(404, "Not Found")

    def _page(self, path, query, items):
        size, page = min(int(query.get("per_page", 30)), self.page_size), int(query.get("page", 1))
        link = (
            {"Link": f'<{self.url}{path}?page={page + 1}&per_page={size}>; rel="next"'}
            if page * size < len(items)
            else {}
        )
        return 200, items[(page - 1) * size : page * size], link

    def _git_data(self, method, route, path, data):
        match method, route:
            case "GET", "/git/commits/N":
                return (
                    200,
                    {
                        "sha": path[-40:],
                        "tree": {"sha": self.git("rev-parse", f"{path[-40:]}^{{tree}}")},
                    },
                    {},
                )
            case "POST", "/git/trees":
                with tempfile.TemporaryDirectory() as scratch:
                    env = {"GIT_INDEX_FILE": f"{scratch}/index"}
                    self.git("read-tree", data["base_tree"], env=env)
                    for item in data["tree"]:
                        blob = self.git("hash-object", "-w", "--stdin", stdin=item["content"])
                        self.git(
                            "update-index",
                            "--add",
                            "--cacheinfo",
                            item["mode"],
                            blob,
                            item["path"],
                            env=env,
                        )
                    return 201, {"sha": self.git("write-tree", env=env)}, {}
            case "POST", "/git/commits":
                sha = self.git(
                    "commit-tree", "-p", data["parents"][0], data["tree"], stdin=data["message"]
                )
                if not data.keys() & {"author", "committer"}:
                    self.signed.add(sha)
                return 201, {"sha": sha}, {}
            case "POST", "/git/refs":
                self.git("update-ref", data["ref"], data["sha"])
                return 201, {"ref": data["ref"]}, {}
            case "DELETE", "/git/refs/N":
                self.git("update-ref", "-d", path.removeprefix("/git/"))
                return 204, None, {}
        raise Refusal(404, "Not Found")

    def _graphql(self, data):
        name = re.search(r"(en|dis)ablePullRequestAutoMerge", data["query"])[0]
        if self.is_unstable or not self.checks_pending:
            status = "unstable" if self.is_unstable else "clean"
            message = f"Pull request Pull request is in {status} status"
            return {"errors": [{"type": "UNPROCESSABLE", "message": message}]}
        pull = next(
            pull
            for pull in self.pulls
            if pull["node_id"] == data["variables"]["input"]["pullRequestId"]
        )
        pull["auto_merge"] = {"merge_method": "squash"} if name.startswith("en") else None
        return {"data": {name: {}}}


class _Handler(BaseHTTPRequestHandler):
    def handle_any(self):
        github, url = self.github, urlsplit(self.path)
        raw, is_git = self._body(), ".git/" in url.path
        call = {"method": self.command, "path": url.path, "query": dict(parse_qsl(url.query))}
        github.traffic.append(call)
        try:
            self._authorize(is_git)
            github.before(self.command, url.path)
            if is_git:
                reply = self._git(url, raw)
            else:
                call["data"] = json.loads(raw or "null")
                reply = github.answer(self.command, url.path, call["query"], call["data"])
            github.after(self.command, url.path)
        except Refusal as refusal:
            reply = refusal.reply
        status, body, headers = reply
        if not isinstance(body, bytes):
            body, headers = (
                b"" if body is None else json.dumps(body).encode(),
                {"Content-Type": "application/json"} | headers,
            )
            call |= {"status": status, "reply": json.loads(body or "null")}
        self.send_response(status)
        for name, value in (headers | {"Content-Length": len(body)}).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    do_GET = do_POST = do_PATCH = do_PUT = do_DELETE = handle_any

    def _body(self):
        if self.headers.get("Transfer-Encoding") != "chunked":
            return self.rfile.read(int(self.headers.get("Content-Length", 0)))
        body = b""
        while size := int(self.rfile.readline(), 16):
            body += self.rfile.read(size + 2)[:-2]
        return body

    def _authorize(self, is_git):
        given = self.headers.get_all("Authorization") or [""]
        if len(given) > 1:
            raise Refusal(400, "Duplicate header: Authorization")
        if given[0].split(" ")[-1] != (
            base64.b64encode(f"x-access-token:{TOKEN}".encode()).decode() if is_git else TOKEN
        ):
            raise Refusal(401, "Bad credentials")
        if self.path.endswith("/user"):
            raise Refusal(403, "Resource not accessible by integration")

    def _git(self, url, raw):
        env = {
            "GIT_PROJECT_ROOT": str(self.github.folder),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "bot",
        }
        env |= {
            "PATH_INFO": url.path,
            "QUERY_STRING": url.query,
            "REQUEST_METHOD": self.command,
            "PATH": os.environ["PATH"],
        }
        env |= {
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "CONTENT_LENGTH": str(len(raw)),
        }
        env |= {"HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", "")}
        output = subprocess.run(
            ["git", "http-backend"], input=raw, env=env, capture_output=True
        ).stdout
        head, _, body = output.partition(b"\r\n\r\n")
        headers = dict(line.split(": ", 1) for line in head.decode().splitlines())
        return int(headers.pop("Status", "200")[:3]), body, headers

    def log_message(self, *args):
        pass
