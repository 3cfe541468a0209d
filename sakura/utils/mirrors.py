"""Where downloads come from, in mainland China and elsewhere. scripts/start reads this before anything is installed."""

from typing import NamedTuple
from urllib.parse import urlsplit


class Hosts(NamedTuple):
    hub: str
    github: str
    """Serves the files of releases, under GitHub's paths. A mirror does not serve GitHub's API."""
    packages: str
    torch: str
    """Has a package index for each build, such as `cu130`."""


OFFICIAL = Hosts(
    "https://huggingface.co", "https://github.com", "https://pypi.org/simple", "https://download.pytorch.org/whl"
)
CHINA = Hosts(
    "https://hf-mirror.com",
    "https://ghfast.top/https://github.com",
    "https://pypi.tuna.tsinghua.edu.cn/simple",
    "https://mirror.nju.edu.cn/pytorch/whl",
)


def hosts(mainland_china: bool) -> Hosts:
    return CHINA if mainland_china else OFFICIAL


def host_of(url: str) -> str:
    """Its name for messages, without any password."""
    return urlsplit(url).netloc.rpartition("@")[2]
