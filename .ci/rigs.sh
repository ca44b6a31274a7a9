# Installs programs that tests need, outside the repository. To be sourced.

rigs=${TENSORTRAIL_EDITORS:-$HOME/.cache/tensortrail-editors}
sudo=$([ "$(id -u)" = 0 ] || echo sudo)
mkdir -p "$rigs"

retry() {
  "$@" || { sleep 5; "$@"; } || { sleep 20; "$@"; }
}

# rig NAME INSTALLER PACKAGE...: a folder is kept only if it was finished, with the same packages.
rig() {
  local folder=$rigs/$1 installer=$2
  shift 2
  [ "$(cat "$folder/.installed" 2>/dev/null)" != "$*" ] || return 0
  echo "Installing $*"
  retry afresh "$installer" "$folder" "$@"
  echo "$*" >"$folder/.installed"
}

afresh() {
  rm -rf "$2" && "$@"
}

from_conda() {
  micromamba create --yes --quiet --channel conda-forge --prefix "$@"
}

install_from_debian() {
  $sudo apt-get update -qq &&
    $sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"
}
