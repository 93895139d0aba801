"""Removes secrets from text, URLs and headers. Every built-in pattern runs in linear time."""

import base64
import hmac
import os
import re
from collections.abc import Sequence
from functools import lru_cache

from ..wire.http import HeaderMap
from ..wire.json import attempt, field, is_number, parse_json

REDACTED = "[redacted]"

_SHORT_TEXTS_KEPT, _KEPT_SHORT_CHARS = 512, 512
_LONG_TEXTS_KEPT, _KEPT_LONG_CHARS = 16, 32 * 1024


def _pattern(source: str, flags: int = 0) -> re.Pattern[str]:
    # A key that follows a Chinese word with no space between still starts a word.
    return re.compile(source, flags | re.ASCII)


# With `re.ASCII`, `\s` lacks these.
_SPACE = r"\s\u00a0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000\ufeff"

_SECRET_NAME = _pattern(
    r"(token|secret|password|passwd|passphrase|credentials?|authorization|cookies?|connectionstring"
    r"|(api|access|secret|private|signing|subscription|functions|account|encryption|master|auth)key)\Z"
    r"|\A(x?auth|pwd|jwt|bearer|apikeys|secrets|passwords)\Z"
)
# Tokens that are cursors or pieces of a model's output.
_HARMLESS_TOKEN = _pattern(
    r"(page|next|prev|continuation|pagination|cursor|sync|progress|first|last|per|max|[be]os|stop)token\Z"
)
# Names that mean a secret in a URL, and too many other things elsewhere.
_SECRET_PARAMETER = _pattern("key|sig|pass|sessionid|(xamz|xgoog)?signature")
_SECRET_HEADER_ENDS = ("key", "signature", "assertion", "jwt", "session", "auth")
_NOT_PLAIN = _pattern(r"[^a-z\d]")

_SHAPES = (
    r"sk-(?=[\w-]{0,64}[A-Z\d])[\w-]{20,}",  # OpenAI, Anthropic
    r"(?:[sr]k_(?:live|test)|whsec)_\w{16,}",  # Stripe
    r"(?:gh[pousr]|github_pat|hf|npm|gsk)_\w{30,}",  # GitHub, Hugging Face, npm, Groq
    r"(?:glpat|xox[abeprs]|xapp)-[\w-]{16,}",  # GitLab, Slack
    r"(?:AKIA|ASIA)[A-Z\d]{16}\b",  # AWS
    r"AIza[\w-]{35,}|ya29\.[\w-]{20,}",  # Google
    r"eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",  # JSON Web Token
)
# At the start of a word, which in unparsed JSON may follow an escape such as \n.
_KEY_SHAPES = _pattern(rf"(?:(?<![\w-])|(?<=\\[nrt]))(?:{'|'.join(_SHAPES)})")
# Each shape has one of these. A pattern that begins with a fixed character is searched for far more quickly.
_KEY_CLUES = (
    _pattern(r"-(?:(?<=sk-)|(?<=glpat-)|(?<=xox.-)|(?<=xapp-))"),
    _pattern(r"_\w{16}"),
    _pattern("A(?:[KS]IA|Iza)"),
    _pattern("J(?<=eyJ)"),
    _pattern(r"9\.(?<=ya29\.)"),
)
# On an id or a word, one slow search beats several quick ones.
_SHORT_CHARS = 64
_SHORT_CLUE = _pattern("|".join(["[:=/]|Bearer|-----", *(clue.pattern for clue in _KEY_CLUES)]))
# A key that was cut short is still a secret.
_PRIVATE_KEY = _pattern(r"-----BEGIN [A-Z ]{0,24}PRIVATE KEY[A-Z ]{0,8}-----.*?(?:-----END [A-Z ]{0,40}-----|\Z)", re.S)
_WEBHOOK_PATH = _pattern(r"(hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/)[\w/-]+")
_USERINFO = _pattern(rf"""://[^{_SPACE}/?#"'<>]+@""")
_PARAMETER = _pattern(rf"""([?&#;])([\w.%-]{{1,64}})=([^{_SPACE}&#?"'<>\\]+)""")
_AUTH_HEADER = _pattern(
    r"""(authorization\\?["']?[ \t]{0,4}[:=][ \t]{0,4}\\?["']?(?:bearer|basic|digest|token|apikey|negotiate) {1,4})"""
    rf"""[^{_SPACE}"'\\]+""",
    re.I,
)
_BEARER = _pattern(r"\b(Bearer {1,4})(?=[\w.~+/-]{0,64}\d)[\w.~+/-]{12,}=*")
_COOKIE_HEADER = _pattern(r'(\bcookie:[ \t]{0,4})[\w.-]{1,64}=[^\r\n"]*', re.I)

