"""`python -m kiterank`."""

from kiterank.cli.program import main

main()
