# shellcheck shell=bash
# Helpers for the scripts that install things.

# Whether any of the named programs is on PATH.
have() {
  local name
  for name in "$@"; do
    command -v "$name" >/dev/null && return 0
  done
  return 1
}

need() {
  have "$1" || { echo "error: $1 is not on PATH; $2" >&2; exit 2; }
}

apt_install() {
  have apt-get || return 1
  local as_root=()
  [ "$(id -u)" = 0 ] || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq && "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$@" >/dev/null
}

# Installs a folder's locked packages, unless they are there already.
npm_install() {
  [ "$1/node_modules/.package-lock.json" -nt "$1/package-lock.json" ] ||
    npm ci --prefix "$1" --no-audit --no-fund --loglevel=error
}
