"""Finds secrets for `masking.py`, with the detectors of detect-secrets.

Only their expressions and measures are used, so nothing is verified over the network, and no
pragma spares a line. The library is made for source files. Sessions also hold commands, headers
and prose, so the places in which a secret stands there are added here.

The time is linear: every repeat is bounded, or consumes its text.
"""

import re
from collections.abc import Iterator
from functools import lru_cache

from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class
from detect_secrets.filters.heuristic import is_templated_secret
from detect_secrets.plugins.high_entropy_strings import Base64HighEntropyString
from detect_secrets.plugins.keyword import DENYLIST

Span = tuple[int, int]

# Tuned on real sessions, and on random strings.
_LEAST_ENTROPY = 3.5  # bits for each character
_LEAST_IN_EACH_CASE = 0.12
_MOST_IN_WORDS = 0.68
_WINDOW = 400  # characters. Some of the library's expressions take quadratic time.
_REMEMBERED_WORDS = 4096

_DETECTORS: dict[str, type] = get_mapping_from_secret_type_to_class()
_VENDORS = [
    expression
    for kind, detector in _DETECTORS.items()
    if kind != "Public IP (ipv4)"
    for expression in getattr(detector, "denylist", ())
]
# Those that the library lacks, or knows at only one length.
_VENDORS.append(
    re.compile(
        r"\b(?:sk-|[rs]k_(?:live|test)_|gh[pousr]_|github_pat_|glpat-|xox[a-z]-|AKIA|AIza|hf_|npm_"
        r"|do[opr]_v1_|shp[a-z]{2}_|whsec_)(?![a-z]+[_-][a-z_-]+$)[\w-]{16}"
    )
)
_entropy = Base64HighEntropyString().calculate_shannon_entropy

_ESCAPE = re.compile(r'\\{1,7}([nrt"])')
_ESCAPED = {"n": "\n", "r": "\r", "t": "\t", '"': '"'}
_LONG_WORD = re.compile(r"(?<![\w+/=.:-])[\w+/=.:-]{20,}", re.ASCII)
_BASE64_RUN = re.compile(r"[\w+/-]{20,}=*")
_RUN_IN_A_PATH = re.compile(r"[\w+-]{20,}=*")
_REST_OF_A_TOKEN = re.compile(r"(?:\.?[\w+/=-])*+")
_SYLLABLES = re.compile(
    r"(?=[A-Za-z][a-z]{0,2}(?<=[AEIOUaeiouy]))[A-Za-z][a-z]{2,}|(?<![^_/-])[A-Z]{2,}(?![^_/-])"
)

# Parts of the expressions below, which are matched in lowered text. The secret is their last group.
_PASSWORD = rf"""(?: {"|".join(DENYLIST)} | pass(?<![a-z]pass)(?!:\ test) | pass_?phrase
    | passwort | пароль | password_[a-z]{{1,5}}(?==)
    | (?:secret|access|api|auth)[\ _.-]?(?:key|token) )"""
_TOKEN = rf"""(?: {_PASSWORD} | token | [_-]key | auth | credentials? | sig(?<![a-z]sig) | signature
    | salt | (?<=[a-z])pass\b )
    (?: [_-](?!id|name|file|path|dir|type|ur[il]) [a-z0-9]{{1,12}}+ ){{0,2}}+"""
_IS_SET_TO = r"""["'`\]*]{0,5}+ (?:
      :\ [|>]-? \s{1,40}+                               # a block in YAML
    | ,? \s{1,40}+ "{0,4} value "{0,4} [:=] \ ?         # a name and its value, as two fields
    | > (?=[^<\s]{1,200}</)
    | (?: :\ ?\w{1,20}(?=\ =) )? [\ \t]{0,40}+ (?: =>|:[=-]|={1,3}|:(?!:) ) (?:\*\*)?
      [\ \t]{0,40}+ )"""
_IS_SAID_TO_BE = r"(?:\ (?:for|of|to|on)(?:\ \S{1,40}+){1,5}?)? (?:\ is|\ was|:) :? \ "
_COMES_BEFORE = rf"""(?: {_IS_SET_TO} | {_IS_SAID_TO_BE} | (?:\ to|\ \|)?[\ \t]{{1,40}}+
    | (?: ["']{{1,4}},\ ? | \( | \)?\ (?:\|\||\?\?|or)\  ) (?=["']) )"""
