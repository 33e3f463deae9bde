"""Reads words for what they mean, so that `no such file` can be known for a missing path."""

import re
from collections import defaultdict
from functools import cache
from itertools import chain
from typing import NamedTuple

from Stemmer import Stemmer

from lifecycle.evidence.keywords.words import FUNCTION_WORDS

# Each line names a sense, and then lists its wordings, in any inflection. In those, "not" stands
# for every negation, from "cannot" to "failed to". All are by judgement.

# What can be wrong with anything, and so says little until it is known what is.
_COMMON_TROUBLES = """
absent: missing, not found, no such, not exist, nonexistent, not there, not present, not locate,
    not installed, not available, unavailable, unknown, undefined, not defined, undeclared,
    not declared, unresolved, not resolve, unrecognized, unrecognised, not recognized, not known,
    absent, nowhere, lack, no, enoent, not set, unset, gone, 404
present: already exist, already, duplicate, eexist, eaddrinuse, taken, occupied, twice, redeclared,
    redefined, clash
refused: refuse, reject, decline, bounce, turn down, econnrefused, deny
invalid: invalid, malformed, illegal, bad, wrong, incorrect, not valid, corrupt, garbled
unexpected: unexpected, not expect, stray
syntax: syntax, parse, parser, unterminated, unclosed, unbalanced
mismatch: mismatch, not match, differ, different, difference, disagree, incompatible,
    not compatible, not equal, inconsistent, not fit, not satisfy, not accept, not assignable, wrong
excess: too many, too large, too big, too long, exceed, overflow, maximum, exhaust, huge, oversized,
    wrong number
shortage: not enough, too few, insufficient, run out, no space, enospc, wrong number
stale: stale, outdated, out of date, behind, obsolete, deprecated
empty: empty, null, nil, undefined
unsupported: unsupported, not supported, not implemented
killed: kill, terminate, abort, sigkill, sigterm, pkill, killall, interrupt, cancel
"""
# What is a situation by itself.
_TELLING_TROUBLES = """
denied: permission denied, access denied, not permitted, forbidden, eacces, eperm, permission,
    privilege, 403
unauthorized: unauthorized, unauthorised, not authorized, not authenticated, unauthenticated, 401
timeout: timeout, timed out, time limit, deadline, etimedout, hang
truncated: truncate, cut off, cut, clip, elide
unused: unused, unreferenced, not referenced, dead code
conflict: conflict, unmerged, not merged
diverged: diverge, not fast forward, non fast forward
crash: panic, segfault, segmentation fault, core dump
unreachable: unreachable, not reach, not connect, not establish, econnrefused, disconnect, offline
unchecked: unchecked, not checked, unhandled, not handled, uncaught, not caught
ambiguous: ambiguous, not unique, not tell
dirty: dirty, uncommitted, local changes
throttled: rate limit, throttle, too many requests, 429
deadlock: deadlock
"""
_OTHERS = """
failure: not, error, fail, failure, exception, fatal, err, problem, complain, complaint,
    break, broken, red, trouble, crash, diagnostic
warning: warning, warn
file: file, path, directory, folder, dir, filename, location
module: module, package, library, dependency, import, crate, gem
command: command, program, executable, binary, utility, tool, script
option: option, flag, argument, switch, parameter, arg
member: attribute, property, member, field, method, key, export
column: column, field
table: table, relation
name: name, identifier, symbol, variable
function: function, method, callable, signature
text: string, text, content, span
output: output, result, response, log
test: test, spec, suite
assertion: assert, assertion, expect, expectation
type: type, typecheck, typing
build: build, compile, compiler, compilation
lint: lint, linter, eslint, ruff, clippy, flake, pylint, golangci
format: format, formatter, prettier, gofmt, fmt, rustfmt, style
indentation: indent, indentation, whitespace
end: end of file, end of input, eof
space: space, disk, device, storage
memory: memory, heap, oom, ram
connection: connection, connect, socket, network
host: host, hostname, dns, server, service
port: port, address
credentials: credential, authentication, auth, authenticate, login, log in, token, api key, password
remote: remote, origin, upstream
repository: repository, repo
pull-request: pull request, pr
hook: hook, precommit, no verify, husky
patch: patch, hunk, edit, replace, replacement, diff
change: change, modify, edit, alter
remove: remove, delete, rm, removal, wipe, erase, drop, discard, clean, unlink, restore, reset,
    throw away
stage: stage, add
all: all, everything, entire, whole, every, -a
force: force, forcibly, hard, unconditional, -f, -rf, -fr
recursive: recursive, -r, -rf, -fr
skip: skip, bypass, disable, no verify, suppress, silence, ignore
install: install, reinstall, add
update: update, upgrade, regenerate, -u
rewrite: amend, rewrite
wait: wait, sleep, poll, pause, watch
need: need, require, want
typescript: typescript, tsc, ts
python: python, py
http: http, api, endpoint
retry: retry, again, rerun
run: run, execute, exec, launch, start, invoke, spawn
read: read, open, load, access
write: write, save, overwrite
"""
# What makes a command worth a lesson.
RISKS = frozenset(["ALL", "FORCE", "KILLED", "RECURSIVE", "REMOVE", "REWRITE", "SKIP", "WAIT"])
# Alone, these senses say that something is wrong, and not what.
_VAGUE = frozenset(["FAILURE", "WARNING"])
_VAGUE_WEIGHT = 0.3

