#!/usr/bin/env bash
# Installs the missing packages of the groups in packages.txt that are named as arguments.
# It creates, starts, stops and restarts no PostgreSQL cluster.

# shellcheck source=scripts/common.sh
. "$(dirname "$0")/common.sh"

OLDEST=15
wanted=$(packages "$@")
major=$(pg_major)

# A PostgreSQL that the user built or got elsewhere comes with its own server and headers.
foreign_postgresql=false
[[ -z $major || $("$PG_CONFIG" --bindir) == /usr/lib/postgresql/* ]] || foreign_postgresql=true

missing() {
	local package
	for package in $wanted; do
		[[ $package != *PGVERSION* ]] || ! $foreign_postgresql || continue
		package=${package/PGVERSION/${major:-PGVERSION}}
		[[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
			echo "$package"
	done
}

as_root() {
	if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

choose_major() {
	if ! $foreign_postgresql && ! { ((${major:-0} >= OLDEST)) &&
		apt-cache show "postgresql-$major" &>/dev/null; }; then
		major=$(apt-cache depends postgresql | sed -n 's/.*Depends: postgresql-\([0-9]*\)$/\1/p')
	fi
	((major >= OLDEST)) || die "sparkimpact needs PostgreSQL $OLDEST or later, and this system has \
version $major. Add the repository described at https://wiki.postgresql.org/wiki/Apt, or point \
PG_CONFIG at a newer installation, and try again."
}

refuse_to_upgrade_running_server() {
	local version
	for version in $(apt-get --simulate "$@" | sed -n 's/^Inst postgresql-\([0-9]*\) \[.*/\1/p'); do
		if pg_lsclusters --no-header | grep -q "^$version .* online"; then
			die "this would also upgrade PostgreSQL $version, which is running. When a restart \
suits you, run: apt-get $*"
		fi
	done
}

# PostgreSQL's packages create a cluster and start every stopped one. They find the commands for
# that on dpkg's path, where stand-ins that do nothing come first.
install_without_services() {
	local command output
	stand_ins=$(mktemp -d)
	trap 'rm -rf "$stand_ins"' EXIT
	for command in pg_createcluster invoke-rc.d deb-systemd-invoke; do
		ln -s /bin/true "$stand_ins/$command"
	done
	output=$(as_root env DEBIAN_FRONTEND=noninteractive NEEDRESTART_SUSPEND=1 apt-get -qq --yes \
		-o "DPkg::Path=$stand_ins:/usr/sbin:/usr/bin:/sbin:/bin" "$@" 2>&1) ||
		die "apt-get failed:"$'\n'"$output"
}

if ! command -v apt-get >/dev/null; then
	echo "This is not Debian or Ubuntu. Make sure that you have the equivalents of:"
	echo "${wanted//PGVERSION/${major:-$OLDEST}}" | xargs | fold -sw 96 | sed 's/^/    /'
	exit 0
fi

[[ $(missing) ]] || ((${major:-$OLDEST} < OLDEST)) || exit 0

if ((EUID != 0)) && ! command -v sudo >/dev/null; then
	choose_major
	die "some packages are missing. As root, run: apt-get install $(missing | xargs)"
fi

echo "Some packages are missing. Updating the package lists..."
as_root apt-get -qq update || echo "Going on with the package lists as they are."
choose_major
mapfile -t needed < <(missing)
((${#needed[@]})) || exit 0

echo "Installing ${needed[*]}" | fold -sw 100
refuse_to_upgrade_running_server install --no-install-recommends "${needed[@]}"
install_without_services install --no-install-recommends "${needed[@]}"
