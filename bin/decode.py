#!/usr/bin/env python3
"""`decode.py`, run from a checkout."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from btgdecoder.cli import decode_main

sys.exit(decode_main())