_ASSIGNED_WORDS = ("token", "secret", "pass", "pwd", "key", "credential", "auth", "cookie")
# `name: value` or `name=value`, also inside JSON that was not parsed.
_ASSIGNMENT = _pattern(
    rf"(?<![\w-])((?=[\w-]{{0,60}}(?:{'|'.join(_ASSIGNED_WORDS)}))[\w-]{{1,64}})"
    r"""(\\?["']?[ \t]{0,4}[:=][ \t]{0,4})(?=(\\?["'])?)""",
    re.I,
)
_LABEL_CHARS = 80
_LABEL_BACKWARDS = _pattern(
    rf"""[ \t]{{0,4}}["']?\\?[\w-]{{0,64}}?(?:{"|".join(word[::-1] for word in _ASSIGNED_WORDS)})""", re.I
)
_BARE_VALUE_END = _pattern(rf"""[{_SPACE},;&"'<>{{}}()]""")
_QUOTE_OR_ESCAPE = _pattern(r"""["'\\\n]""")
_SHORT_NUMBER = _pattern(r"\d{1,7}\.?")
_DIGIT = _pattern(r"\d")

# Any other first word could be a part of the secret.
_AUTH_SCHEME = _pattern("(bearer|basic|digest|dpop|token|apikey|negotiate) ", re.I)
_JWT_CLAIMS = _pattern(r"\w{1,9} eyJ[\w-]{1,2048}\.([\w-]{1,16384})\.")
# It never leaves the process, so nobody can test a guess against a fingerprint.
_FINGERPRINT_KEY = os.urandom(32)


def _normalise(name: str) -> str:
    return _NOT_PLAIN.sub("", name[-64:].lower())


def is_secret_name(name: str) -> bool:
    """Whether a key or header of this name holds a secret. `pageToken` and `max_tokens` do not."""
    return _is_secret_ending(name[-64:])


@lru_cache(maxsize=1024)
def _is_secret_ending(name: str) -> bool:
    plain = _normalise(name)
    return bool(_SECRET_NAME.search(plain)) and not _HARMLESS_TOKEN.search(plain)


def is_secret_field(name: str, value: object) -> bool:
    """Like `is_secret_name`, but spares what cannot be a secret: flags, empty values and counts of tokens."""
    if value is None or isinstance(value, bool) or (isinstance(value, str) and not value):
        return False
    return is_secret_name(name) and not (is_number(value) and name.lower().endswith("token"))


class Redactor:
    """Whatever matches one of the user's `patterns` is removed as well."""

    def __init__(self, patterns: Sequence[re.Pattern[str]] = ()) -> None:
        self._patterns = tuple(patterns)
        self._redact_short = lru_cache(_SHORT_TEXTS_KEPT)(self._redact)
        self._redact_long = lru_cache(_LONG_TEXTS_KEPT)(self._redact)

    def text(self, text: str) -> str:
        """Ids, URLs and headers come again and again. A text comes as it is published, as it is sent and as history."""
        if len(text) <= _KEPT_SHORT_CHARS:
            return self._redact_short(text)
        return self._redact_long(text) if len(text) <= _KEPT_LONG_CHARS else self._redact(text)

    def _redact(self, text: str) -> str:
        try:
            for pattern in self._patterns:
                text = pattern.sub(lambda match: match[0] and REDACTED, text)
            return _redact_known_secrets(text)
        except Exception:
            # Text that cannot be checked is not let through.
            return REDACTED

    def url(self, url: str) -> str:
        return self.text(url)

    def headers(self, headers: HeaderMap) -> dict[str, str]:
        """Lower-case names, with one string each."""

        def read() -> dict[str, str]:
            return {name.lower(): self._header(name, value) for name, value in headers.items() if value is not None}

        return attempt(read) or {}

    def _header(self, name: str, given: object) -> str:
        value = ", ".join(given) if isinstance(given, (list, tuple)) else str(given)
        if name.lower() == "authorization":
            return _describe_authorization(value)
        return REDACTED if _is_secret_header(name[-64:]) else self.text(value)


