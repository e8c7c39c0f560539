"""`python -m vocEval`, for when the `voceval` script is not on the PATH."""

from vocEval.cli import script

if __name__ == "__main__":
    raise SystemExit(script())
