#!/usr/bin/env bash
# Installs the last commit in each way that users get it, outside the checkout and into a
# throw-away server, and has it find the skew in a recorded log. The argument is the version.

# shellcheck source=scripts/common.sh
. "$(dirname "$0")/../../scripts/common.sh"
cd "$top"

version=${1:?usage: $0 VERSION}
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export SPARKIMPACT_STAGE=$work/installed

finds_skew() {
	local found
	found=$(server run psql -XqAt -v ON_ERROR_STOP=1 -f test/packaging/load_log.sql)
	[[ $found == "$version|t" ]] || die "$1: expected \"$version|t\", got \"$found\""
	echo "ok    $1 loads a log and returns findings"
}

install_from() {
	make -s -C "$1" -j"$(getconf _NPROCESSORS_ONLN)" install DESTDIR="$SPARKIMPACT_STAGE"
}

check_archive() {
	local source=$work/sparkimpact-$version
	make -s dist
	unzip -q "build/sparkimpact-$version.zip" -d "$work"
	"$PYTHON" -m json.tool "$source/META.json" >"$work/meta"
	[[ $(grep -c "\"version\": \"$version\"" "$work/meta") == 2 ]] ||
		die "META.json and sparkimpact.control name different versions"

	install_from "$source"
	finds_skew "the PGXN archive"
	server run make -s -C "$source" installcheck >"$work/log" 2>&1 || die "$(cat "$work/log")"
	echo "ok    make installcheck"

	make -s -C "$source" uninstall DESTDIR="$SPARKIMPACT_STAGE"
	[[ -z $(find "$SPARKIMPACT_STAGE" -type f) ]] || die "make uninstall left files behind"
	echo "ok    make uninstall"
}

check_clone() {
	git clone --quiet "file://$top" "$work/clone"
	install_from "$work/clone"
	finds_skew "a clone"
}

check_deb() {
	scripts/deps.sh deb
	dpkg-deb --extract "$(make -s deb)" "$SPARKIMPACT_STAGE"
	finds_skew "the Debian package"
}

for check in check_archive check_clone check_deb; do
	$check
	rm -rf "$SPARKIMPACT_STAGE"
done
