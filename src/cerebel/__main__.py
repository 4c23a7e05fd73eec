"""Lets ``python -m cerebel`` stand for the ``cerebel`` command."""

import sys

from cerebel.cli import main

sys.exit(main())
