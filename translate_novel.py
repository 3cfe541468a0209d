"""Translate a file. The same as `sakura translate`; see --help."""

import sys

from sakura.cli import main

if __name__ == "__main__":
    sys.exit(main(["translate", *sys.argv[1:]]))