def _describe_authorization(value: str) -> str:
    """What explains a refusal and gives nothing away: `Bearer [redacted] exp=1767225600 fingerprint=5d41402a`."""
    fingerprint = hmac.digest(_FINGERPRINT_KEY, value.encode(errors="replace"), "sha256").hex()[:8]
    claims = _JWT_CLAIMS.match(value)
    expiry = claims and attempt(lambda: field(parse_json(base64.urlsafe_b64decode(claims[1] + "==").decode()), "exp"))
    expires = f" exp={int(expiry)}" if is_number(expiry) and 0 <= expiry < 1e12 else ""
    scheme = _AUTH_SCHEME.match(value)
    return f"{scheme[0] if scheme else ''}{REDACTED}{expires} fingerprint={fingerprint}"


@lru_cache(maxsize=1024)
def _is_secret_header(name: str) -> bool:
    plain = _normalise(name)
    return is_secret_name(name) or (plain.endswith(_SECRET_HEADER_ENDS) and plain != "idempotencykey")


def _redact_known_secrets(text: str) -> str:
    # Trying a pattern at every position is slow, so each is tried only on a text that has what it needs.
    if len(text) <= _SHORT_CHARS and not _SHORT_CLUE.search(text):
        return text
    text = _PRIVATE_KEY.sub(REDACTED, text)
    if any(clue.search(text) for clue in _KEY_CLUES):
        text = _KEY_SHAPES.sub(REDACTED, text)
    if "/services/" in text or "/webhooks/" in text:
        text = _WEBHOOK_PATH.sub(_keep_lead, text)
    if "@" in text:
        text = _USERINFO.sub(f"://{REDACTED}@", text)
    if "=" in text:
        text = _PARAMETER.sub(_redact_parameter, text)
    is_labelled = _has_label(text)
    if is_labelled:
        text = _AUTH_HEADER.sub(_keep_lead, text)
    if "Bearer " in text:
        text = _BEARER.sub(_keep_lead, text)
    return _redact_assignments(_COOKIE_HEADER.sub(_keep_lead, text)) if is_labelled else text


def _has_label(text: str) -> bool:
    """Whether a colon or an equals sign follows a name that may be a secret's."""
    for sign in ":=":
        for before in text.split(sign)[:-1]:
            if _LABEL_BACKWARDS.match(before[:-_LABEL_CHARS:-1]):
                return True
    return False


def _keep_lead(match: re.Match[str]) -> str:
    return match[1] + REDACTED


def _redact_parameter(match: re.Match[str]) -> str:
    lead, name, value = match.groups()
    # A long `code` is OAuth's or Azure's; a short one is a country's.
    if is_secret_name(name) or _SECRET_PARAMETER.fullmatch(_normalise(name)) or (name == "code" and len(value) >= 16):
        return f"{lead}{name}={REDACTED}"
    return match[0]


def _redact_assignments(text: str) -> str:
    pieces: list[str] = []
    copied = 0
    for match in _ASSIGNMENT.finditer(text):
        name, separator, quote = match.groups("")
        if match.start() < copied or not is_secret_name(name):
            continue
        start = match.end() + len(quote)
        end = _find_value_end(text, start, quote)
        value = text[start:end]
        is_secret = end > start if quote else _looks_assigned(name, separator, value)
        pieces += (text[copied:start], REDACTED if is_secret else value)
        copied = end
    return "".join([*pieces, text[copied:]])


def _find_value_end(text: str, start: int, quote: str) -> int:
    at = start
    while stop := (_QUOTE_OR_ESCAPE if quote else _BARE_VALUE_END).search(text, at):
        if not quote or stop[0] == "\n" or text.startswith(quote, stop.start()):
            return stop.start()
        at = stop.end() + (stop[0] == "\\")
    return len(text)


def _looks_assigned(name: str, separator: str, value: str) -> bool:
    """Tells `TOKEN=abc` and `password: hunter2` from "the secret: patience" and `token: 512`."""
    if value.startswith(REDACTED) or value.lower() in ("", "true", "false", "null", "none", "undefined"):
        return False
    name = name.lower()
    if "pass" in name or "pwd" in name:
        return True
    if _SHORT_NUMBER.fullmatch(value):
        return False
    is_random = len(value) >= 20 or (len(value) >= 6 and _DIGIT.search(value) is not None)
    return "=" in separator or name.endswith("key") or is_random
