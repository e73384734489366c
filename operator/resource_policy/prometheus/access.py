"""Where a Prometheus is and how to get in, from what the user typed. No error repeats a secret."""

import base64
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from urllib.parse import parse_qsl, unquote, urlsplit

from resource_policy.files.errors import InputError
from resource_policy.files.text import read_source

_HEADER = re.compile(r"\s*([\w!#$%&'*+.^`|~-]+) *: *([ -~]*?)\s*", re.ASCII)
_LABEL = re.compile(r"([a-zA-Z_][a-zA-Z0-9_]*)=(?!~)(.*)", re.DOTALL)
_HOW = (
    "give --prometheus URL. For one inside the cluster, run `kubectl -n monitoring port-forward"
    " svc/prometheus-operated 9090`, with your own namespace and Service, and give"
    " --prometheus http://127.0.0.1:9090"
)


@dataclass(frozen=True)
class Settings:
    """As they were typed."""

    url: str | None = None
    headers: Sequence[str] = ()
    token_file: str | None = None
    login: str | None = None
    ca: str | None = None
    match: Sequence[str] = ()


@dataclass(frozen=True, repr=False)
class Access:
    base: str
    """Without a login or a query, so that it may be shown."""
    query: str
    headers: dict[str, str]
    secrets: tuple[str, ...]
    ca: str | None
    match: dict[str, str]


def access_from(settings: Settings) -> Access:
    if not settings.url:
        raise InputError(f"usage is read from your Prometheus, so {_HOW}")
    try:
        url = urlsplit(settings.url.strip())
        sound = url.scheme in ("http", "https") and url.hostname and url.port != 0
    except ValueError:
        sound = False
    if not sound or "@" in url.path + url.query + url.fragment:
        raise InputError(
            "--prometheus: write a URL, such as https://prometheus.example.com; in a password,"
            " write @, /, ? and # as %40, %2F, %3F and %23"
        )
    headers = dict(_header(line) for text in settings.headers for line in text.splitlines() if line)
    secrets = [*headers.values(), *(value for _, value in parse_qsl(url.query))]
    secrets += (pair.partition("=")[2] for pair in url.query.split("&"))
    login = settings.login
    if url.username is not None:
        login = login or f"{unquote(url.username)}:{unquote(url.password or '')}"
    if sum((bool(login), bool(settings.token_file), "Authorization" in headers)) > 1:
        raise InputError("give one of a token file, a login and an Authorization header")
    if login:
        if ":" not in login:
            raise InputError("--prometheus-login: write USER:PASSWORD")
        secrets += login.partition(":")[2], base64.b64encode(os.fsencode(login)).decode()
        headers["Authorization"] = f"Basic {secrets[-1]}"
    if settings.token_file:
        secrets.append(_token(settings.token_file))
        headers["Authorization"] = f"Bearer {secrets[-1]}"
    base = f"{url.scheme}://{url.netloc.rpartition('@')[2]}{url.path.rstrip('/')}"
    match = dict(map(_match, settings.match))
    return Access(base, url.query, headers, tuple(filter(None, secrets)), settings.ca, match)


def seconds_in(history: str) -> int:
    found = re.fullmatch(r"([0-9]{1,5})([hdw])", history)
    hours = int(found[1]) * {"h": 1, "d": 24, "w": 168}[found[2]] if found else 0
    if not 1 <= hours <= 366 * 24:
        raise InputError(f'--history "{history}": write 1h to 366d, such as 36h, 14d or 4w')
    return hours * 3600


def _header(text: str) -> tuple[str, str]:
    if not (found := _HEADER.fullmatch(text)):
        raise InputError('--prometheus-header: write "NAME: VALUE", in ASCII')
    return found[1].title(), found[2]


def _token(file: str) -> str:
    token = read_source(file).text.strip().removeprefix("Bearer ")
    if not re.fullmatch("[!-~]+", token):
        raise InputError("it should hold one token, and nothing else", file)
    return token


def _match(text: str) -> tuple[str, str]:
    if not (found := _LABEL.fullmatch(text)):
        raise InputError(f'--match "{text}": write LABEL=VALUE, such as cluster=prod')
    return found[1], found[2]
