"""Start the server. The same as `sakura serve`; see --help."""

import sys

from sakura.cli import main

if __name__ == "__main__":
    sys.exit(main(["serve", *sys.argv[1:]]))