_QUOTED = r"""(?P<quote>"{1,4}+|'|`) (?P<quoted>[^\s,;)][^\n]{2,300}?) (?P=quote) (?!"*\w)"""
# It ends where the next field of a query or a connection string starts.
_BARE = r"""["']{0,4} (?P<bare>
    (?: (?! [;&,][\w\ -]{1,24}= | </ | [.,:;)]{1,4}(?:\s|$|") ) [^\s"'`] | ["'](?=\w) ){3,200}+
    [\w+/-]*+
    (?: (?:\ [a-z]{4,12}){3,23} (?=[\r\n]|$) )? )"""
_VALUE = rf"(?:{_QUOTED}|{_BARE})"
_LAST_VALUE = rf"""(?: {_QUOTED} | {_BARE} (?= [\ \t]*(?:[\r\n\#"'`]|$) | [;&<] ) )"""
_IS_NO_WORD = r"""(?= ["'`]{0,4}+ (?!\d+</) (?=[^\s"'`]{0,40}[a-z]) (?=[^\s"'`]{0,40}\d)
    [^\s"'`]{6} )"""
_IN_THE_COMMAND = r"(?:\\\r?\n|[^\n|;&]|\n++(?=\ )){0,200}? \ "
_DATA = r"""data:(?<!metadata:) [\r\n]++ (?P<indent>[+-]?\ ++)
    (?P<secret> .*+ (?:\n++(?P=indent).*+){0,100}+ )"""
_IN_THE_KEY = r"(?:(?!-{4,5}\ ?end)[\s\S])"
_SCHEME = r":\u200b?\\?/\\?/"  # a title has an invisible break there

# A plain word is a secret only where nothing else could stand.
_PLACES = [
    rf"{_PASSWORD} {_IS_SET_TO} {_LAST_VALUE}",
    rf"{_PASSWORD} (?: = | \ (?=') | (?<=\ pass): ) {_VALUE}",
    rf"--[a-z-]{{0,20}}? {_PASSWORD} \ (?!-) {_VALUE}",
    rf"password {_IS_SAID_TO_BE} (?![a-z]+(?:ed|ing|ly|ble)\b) {_VALUE} (?=[.,;]|[\r\n\"]|$)",
    rf"{_TOKEN} {_COMES_BEFORE} {_IS_NO_WORD} {_VALUE}",
    rf"use\ {_IS_NO_WORD} {_VALUE} \ as\ (?:\w{{1,20}}\ ){{0,2}} {_TOKEN}",
    # URLs. Whoever has that of a webhook can post to it.
    rf"""{_SCHEME} [^\s:/"'`]{{0,100}}+ : (?!\d+/) (?P<secret>[^\s"'`]{{1,200}}) @""",
    rf"{_SCHEME} {_IS_NO_WORD} (?P<secret>[\w-]{{16,200}}+) [@:]",
    r""":(?P<secret>[^\s"'`:]{1,100}?) @tcp\(""",
    rf"""hooks?(?:\.[\w.]{{1,40}}+/[a-z]{{1,20}})?/ (?=[\w/-]{{0,80}}?\w{{20}})
        {_IS_NO_WORD} {_VALUE}""",
    # Headers.
    rf"""authorization {_IS_SET_TO} ["']{{0,4}} (?:basic|bearer|token)\  {_VALUE}""",
    rf"bearer\ (?:{_IS_NO_WORD}|(?=[\w.~+/-]{{20}})) {_VALUE}",
    rf"""cookie (?:{_IS_SET_TO}|\ ) ["']{{0,4}} [\w.-]{{1,60}}= (?P<secret>[^\r\n"'`]++)""",
    # Commands that take a password without saying so.
    rf"(?:mysql|mariadb) {_IN_THE_COMMAND} -p {_VALUE}",
    rf"(?:sshpass|login|sqlcmd|mongo(?:sh|dump)) {_IN_THE_COMMAND} -p\  {_VALUE}",
    rf"htpasswd\ -[a-z]{{0,4}}b[a-z]{{0,4}} (?:\ \S{{1,100}}+){{1,2}} \  {_VALUE}",
    rf"redis-cli {_IN_THE_COMMAND} -a\  {_VALUE}",
    rf"secret\ set {_IN_THE_COMMAND} (?:-b|--body)\  {_VALUE}",
    rf"""curl {_IN_THE_COMMAND} (?:-[a-z]{{0,4}}u|--user)[\ =]? [^\s:]{{0,100}}+ : {_VALUE}""",
    rf"echo\ {_VALUE} \ ?\| [^\n|]{{0,200}}? (?:password-stdin|sudo\ -s)",
    rf"""(?: identified\ by\  | auth\ ?=\ ?\( [^\s,]{{1,100}},\ ? ) (?=["']) {_VALUE}""",
    # Files: .netrc, .pgpass, a Kubernetes secret, and a private key up to its end.
    rf"login\ \S{{1,100}}+ \s{{1,40}}+ password\  {_VALUE}",
    rf":(?:\d{{4,5}}|\*) (?::[a-z*][\w.@-]{{0,63}}+){{2}} : {_LAST_VALUE}",
    rf"{_DATA} (?=\s{{1,9}}[+-]?kind:\ secret\b)",
    rf"kind:\ secret\b [\s\S]{{0,400}}? {_DATA}",
    rf"""begin\ [a-z0-9\ ]{{0,20}}? private\ key (?:\ block)? \ ?-{{4,5}}+ (?P<secret>
        {_IN_THE_KEY}{{0,200}}? [a-z0-9+/]{{20,}}+
        (?: {_IN_THE_KEY}{{0,100}}? [a-z0-9+/]{{40,}}+ )*+
        (?: {_IN_THE_KEY}{{0,160}}+ (?=----) )? )""",
]
_EXPRESSIONS = [re.compile(place, re.VERBOSE) for place in _PLACES]

