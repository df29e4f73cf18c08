# shellcheck shell=bash
# Sourced by the other scripts: strict mode, the checkout's location, and how to give up.

set -euo pipefail

top=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export top PG_CONFIG=${PG_CONFIG:-pg_config}

# Debian's Python modules are installed for this interpreter, whichever one leads PATH.
export PYTHON=${SPARKIMPACT_PYTHON:-/usr/bin/python3}

die() {
	echo "${0##*/}: $*" >&2
	exit 1
}

server() {
	"$top/scripts/server.sh" "$@"
}
