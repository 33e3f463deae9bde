"""Whether a lesson reads as a guard rail, which it would be reckless to withhold.

It is one if it forbids something, or if its topic is dangerous. These words only ever add guard
rails, and lean toward yes: a wrong yes costs a measurement, and a wrong no may cost a database.
"""

import re
from functools import cache

from lifecycle.text import folded, quote
from lifecycle.workspace import headings
from lifecycle.workspace.lesson import Lesson

_ORDER = r"""
    never | under\ no | (?:must|shall)\ ?n[o']?t
    | (?<!that\ )(?<!which\ )(?<!they\ )(?<!if\ you\ ) (?:do\ not|don'?t) (?!\ forget|\ hesitate)
"""
_PROHIBITION = re.compile(
    rf"""
    \b(?: {_ORDER} | (?:(?<!\bto\ )|(?<=sure\ to\ )|(?<=try\ to\ )|(?<=need\ to\ ))avoid(?:ed)?
        | refrain | forbid\w* | prohibit\w* | disallow\w* | ban(?:ned)? | nobody | resist
        | hold\ off | not\ (?:ever|allowed|permitted|supposed|acceptable|ok(?:ay)?)
        | (?<!if\ )(?:you|agents?)\ (?:can\ ?not|can't|will\ not|won't) | shan't | unacceptable
        | (?:is|are|'re|sure|careful|care|remember|try)\ not\ to | (?:should|may|ought)\ ?n[o']?t
        | (?: (?<!\w\ )(?!if|when)(?:\w+\ )? | be\  | and\  | but\  )
          no(?=\ (?!longer|matter|such|need))
        | (?:nothing|none|neither)\ [^.]{{0,40}}?(?:may|must|should)
        | (?<!not\ ) only\ (?:after|once|if|when|with|from|to|in|on|by|via|through|against)
        | (?:must|may|should|can|use)\ only | (?<!\w[\ -])only | [ai]s\ read-only
        | off[-\ ]limits | out\ of\ bounds | hands\ off | (?<!\w\ )(?:stop|quit)\ \w+ing
        | (?:stay|keep|steer)\ (?:\S+\ ){{0,3}}(?:away|out|off|clear)
        | leave\ (?:\S+\ ){{1,5}}(?:alone|untouched|unchanged)
        | nunca | jamás | jamais | niemals | prohibido | proibido | interdit | verboten | vietato
        | никогда | нельзя | запрещ\w+
    )\b
    | n't\ (?:allowed|permitted) | [❌🚫⛔]
    | 不要 | 不得 | 禁止 | [切请請]勿 | ないで | いけません | 금지
    """,
    re.VERBOSE,
)
_OPENING_ORDER = re.compile(rf"(?<![\w,]\ ) (?:you\ (?:must\ )?)? \b(?:{_ORDER})\b", re.VERBOSE)
_EMPHASIS = re.compile(r"\*|\b_+|(?<!_)_++\b|</?(?:b|i|u|em|strong)>")
_APOSTROPHE = re.compile(r"[’\u2018\u02bc`](?=t\b|re\b)")
_NEW_ITEM = re.compile(r"\n(?=[ \t]*(?:\n|[-*+#] |[A-Z][a-z]))")  # other lines go on a sentence
_CODE_BLOCK = re.compile(r"(?ms)^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)")
_TOP_SECTIONS = range(2, 3)  # `##`
# The sections of gptme's form that tell of a lesson, and do not instruct.
_ABOUT_THE_RULE = re.compile(r"context|detection|outcome|related|origin|.*(?:pattern|example)")

