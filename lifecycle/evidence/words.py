"""What makes a phrase worth having as a keyword, as far as its words alone can tell."""

import re
from itertools import pairwise

from lifecycle.workspace.lesson import Lesson

FUNCTION_WORDS = frozenset(
    """
    a about above after against all also am an and any are around as at be because been before being below between
    both but by can could did do does during each for from had has have he her here his how i if in inside instead
    into is it its just like may me might more most much must my near of off on once only onto or other our out over
    she should since so some such than that the their them then there these they this those though through to under
    until up upon us very via was we were what when where whether which while who why will with within without would
    you your
    """.split()
)
# Words that say little alone, since any kind of software work uses them.
GENERIC_WORDS = frozenset(
    """
    action add agent branch build change changes check cli code command commands commit config context create
    current data directory error errors exception executing exit failed failure file files fix function get git
    issue issues lesson line list log main make message name new next no not note open output path pr problem
    process project pull query repo request result results return review run running script see session set show
    start state status step steps summary system task tasks test tests time tool try type update use used user using
    value warning work working
    """.split()
)
WORD = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+)*")
# A run of plain words. Numbers, paths, identifiers and quoted values end it, as they differ from session to session.
_TOKEN = rf"(?<![\w/\\.@$=-]){WORD.pattern}(?![\w/\\@=(-]|\.\w)"
CLAUSE = re.compile(rf"{_TOKEN}(?: {_TOKEN})*")
_QUOTED = re.compile(r"`([^`\n]+)`|\"([^\"\n]+)\"|“([^”\n]+)”|(?<!\w)'([^'\n]+)'(?!\w)")
_PLACEHOLDER = re.compile(r"<[^>]*>|\{[^}]*\}|\.\.\.|…|\b(?:[XYN]|[A-Z_]*(?:NAME|FILE|PATH|URL))\b|'[^']*'|\"[^\"]*\"")
_SIGNAL_SECTIONS = ("detect", "symptom", "signal", "trigger", "when")
MOST_WORDS = 9


def content_words(text: str) -> set[str]:
    return {word for word in WORD.findall(text.lower()) if word not in FUNCTION_WORDS and len(word) > 1}


def is_stock(phrase: str) -> bool:
    """Made of words that any task uses. Five or more of them can still make a distinct message."""
    words = content_words(phrase)
    return len(phrase.split()) < 5 and bool(words) and words <= GENERIC_WORDS


def is_specific(phrase: str) -> bool:
    """Long enough to mean one thing, and not made of stock words alone."""
    words = content_words(phrase)
    long_name = len(phrase) >= 14 and " " not in phrase and phrase[1:] != phrase[1:].lower()  # ModuleNotFoundError
    shaped = 8 <= len(phrase) <= 80 and len(phrase.split()) <= MOST_WORDS and not re.search(r"---|\*|^\W*$", phrase)
    return shaped and (len(words) >= 2 or long_name) and not is_stock(phrase)


def signal_text(lesson: Lesson) -> str:
    """Where the lesson says how its situation shows. Its other sections describe the cure, which is no trigger."""
    return "\n".join(text for name, text in lesson.sections.items() if name.startswith(_SIGNAL_SECTIONS))


def quoted_signals(lesson: Lesson) -> list[str]:
    """The phrases that the lesson quotes as signs of its situation, cut at any placeholder."""
    spans = ("".join(groups) for groups in _QUOTED.findall(signal_text(lesson)))
    parts = (max(_PLACEHOLDER.split(span), key=len).strip(" .,:;") for span in spans)
    return list(dict.fromkeys(part.lower() for part in parts if is_specific(part)))


def plain_signals(lesson: Lesson) -> list[str]:
    """The short bullets of its Detection section. They may be descriptions, so only a replay can vouch for them."""
    bullets = re.findall(r"(?m)^\s*[-*] (?:\w+: )?([^`\"“\n]+?)\.?$", signal_text(lesson))
    return [bullet.lower() for bullet in bullets if is_specific(bullet)]


def echoes(phrase: str, lesson: Lesson) -> bool:
    """Whether a phrase is the exact form of a sign that the lesson only describes, in the lesson's own words."""
    described = f" {' '.join(WORD.findall(_QUOTED.sub(' ', signal_text(lesson)).lower()))} "
    words = phrase.split()
    pairs = [pair for pair in pairwise(words) if len(content_words(" ".join(pair)) - GENERIC_WORDS) == 2]
    repeated = any(
        f" {' '.join(run)} " in described for run in [*pairs, *zip(words, words[1:], words[2:], strict=False)]
    )
    return repeated and content_words(phrase) <= content_words(f"{lesson.title} {lesson.rule} {described}")
