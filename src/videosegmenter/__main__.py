"""`python -m videosegmenter` is `vseg`."""

import sys

from videosegmenter.cli.main import main

if __name__ == "__main__":
    sys.exit(main())
