"""What makes a phrase worth having as a keyword, as far as its words alone can tell."""

import re

from lifecycle.workspace.lesson import Lesson

FUNCTION_WORDS = frozenset(
    """
    a about above after against all also am an and any are around as at be because been before being
    below between both but by can could did do does during each for from had has have he her here
    his how i if in inside instead into is it its just like may me might more most much must my near
    of off on once only onto or other our out over she should since so some such than that the their
    them then there these they this those though through to under until up upon us very via was we
    were what when where whether which while who why will with within without would you your
    """.split()
)
# Words that say little alone, since any kind of software work uses them.
GENERIC_WORDS = frozenset(
    """
    action add agent branch build change changes check cli code command commands commit config
    context create current data directory error errors exception executing exit failed failure file
    files fix function get git issue issues lesson line list log main make message name new next no
    not note open output path pr problem process project pull query repo request result results
    return review run running script see session set show start state status step steps summary
    system task tasks test tests time tool try type update use used user using value warning work
    working
    """.split()
)
WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")
# A run of plain words. Numbers, paths, identifiers and quoted values end it, as they differ from
# session to session.
_TOKEN = rf"(?<![\w/\\.@$=-]){WORD.pattern}(?![\w/\\@=(-]|\.\w)"
CLAUSE = re.compile(rf"{_TOKEN}(?: {_TOKEN})*")
# What tools call their errors: by a class, a constant, a number or a rule.
NAME = re.compile(
    r"""
    (?<![\w-]) (?:
        [A-Z][A-Za-z]*(?:Error|Exception|Warning|Interrupt|Expired|Timeout|Fault)
        | [A-Z_]*ERR_[A-Z_]+
        | E(?:NO[A-Z]{3}|ACCES|ADDR|CONN|EXIST|BUSY|PERM|PIPE|TIMEDOUT|ISDIR|RESOLVE)[A-Z]*
        | (?:TS|SC|CS|E)\d{4} | HTTP\ [45]\d\d
        | no-[a-z]+(?:-[a-z]+)+ | no(?:[A-Z][a-z]+){2,}
    ) (?![\w/(-]|\.\w)
    """,
    re.VERBOSE,
)
_ERROR_NUMBER = re.compile(r"[2-9]|\d\d")
_QUOTED = re.compile(r"`([^`\n]+)`|\"([^\"\n]+)\"|“([^”\n]+)”|(?<!\w)'([^'\n]+)'(?!\w)")
_PLACEHOLDER = re.compile(
    r"<[^>]*>|\{[^}]*\}|\.\.\.|…|\b(?:[XYN]|[A-Z_]*(?:NAME|FILE|PATH|URL))\b|'[^']*'|\"[^\"]*\""
)
_PLAIN_BULLET = re.compile(r"(?m)^\s*[-*] (?:\w+: )?([^`\"“\n]+?)\.?$")
_UNUSABLE = re.compile(r"---|\*|^\W*$|[\x00-\x1f]")  # as a wildcard, or in frontmatter
_SIGNAL_SECTIONS = ("detect", "symptom", "signal", "trigger", "when")

# The shape of a keyword that a maintainer would write. By judgement, on real agents' messages.
MOST_WORDS = 9
_LENGTHS = range(8, 81)
_USABLE_LENGTHS = range(5, 81)
_LEAST_CONTENT_WORDS = 2
_LONG_NAME = 14  # characters, from which one name such as ModuleNotFoundError will do
_DISTINCT_MESSAGE = 5  # words, from which even stock ones make a message of their own


def content_words(text: str) -> set[str]:
    words = WORD.findall(text.lower())
    return {word for word in words if word not in FUNCTION_WORDS and len(word) > 1}


def word_count(phrase: str) -> int:
    return len(phrase.split())


def is_stock(phrase: str) -> bool:
    """Made of words that any task uses."""
    words = content_words(phrase)
    return word_count(phrase) < _DISTINCT_MESSAGE and bool(words) and words <= GENERIC_WORDS


def is_exact(keyword: str) -> bool:
    """It names one error: `exit code 8`, or `TypeError`. Any failure exits with 1."""
    return bool(NAME.search(keyword) or _ERROR_NUMBER.search(keyword))


def is_vague(keyword: str) -> bool:
    return is_stock(keyword) and not is_exact(keyword)


def is_stock_word(keyword: str) -> bool:
    return keyword.strip().lower() in GENERIC_WORDS


def is_usable(phrase: str) -> bool:
    """It can stand in frontmatter, and is too long to turn up inside other words."""
    return len(phrase) in _USABLE_LENGTHS and not _UNUSABLE.search(phrase)


def is_specific(phrase: str) -> bool:
    """Long enough to mean one thing, and not made of stock words alone."""
    if NAME.fullmatch(phrase):
        return True
    if len(phrase) not in _LENGTHS or word_count(phrase) > MOST_WORDS:
        return False
    if _UNUSABLE.search(phrase) or is_stock(phrase):
        return False
    return len(content_words(phrase)) >= _LEAST_CONTENT_WORDS or _is_long_name(phrase)


def _is_long_name(phrase: str) -> bool:
    has_inner_capital = phrase[1:] != phrase[1:].lower()
    return len(phrase) >= _LONG_NAME and " " not in phrase and has_inner_capital


def signal_text(lesson: Lesson) -> str:
    """Where the lesson says how its situation shows. Its other sections describe the cure."""
    sections = lesson.sections.items()
    return "\n".join(text for name, text in sections if name.startswith(_SIGNAL_SECTIONS))


def quoted_signals(lesson: Lesson) -> list[str]:
    """The phrases that the lesson quotes as signs of its situation, cut at any placeholder."""
    signals = []
    for groups in _QUOTED.findall(signal_text(lesson)):
        parts = _PLACEHOLDER.split("".join(groups))
        longest = max(parts, key=len).strip(" .,:;")
        if is_specific(longest):
            signals.append(longest if NAME.fullmatch(longest) else longest.lower())
    return list(dict.fromkeys(signals))


def plain_signals(lesson: Lesson) -> list[str]:
    """The short bullets of its Detection section. They may be descriptions, so need a replay."""
    bullets = _PLAIN_BULLET.findall(signal_text(lesson))
    return [bullet.lower() for bullet in bullets if is_specific(bullet)]


def spelling(word: str) -> str:
    """As a maintainer would write it: in lower case, but for a name such as SQL or TypeError."""
    return word if word[1:] != word[1:].lower() else word.lower()