# What takes several words to say, and the word for it.
_IDIOMS = re.compile(
    r"""
    \b(?P<unused> (?:not|never|no\ longer)\ used | value\ is\ never\ read )\b
    | \b(?P<oversized> (?:so|very)\ (?:big|large|long) )\b
    | \b(?P<mismatch> match(?:es|ed)?\ no(?:thing|ne)? )\b
    | \b(?P<at> at\ all )\b
    | \b(?P<not> unable\ to | fail(?:s|ed)?\ to | no\ longer )\b
    | (?<=\ ) (?P<all> \. ) $                                     # as in `git add .`
    """,
    re.VERBOSE | re.IGNORECASE,
)
_MAY_HAVE_AN_IDIOM = re.compile(r" (?:to|used|read|big|large|long|all|no|\.$)")
_NEGATION = re.compile(r"n['\u2019]t\b|\b(?:cannot|never|neither|without)\b")
_PRODUCT = re.compile(r"\b(?:TypeScript|JavaScript|GitHub|GitLab|ESLint|GraphQL|\w*SQL(?:ite)?)\b")
_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_WORD = re.compile(r"(?<![\w-])-[a-z]{1,2}\b|\b4\d\d\b|[^\W\d_]{2,}")
_IRREGULAR = {"found": "find", "ran": "run", "built": "build", "wrote": "write", "written": "write"}
# Function words that a wording needs, and what is left of "can't" and "won't".
_NEEDED = frozenset(["all", "such", "there", "out", "off"])
_IDLE = FUNCTION_WORDS - _NEEDED | {"ca", "wo", "get", "got", "first", "fully", "please"}
_STEMMER = Stemmer("english", maxCacheSize=0)
_LONGEST_WORDING = 3  # words


class Term(NamedTuple):
    """A word, or a few that mean one thing."""

    stem: str
    senses: frozenset[str] = frozenset()  # in capitals, so that none is taken for a stem

    @property
    def weight(self) -> float:
        return _VAGUE_WEIGHT if self.is_vague else 1.0

    @property
    def is_vague(self) -> bool:
        return not self.senses.isdisjoint(_VAGUE)

    @property
    def is_trouble(self) -> bool:
        return self.is_vague or not self.senses.isdisjoint(_TROUBLE_NAMES)

    @property
    def is_telling(self) -> bool:
        return not self.senses.isdisjoint(_TELLING_NAMES)

    @property
    def names(self) -> tuple[str, ...]:
        return (self.stem, *self.senses)


def terms(text: str) -> list[Term]:
    stemmed = stems(text)
    found = []
    position = 0
    while position < len(stemmed):
        size = _size_of_term(stemmed, position)
        wording = " ".join(stemmed[position : position + size])
        if wording not in _NEEDED or wording in _senses():
            found.append(Term(wording, _senses().get(wording, frozenset())))
        position += size
    return found


def definite(phrase: list[Term]) -> list[Term]:
    return [term for term in phrase if not term.is_vague]


@cache
def last_stems(sense: str) -> set[str]:
    """Of its wordings. Every text that has the sense has one of them."""
    return {wording.split()[-1] for wording, senses in _senses().items() if sense in senses}


def _size_of_term(stemmed: list[str], position: int) -> int:
    if stemmed[position] not in _openings():
        return 1
    for size in range(min(_LONGEST_WORDING, len(stemmed) - position), 1, -1):
        if " ".join(stemmed[position : position + size]) in _senses():
            return size
    return 1


def stems(text: str) -> list[str]:
    if _MAY_HAVE_AN_IDIOM.search(text):
        text = _IDIOMS.sub(lambda idiom: str(idiom.lastgroup), text)
    return list(chain.from_iterable(map(_stems_of_a_word, text.split())))


@cache
def _stems_of_a_word(word: str) -> list[str]:
    """It may be several, as `ModuleNotFoundError` is."""
    parted = word if _PRODUCT.search(word) else _HUMP.sub(" ", word)
    plain = _NEGATION.sub(" not ", parted.lower())
    words = [_IRREGULAR.get(part, part) for part in _WORD.findall(plain) if part not in _IDLE]
    return list(_STEMMER.stemWords(words))


def _entries(table: str) -> dict[str, list[str]]:
    lines = filter(None, table.replace(",\n", ",").splitlines())
    return {name: rest.split(",") for name, _, rest in (line.partition(":") for line in lines)}


@cache
def _senses() -> dict[str, frozenset[str]]:
    """By the stems of each wording."""
    senses = defaultdict(set)
    for name, wordings in _entries(_COMMON_TROUBLES + _TELLING_TROUBLES + _OTHERS).items():
        for wording in wordings:
            senses[" ".join(stems(wording))].add(name.upper())
    return {wording: frozenset(names) for wording, names in senses.items()}


@cache
def _openings() -> set[str]:
    """The first stems of the wordings that have several."""
    return {wording.split()[0] for wording in _senses() if " " in wording}


_TELLING_NAMES = frozenset(map(str.upper, _entries(_TELLING_TROUBLES)))
# As the name of an error, each of these is a situation by itself too.
WHOLE_SITUATIONS = _TELLING_NAMES | {"ASSERTION", "END", "INDENTATION", "MEMORY", "SYNTAX"}
_TROUBLE_NAMES = _TELLING_NAMES | frozenset(map(str.upper, _entries(_COMMON_TROUBLES)))
