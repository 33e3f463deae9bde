"""A session's id and model as they are shared.

The hook imports this on every call: keep it light.
"""

_OPAQUE_CHARACTERS = frozenset("0123456789abcdef-")
_OPAQUE_LENGTHS = range(8, 65)  # from a short commit name to a SHA-256
_PSEUDONYM_LENGTH = 20


def public_id(session: str) -> str:
    """A UUID or the like stays.

    Any other id may be a conversation's telling name, and becomes a hash of itself.
    """
    session = session.strip().lower()
    if len(session) in _OPAQUE_LENGTHS and _OPAQUE_CHARACTERS.issuperset(session):
        return session
    return digest(session).hex()[:_PSEUDONYM_LENGTH]


def sessions_named(name: str, ids: list[str]) -> list[str]:
    """Those of the public ids that a person may mean by an id, or the start of one."""
    if public_id(name) in ids:
        return [public_id(name)]
    start = name.strip().lower()
    return [session for session in ids if start and session.startswith(start)]


def public_model(model: str) -> str:
    """A model may be named by a file or by an account's resource.

    Only the last part of such a name is shared.
    """
    is_address = model.startswith(("/", "~", "arn:")) or "//" in model
    return model.rpartition("/")[2] if is_address else model


def digest(text: str) -> bytes:
    import hashlib

    return hashlib.sha256(text.encode(errors="replace")).digest()
