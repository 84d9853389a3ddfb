# Sourced by the scripts beside it. They run from the project's root.
# shellcheck shell=bash

set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
export CMAKE_BUILD_PARALLEL_LEVEL=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

BUILD_PACKAGES=(cmake g++ make pkg-config libdlpack-dev libeigen3-dev libhwy-dev
  libgflags-dev libgoogle-glog-dev libpng-dev libprotozero-dev libzip-dev
  nlohmann-json3-dev zlib1g-dev)
PYTHON_PACKAGES=(python3-dev python3-venv)

# Installs those of the Debian or Ubuntu packages that are missing.
need_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "No apt-get here; assuming that the equivalents of these are installed: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  # One unreachable source need not stop the others from serving.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -qq --no-install-recommends "${missing[@]}"
}

# Enters .venv, with what the Python package needs and one of its extras.
# The package itself is built by CMake, which shares the library's objects.
enter_venv() {
  [[ -x .venv/bin/pip ]] || python3 -m venv .venv
  export PATH=$PWD/.venv/bin:$PATH
  pip install -q --disable-pip-version-check tomli
  python - "$1" >.venv/requirements.txt <<'PYTHON'
import sys, tomli
with open("pyproject.toml", "rb") as file:
    settings = tomli.load(file)
project = settings["project"]
print(*settings["build-system"]["requires"], *project["dependencies"],
      *project["optional-dependencies"][sys.argv[1]], sep="\n")
PYTHON
  pip install -q --disable-pip-version-check -r .venv/requirements.txt
}

# Configures build/ with the Python package for .venv, and these further options.
configure_with_python() {
  cmake -S . -B build -DAXISFOLD_BUILD_PYTHON=ON \
    -DPython_EXECUTABLE="$PWD/.venv/bin/python" "$@"
}
