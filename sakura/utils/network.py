"""Facts about addresses, and words for what goes wrong in reaching one."""

import re
from ipaddress import ip_address

from sakura.i18n import Text, msg, recognized
from sakura.utils.mirrors import host_of, hosts


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def http_url(host: str, port: int) -> str:
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def reachable(host: str) -> str:
    """Where to connect to a server on this machine that listens on `host`."""
    return {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)


def describe_mirrors() -> Text:
    hub, github, packages, torch = map(host_of, hosts(mainland_china=True))
    return msg(
        "{hub} for models, {github} for llama.cpp, and {packages} and {torch} for packages",
        hub=hub,
        github=github,
        packages=packages,
        torch=torch,
    )


def words_of(error: BaseException) -> Text:
    """What a library or the system says went wrong, less any address, which may be a signed one."""
    words = re.sub(r"\w+://\S+", "…", str(error).strip().partition("\n")[0])
    return recognized(re.sub(r"^\[Errno -?\d+\] ", "", words)[:120].rstrip(". ") or type(error).__name__)


def cause_of(error: BaseException) -> Text:
    """Why a download failed, as a clause about its host."""
    import httpx

    if (response := getattr(error, "response", None)) is not None:
        return msg("it answered with status {status}", status=response.status_code)
    if isinstance(error, httpx.TimeoutException):
        return msg("it did not answer in time")
    if isinstance(error, httpx.ProxyError):
        return msg("the proxy did not let the request through ({cause})", cause=words_of(error))
    if "CERTIFICATE_VERIFY_FAILED" in str(error):
        return msg("its certificate is not trusted, as happens behind some proxies and game accelerators")
    if isinstance(error, httpx.ConnectError):
        return msg("no connection could be made ({cause})", cause=words_of(error))
    if isinstance(error, httpx.NetworkError | httpx.RemoteProtocolError):
        return msg("the connection was cut")
    if isinstance(error, ImportError | ValueError) and "proxy" in str(error):
        return msg("a SOCKS proxy is set, which cannot be used; use the proxy's HTTP port, or turn it off")
    return words_of(error)
