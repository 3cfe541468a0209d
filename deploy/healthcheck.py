"""The images' health check: exit with 0 if the server in this container is ready."""

import sys
import tempfile
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

RECORD = Path(tempfile.gettempdir()) / ".sakura-health"
"""Where the entry point leaves the URL to ask. It is empty for a command that serves no HTTP."""

if __name__ == "__main__":
    try:
        if url := RECORD.read_text(encoding="utf-8"):
            build_opener(ProxyHandler({})).open(url, timeout=5).close()
    except OSError as error:
        sys.exit(f"Not ready: {error}")
