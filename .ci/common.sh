# What several legs share. A leg starts in a fresh clone, and $WORK is a folder of its own.

# Prints the path of a Python of this version, from the PATH, pyenv or conda-forge.
find_python() {
  local candidate
  for candidate in "python$1" "${PYENV_ROOT:-$HOME/.pyenv}"/versions/"$1".*/bin/python; do
    if "$candidate" -c 'import sys, venv; print(sys.executable)' 2>/dev/null; then return; fi
  done
  conda_prefix "$WORK/python$1" "python=$1" >&2
  echo "$WORK/python$1/bin/python"
}

# Installs packages from conda-forge into a folder. Legs take turns, because they share micromamba's cache.
conda_prefix() {
  flock "$WORK/../conda.lock" micromamba create --quiet --yes --channel conda-forge --prefix "$@"
}

# Makes a fresh virtual environment with this Python, and activates it.
enter_venv() {
  "$1" -m venv .venv
  . .venv/bin/activate
}

# Runs the README's set-up command that ends in this pattern.
readme_command() {
  local command
  command=$(grep -E "^python -m venv .*$1\$" README.md)
  bash -ec "$command"
}

# Runs a pytest command, and also fails if it skipped a test for any reason but that it needs Windows.
without_skips() {
  "$@" | tee "$WORK/pytest.log"
  if grep '^SKIPPED' "$WORK/pytest.log" | grep -v 'needs Windows'; then
    echo "These tests must run here."
    return 1
  fi
}
