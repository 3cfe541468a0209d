"""What the parts that talk HTTP to other servers share."""

from collections.abc import Callable, Mapping
from pathlib import Path

import httpx


def reason(error: Exception) -> str:
    return str(error) or type(error).__name__


def size_of(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def append_rest(
    client: httpx.Client, url: str, headers: Mapping[str, str], path: Path, size: int, report: Callable[[int], None]
) -> None:
    """Go on with a file of `size` bytes from where `path` ends. A server that sends more is cut off."""
    held = size_of(path)
    headers = {**headers, "Accept-Encoding": "identity"} | ({"Range": f"bytes={held}-"} if held else {})
    # httpx drops a token when it is redirected to another host.
    with client.stream("GET", url, headers=headers, follow_redirects=True) as response:
        response.raise_for_status()
        held = held if response.status_code == 206 else 0  # Some mirrors ignore the range.
        with path.open("ab" if held else "wb") as output:
            for block in response.iter_bytes():
                held += output.write(block)
                if held > size:
                    return
                report(held)