_NO_SECRET = re.compile(
    r"""
    \$(?:[A-Z_][A-Z0-9_]*|[a-z_]+|\d)$ | \$[{(] | \{\{ | %[s(] | (?i:your)[_-]
    | \[a(?:$|\ secret) | [\W_]*$
    | (?:~|\.{1,2})?/[a-z_.-]+(?:/|$) | \w+://                    # it says where the secret is
    | (?i: true|false|none|null|nil|undefined|str|string|bool|yes|inherit|incorrect|wrong|invalid
         | empty|required|optional|await|new ) $
    """,
    re.VERBOSE,
)
_CODE = re.compile(
    r"""
    [&*!(\[{]? [A-Za-z_]++ (?: (?:\.|::|->)[A-Za-z_]\w*+ )*+
      [(\[{] [A-Za-z_.]*+ (?:$|[(\[)\]},"'])
    | [&*!]? [A-Za-z_]++ (?: (?:\.|::|->)[A-Za-z_]++ )++ [)\]}]*$
    | (?i: [a-z_]{0,40} (?:password|secret|token|key) ) [)\]}]*$
    """,
    re.VERBOSE,
)


def find(text: str) -> Iterator[Span]:
    """Text that is wrapped in JSON is unwrapped so that every character keeps its position."""
    text = _ESCAPE.sub(lambda escape: _ESCAPED[escape[1]] * len(escape[0]), text)
    for word in _LONG_WORD.finditer(text):
        for start, end in _by_shape(word[0]):
            yield word.start() + start, word.start() + end
    lowered = text.replace("İ", "I").lower()  # the one letter that would become two
    for expression in _EXPRESSIONS:
        for found in expression.finditer(lowered):
            group = str(found.lastgroup)
            value = text[found.start(group) : found.end(group)]
            is_code = group == "bare" and _CODE.match(value)
            if not (is_code or is_templated_secret(value) or _NO_SECRET.match(value)):
                yield found.span(group)


@lru_cache(_REMEMBERED_WORDS)
def _by_shape(word: str) -> list[Span]:
    runs = [*_BASE64_RUN.finditer(word), *_RUN_IN_A_PATH.finditer(word)]
    spans = [run.span() for run in runs if _is_random(run[0][:_WINDOW])]
    for expression in _VENDORS:
        end = 0
        for start in range(0, len(word), _WINDOW // 2):
            while found := expression.search(word, max(start, end), start + _WINDOW):
                rest = _REST_OF_A_TOKEN.match(word, found.end())  # many match only its start
                end = rest.end() if rest else found.end()
                spans.append((found.start(), end))
    return spans


def _is_random(run: str) -> bool:
    """A long name is not, nor a call's id. Nor is hexadecimal, which may be a commit."""
    in_each_case = min(sum(map(str.isupper, run)), sum(map(str.islower, run)))
    if in_each_case < _LEAST_IN_EACH_CASE * len(run) or run.startswith(("toolu_", "call_")):
        return False
    in_words = sum(map(len, _SYLLABLES.findall(run)))
    is_a_name = in_words > _MOST_IN_WORDS * sum(map(str.isalnum, run))
    return not is_a_name and _entropy(run) > _LEAST_ENTROPY
