#!/usr/bin/env bash
# Builds build/postgresql-MAJOR-sparkimpact_VERSION_ARCH.deb for the version given as argument.
# DEBFULLNAME and DEBEMAIL name the maintainer, who is otherwise the user who builds it.

# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"
cd "$top"

version=${1:?usage: $0 VERSION}
maintainer="${DEBFULLNAME:-$(id -un)} <${DEBEMAIL:-$(id -un)@localhost}>"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

mkdir "$work/source"
tar --create --exclude-vcs --anchored --exclude ./build --exclude ./test --exclude './*.so' . |
	tar --extract --directory "$work/source"
cd "$work/source"

build_depends=$(packages build | grep -vxE 'gcc|libc6-dev|make' | paste -sd, -)
control=$(<debian/control.in)
control=${control/BUILD_DEPENDS/$build_depends}
control=${control/MAINTAINER/"$maintainer"}
echo "${control//PGVERSION/$(pg_major)}" >debian/control
cp LICENSE debian/copyright
cat >debian/changelog <<END
sparkimpact ($version) unstable; urgency=medium

  * See CHANGELOG.md.

 -- $maintainer  $(date -R)
END

MAKEFLAGS=-j$(getconf _NPROCESSORS_ONLN) DEB_BUILD_OPTIONS=noautodbgsym \
	dpkg-buildpackage --build=binary --no-sign >"$work/log" 2>&1 || die "$(cat "$work/log")"

mkdir -p "$top/build"
cd "$work"
cp ./*.deb "$top/build/"
printf 'build/%s\n' *.deb
