import sys

from btgdecoder.cli import main

sys.exit(main())
