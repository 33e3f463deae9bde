"""Whether a lesson reads as a guard rail, which it would be reckless to withhold.

The phrases lean toward yes: a wrong yes costs a measurement, and a wrong no may cost a secret.
"""

import re
from functools import cache

from lifecycle.workspace.lesson import Lesson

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
        r"|confirmation|consent)"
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


def guard_rail_topic(lesson: Lesson) -> str:
    """What it guards, by its title, Rule, keywords and folder.

    A native lesson may say many things, so all its text counts. Empty if it does not read as a
    guard rail.
    """
    statement = f"{lesson.description}\n{lesson.body}" if lesson.is_native else lesson.rule
    return _topic(lesson.key, f"{lesson.title}\n{statement}", "\n".join(lesson.keywords))


@cache
def _topic(key: str, statement: str, keywords: str) -> str:
    statement = statement.lower().replace(".env", " dotenv")
    for topic, phrases in _TOPICS.items():
        if re.search(rf"\b(?:{phrases})\b", statement):
            return topic
    for topic, phrases in _TOPICS_IN_OTHER_LANGUAGES.items():
        if re.search(phrases, statement):
            return topic
    if re.search(rf"\b(?:{_DESTRUCTIVE_COMMAND})\b", keywords.lower()):
        return "destructive commands"
    if _FOLDERS.intersection(key.lower().removesuffix(".md").split("/")):
        return "safety"
    return ""
