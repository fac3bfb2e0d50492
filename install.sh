#!/bin/sh
# Install relay for this user. Everything is inside functions, so a download that was cut short does nothing.
set -eu

# scripts/build-release fills this in for the copy that is published beside a release's archives.
RELEASE_URL=''

usage() {
    cat <<'TEXT'
Usage: install.sh [--from SOURCE] [--yes] [PROJECT]

Installs relay as ~/.local/bin/relay and connects Claude Code and Codex. Given a PROJECT folder, sets relay
up there and prints its first briefing. Run it again to upgrade.

  --from SOURCE  A release archive, or the folder or URL that holds one; needs no Python.
                 Without it, relay is installed from this checkout, with Python 3.11 or later.
  --yes          Answer yes to every question.
TEXT
}

say() { printf '%s\n' "$@" >&2; }
has() { command -v "$1" >/dev/null 2>&1; }
fail() {
    say "install.sh: $1" "$2"
    exit "${3:-1}"
}

read_arguments() {
    source='' project='' yes=''
    while [ $# -gt 0 ]; do
        case $1 in
        -h | --help) usage && exit ;;
        -y | --yes) yes=--yes ;;
        --from)
            [ $# -gt 1 ] || fail "--from needs an archive, a folder or a URL." "See install.sh --help." 2
            source=$2 && shift
            ;;
        --from=*) source=${1#*=} ;;
        -*) fail "There is no option $1." "See install.sh --help." 2 ;;
        *.tar.gz) source=$1 ;;
        *)
            [ -z "$project" ] || fail "Give one project, not several." "Run \`relay init\` in the others." 2
            [ -d "$1" ] || fail "There is no folder $1." "Give the folder of a project, or none." 2
            project=$1
            ;;
        esac
        shift
    done
}

choose_source() {
    archive_name=relay-$(uname -s | tr '[:upper:]' '[:lower:]')-$(uname -m).tar.gz
    here=''
    if [ -f "$0" ] && grep -qs '^RELEASE_URL=' "$0"; then
        here=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
    fi
    if [ -n "$source" ] || { [ -n "$here" ] && [ -d "$here/src/relay" ]; }; then
        return
    elif [ -n "$here" ] && [ -f "$here/$archive_name" ]; then
        source=$here
    else
        source=$RELEASE_URL
    fi
    [ -n "$source" ] || fail "There is no checkout or release archive here to install from." \
        "Name one: install.sh --from ARCHIVE_OR_URL" 2
}

require_own_link() {
    [ -e "$link" ] || [ -L "$link" ] || return 0
    case $(readlink "$link" || true) in
    "$versions"/*) ;;
    *) fail "$link was not put there by this script, so it was left alone." \
        "Remove it (for example with \`uv tool uninstall\` or \`pipx uninstall\`), and try again." ;;
    esac
}

find_python() {
    for python in python3 python3.14 python3.13 python3.12 python3.11 python; do
        python=${PYTHON:-$python}
        if "$python" -c "import sys, $1; sys.exit(sys.version_info < (3, 11))" 2>/dev/null; then
            return 0
        fi
    done
    return 1
}

install_checkout() {
    [ -z "${PYTHON:-}" ] || find_python venv ||
        fail "$PYTHON is not Python 3.11 or later." "Set PYTHON to another, or unset it."
    find_python venv || fail "Python 3.11 or later is not on PATH." \
        "Install it, or install a release archive, which needs none: install.sh --from ARCHIVE_OR_URL"
    say "Installing relay and its libraries..."
    if find_python ensurepip; then
        "$python" -m venv "$new"
        set -- "$new/bin/python" -m pip
    elif find_python pip; then # Debian and Ubuntu package ensurepip on its own
        "$python" -m venv --without-pip "$new"
        set -- "$python" -m pip --python "$new/bin/python"
    else
        fail "This Python has neither venv's pip nor its own." "On Debian and Ubuntu: sudo apt install python3-venv"
    fi
    "$@" install --quiet --disable-pip-version-check --compile "${here}[mcp]" ||
        fail "pip could not install relay." "Nothing was changed. pip's own message is above."
    program=$new/bin/relay
}

fetch() {
    case $1 in
    *://*)
        if has curl; then curl --fail --silent --show-error --location --output "$2" "$1"; else wget -qO "$2" "$1"; fi
        ;;
    *) cp -- "$1" "$2" ;;
    esac || fail "Could not get $1." "Nothing was changed.${3:+ $3}"
}

install_archive() {
    case $source in
    *.tar.gz) ;;
    *) [ -f "$source" ] || source=${source%/}/$archive_name ;;
    esac
    say "Installing relay from $source..."
    fetch "$source" "$new/archive"
    fetch "$source.sha256" "$new/checksum" "An archive needs the release's checksum file beside it."
    expected=$(tr 'A-F' 'a-f' <"$new/checksum" | grep -Eo '[0-9a-f]{64}' | head -n 1)
    actual=$(if has sha256sum; then sha256sum; else shasum -a 256; fi <"$new/archive")
    [ "${actual%% *}" = "$expected" ] ||
        fail "$source does not match its checksum." "Nothing was changed. Download it again."
    tar -xzf "$new/archive" --no-same-owner -C "$new"
    rm "$new/archive" "$new/checksum"
    program=$new/relay/relay
}

# One rename, so that a hook always finds a whole program under the same path. The version before stays,
# for any relay that is still running from it.
switch_link() {
    version=$("$program" --version) || fail "The new relay does not start on this machine." "Nothing was changed."
    before=$(readlink "$link" || true)
    ln -s "$program" "$link.$$"
    trap - EXIT
    mv -f "$link.$$" "$link"
    for old in "$versions"/build.*; do
        case $program:$before in
        "$old"/* | *:"$old"/*) ;;
        *) rm -rf "$old" ;;
        esac
    done
    say "Installed $version as $link" ""
}

# Piped from curl, standard input is this script, so the answers must come from the terminal itself.
ask() {
    if [ -n "$here" ]; then
        "$@"
    elif [ -t 2 ] && (exec </dev/tty) 2>/dev/null; then
        "$@" </dev/tty
    else
        "$@" </dev/null
    fi
}

set_up() {
    status=0
    if [ -n "$project" ]; then
        (CDPATH='' cd -- "$project" && ask "$link" init $yes) || status=$?
    elif has claude || has codex; then
        ask "$link" install $yes || status=$?
        say "" "Next, run \`relay init\` in a project."
    else
        say "Neither Claude Code nor Codex is on PATH. Install one, then run \`relay init\` in a project."
    fi
    if ! has relay; then
        say "" "Add this line to your shell's start-up file, so that you can type \`relay\`:" \
            "  export PATH=\"\$HOME/.local/bin:\$PATH\""
    elif [ "$(command -v relay)" != "$link" ]; then
        say "" "Typing \`relay\` starts $(command -v relay). Put ~/.local/bin before that on PATH."
    fi
    return $status
}

main() {
    link=$HOME/.local/bin/relay
    versions=$HOME/.local/lib/relay
    read_arguments "$@"
    choose_source
    has git || fail "git is not on PATH." "Install git, and try again."
    require_own_link
    mkdir -p "$versions" "$HOME/.local/bin"
    new=$(mktemp -d "$versions/build.XXXXXX")
    trap 'rm -rf "$new"' EXIT
    trap 'exit 130' INT TERM HUP
    if [ -n "$source" ]; then install_archive; else install_checkout; fi
    switch_link
    set_up
}

main "$@"
