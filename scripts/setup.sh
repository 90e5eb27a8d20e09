# shellcheck shell=sh
# Sourced by the other scripts, with $root set to the checkout.
# Checks for a JDK and Maven, finds or installs Redis 7 or later, and exports it as REDIS_SERVER.

conda_prefix=${root:?}/.tools/redis

log_message() { printf 'ringstream: %s\n' "$*" >&2; }
exit_with_error() { log_message "$@"; exit 1; }
has_command() { command -v "$1" >/dev/null 2>&1; }
# Usage: is_at_least MINIMUM NUMBER. False when NUMBER is empty.
is_at_least() { [ "${2:-0}" -ge "$1" ]; }

check_build_tools() {
  # Maven prefers JAVA_HOME to PATH, so this does too.
  javac=${JAVA_HOME:+$JAVA_HOME/bin/}javac
  jdk_version=$("$javac" -version 2>&1 | sed -n 's/^javac \([0-9][0-9]*\).*/\1/p')
  [ -n "$jdk_version" ] || exit_with_error "a JDK is needed, but $javac does not run. Install JDK 25 or later, or set JAVA_HOME to one."
  is_at_least 25 "$jdk_version" || exit_with_error "$javac is older than JDK 25. Install JDK 25 or later, or set JAVA_HOME to one."
  has_command mvn || exit_with_error "Maven is needed, but mvn is not on PATH. Install it: https://maven.apache.org/install.html"
}

# Redis and Valkey both print "... v=7.0.15 ...".
is_supported_server() {
  is_at_least 7 "$("$1" --version 2>/dev/null | sed -n 's/.* v=\([0-9][0-9]*\)\..*/\1/p')" && return
  log_message "$1 is not Redis 7 or later, so it is skipped."
  return 1
}

check_listed_servers() {
  remaining=$REDIS_SERVER:
  while [ -n "$remaining" ]; do
    server=${remaining%%:*}
    remaining=${remaining#*:}
    [ -n "$server" ] || continue
    has_command "$server" || exit_with_error "REDIS_SERVER names $server, which is not an executable file."
    is_supported_server "$server" || return 1
    # Tests run in their module's directory, so a relative path must be made absolute.
    server=$(command -v "$server")
    case $server in /*) ;; *) server=$PWD/$server ;; esac
    validated_servers=${validated_servers:+$validated_servers:}$server
  done
  REDIS_SERVER=$validated_servers
  [ -n "$validated_servers" ]
}

find_server() {
  for server in "$@"; do
    if has_command "$server" && is_supported_server "$server"; then
      REDIS_SERVER=$(command -v "$server")
      return
    fi
  done
  return 1
}

# A candidate has the form "5:7.0.15-1". Without package lists there is no candidate, which does not count as outdated.
is_apt_package_outdated() {
  apt_version=$(LC_ALL=C apt-cache policy redis-server 2>/dev/null |
    sed -n 's/^ *Candidate: \([0-9]*:\)\{0,1\}\([0-9][0-9]*\)\..*/\2/p')
  [ -n "$apt_version" ] && ! is_at_least 7 "$apt_version"
}

can_use_apt() { has_command apt-get && { [ "$(id -u)" = 0 ] || { has_command sudo && sudo -n true 2>/dev/null; }; }; }

run_apt_get() {
  set -- env DEBIAN_FRONTEND=noninteractive apt-get "$@"
  [ "$(id -u)" = 0 ] || set -- sudo -n "$@"
  "$@" >&2
}

# One broken source fails the update, but the other sources can still provide the package.
update_apt() { run_apt_get update -qq || log_message "apt-get update failed; continuing with the existing package lists."; }

install_with_apt() {
  can_use_apt || return 1
  update_apt
  if is_apt_package_outdated; then
    log_message "apt offers only Redis $apt_version."
    return 1
  fi
  log_message "installing redis-server with apt. The package may also start a system service, which is not used here."
  run_apt_get install -y -qq redis-server && find_server redis-server
}

install_with_brew() {
  has_command brew || return 1
  log_message "installing redis with Homebrew."
  brew install redis >&2 && find_server "$(brew --prefix redis)/bin/redis-server"
}

install_with_micromamba() {
  has_command micromamba || return 1
  log_message "installing redis-server from conda-forge into $conda_prefix."
  micromamba create -y -q -p "$conda_prefix" --override-channels -c conda-forge 'redis-server>=7' >&2 &&
    find_server "$conda_prefix/bin/redis-server"
}

exit_with_install_hint() {
  if has_command apt-get && ! is_apt_package_outdated; then
    hint="run: sudo apt-get update && sudo apt-get install -y redis-server"
  elif has_command brew; then
    hint="run: brew install redis"
  else
    hint="get micromamba (https://mamba.readthedocs.io) and run: micromamba create -y -p '$conda_prefix' -c conda-forge 'redis-server>=7'"
  fi
  log_message "could not install Redis. Either set REDIS_SERVER to the path of a Redis 7 or Valkey server, or"
  exit_with_error "$hint"
}

find_or_install_server() {
  validated_servers=
  [ -n "${REDIS_SERVER:-}" ] && check_listed_servers && return
  find_server redis-server valkey-server "$conda_prefix/bin/redis-server" && return
  log_message "no redis-server of version 7 or later is on PATH or in REDIS_SERVER."
  install_with_apt || install_with_brew || install_with_micromamba || exit_with_install_hint
}

check_build_tools
find_or_install_server
export REDIS_SERVER