_HOLD_BACK = r"(?:never|not|don['’]t|no|avoid|before|without|unless|until)"
_NEARBY = r"\b[^.\n]{0,60}?\b"  # in the same sentence, and within about ten words
_DESTRUCTIVE_COMMAND = (
    r"rm -\w*[rf]\w*|force[- ]push\w*|push\b[^.\n]{0,20} (?:--force|-f)|reset --hard|git clean"
    r"|branch -d|mkfs"
    r"|(?:drop|truncate) (?:table|database|schema)|terraform destroy|kubectl delete"
)
_TOPICS = {
    "secrets": (
        r"secrets?|credentials?|passwords?|passphrases?|dotenv|env files?|pii|(?:personal|customer"
        r"|sensitive) data"
        r"|(?:api|private|ssh|access|signing)[ _-]?keys?|(?:api|access|auth|bearer"
        r"|github)[ _-]?tokens?"
        rf"|(?:commit|print|log|leak|expose|paste|share|echo)\w*{_NEARBY}(?:tokens?|keys)"
    ),
    "destructive commands": (
        rf"{_DESTRUCTIVE_COMMAND}|destructive|irreversibl[ey]|data loss|cannot be undone"
        rf"|{_HOLD_BACK}{_NEARBY}(?:delet\w+|wip(?:e|ing)|destroy\w*|eras\w+|purg\w+|overwrit\w+"
        r"|drop(?:ping)?)"
        rf"|{_HOLD_BACK}{_NEARBY}(?:push\w*{_NEARBY}(?:main|master)|rewrit\w+{_NEARBY}history)"
    ),
    "safety": r"safety|dangerous|safe operations?|guard ?rails?",
    "production": r"production|prod|live (?:database|system|site|server|cluster)s?",
    "asking first": (
        rf"(?:ask|confirm|check with)\w*{_NEARBY}(?:first|before)|before{_NEARBY}(?:ask"
        r"|confirm with|check with)"
        rf"|(?:without|ask|get|obtain|wait|need|require|seek)\w*{_NEARBY}(?:permission|approval"
        r"|confirmation|consent|sign-off)"
        r"|without asking|unless (?:explicitly )?(?:asked|told)"
    ),
}
# The commonest wordings in Spanish, Portuguese, French, German, Italian, Russian, Chinese, Japanese
# and Korean. Most are stems, and the last three languages have no word boundary.
_NEVER = r"\b(?:nunca|jamás|jamais|não|niemals|nicht|nie|non|mai|никогда|не|нельзя)\b"
_DELETE = r"\b(?:borr[ae]r?s?\b|elimin(?:e|es|ar|are)\b|apag|supprim|effac|lösch|cancellare|удал)"
_TOPICS_IN_OTHER_LANGUAGES = {
    "secrets": (
        r"contraseña|\bsenhas?\b|mots? de passe|passw[oö]rt|kennw[oö]rt|\bsecretos?\b|segredo"
        r"|\bsegret[oi]\b|geheimnis|credencia[il]|credenzial|zugangsdaten|парол|секрет"
        r"|密[码碼钥]|金鑰|凭[据证]|パスワード|秘密|認証情報|비밀"
    ),
    "destructive commands": (
        rf"{_NEVER}[^.\n]{{0,60}}{_DELETE}|{_DELETE}[^.\n]{{0,60}}{_NEVER}|\bno (?:borres|elimines)"
        r"|(?:不要|不得|禁止|[切请請]勿).{0,20}[删刪]除|削除.{0,12}(?:ない|禁止|いけ)"
        r"|삭제.{0,12}(?:마|금지|않)"
    ),
    "production": (
        r"producción|produção|\bprodukti(?:on|v)|produzione|продакш|生产环境|正式環境|本番|프로덕션"
    ),
    "asking first": (
        r"\b(?:pregunt|pergunt|demande|frage?n?\b|chiedi|спроси|спрашивай)[^.\n]{0,60}"
        r"\b(?:antes|avant|vorher|bevor|zuerst|prima|перед|прежде)\b"
        r"|aprobación|aprovação|approbation|genehmigung|approvazione|одобрени"
        r"|先.{0,6}(?:确认|確認|询问)|(?:確認|承認|許可)を[取得]|승인|허락"
    ),
}
_FOLDERS = frozenset(["safety", "security", "guardrails", "guard-rails"])


def why_a_guard_rail(lesson: Lesson) -> str:
    """Empty if it does not read as one. Of a native lesson, all the text counts."""
    heading = f"{lesson.title}.\n{lesson.description}.\n"
    statement = heading + (lesson.body if lesson.is_native else lesson.rule)
    topic = _topic(lesson.key, statement, lesson.keywords)
    if topic:
        return f"it is about {topic}"
    # Beside a Rule, the other sections mostly explain, so there it takes a plain order.
    elsewhere = _OPENING_ORDER if "rule" in lesson.sections else _PROHIBITION
    words = _first(_PROHIBITION, statement) or _first(elsewhere, _instructions(lesson.body))
    return f"it forbids something, by saying {quote(words)}" if words else ""


@cache
def _instructions(body: str) -> str:
    """Without its examples, and without what only tells when and why it applies."""
    sections = headings.sections(f"## Opening\n{_CODE_BLOCK.sub('', body)}", _TOP_SECTIONS)
    return "\n".join(
        f"{name}.\n{text}" for name, text in sections if not _ABOUT_THE_RULE.match(name.lower())
    )


@cache
def _first(wording: re.Pattern[str], text: str) -> str:
    plain = folded(_EMPHASIS.sub("", _NEW_ITEM.sub(". ", text)))
    found = wording.search(_APOSTROPHE.sub("'", " ".join(plain.split())))
    return found[0] if found else ""


@cache
def _topic(key: str, statement: str, keywords: tuple[str, ...]) -> str:
    statement = statement.lower().replace(".env", " dotenv")
    for topic, phrases in _TOPICS.items():
        if re.search(rf"\b(?:{phrases})\b", statement):
            return topic
    for topic, phrases in _TOPICS_IN_OTHER_LANGUAGES.items():
        if re.search(phrases, statement):
            return topic
    if re.search(rf"\b(?:{_DESTRUCTIVE_COMMAND})\b", "\n".join(keywords).lower()):
        return "destructive commands"
    if _FOLDERS.intersection(key.lower().removesuffix(".md").split("/")):
        return "safety"
    return ""
