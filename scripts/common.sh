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

# The major version that PG_CONFIG belongs to, or nothing if it does not run.
pg_major() {
	"$PG_CONFIG" --version 2>/dev/null | sed 's/^PostgreSQL \([0-9]*\).*/\1/' || true
}

# The packages of the given groups in packages.txt, one a line.
packages() {
	local group
	for group; do
		sed -n "s/^$group  *//p" "$top/scripts/packages.txt"
	done | tr -s ' ' '\n' | sort -u
}

server() {
	"$top/scripts/server.sh" "$@"
}
