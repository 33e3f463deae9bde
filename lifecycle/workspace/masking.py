"""Masks the secrets in text that goes to a model or a remote."""

import re

from detect_secrets.core.plugins.util import get_mapping_from_secret_type_to_class

MASK = "[a secret]"

_OWN = [
    re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY-----[\w\s+/=\\]*"),
    re.compile(r"\b(?:sk-|gh[pousr]_|github_pat_|xox[abprs]-|AIza|hf_|npm_)[\w-]{16,}"),
    re.compile(r"(?<=Bearer )[\w.~+/-]{20,}"),
]


def masked(text: str) -> str:
    """The text, with MASK in the place of each secret."""
    patterns = list(_OWN)
    for detector in get_mapping_from_secret_type_to_class().values():  # type: ignore[var-annotated]
        if detector.__name__ != "IPPublicDetector":
            patterns += getattr(detector, "denylist", [])
    for pattern in patterns:
        text = pattern.sub(MASK, text)
    return text
