"""Runs the argpeak command line tool, for `python -m argpeak`."""

from argpeak._cli.main import main

if __name__ == "__main__":
    main()
