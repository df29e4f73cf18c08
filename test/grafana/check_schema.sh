#!/usr/bin/env bash
# Compiles each dashboard as a literal of the type in dashboard.ts, and some spoilt copies, which
# must not compile. It installs the packages of package.json under build/.

# shellcheck source=scripts/common.sh
. "$(dirname "$0")/../../scripts/common.sh"

dashboards=$top/deploy/grafana/provisioning/dashboards/sparkimpact
MISTAKES=(
	's/"gridPos"/"gridpos"/'
	's/"rawSql"/"rawSQL"/'
	's/"value": "ms"/"value": "millis"/'
	's/"custom.width"/"custom.wide"/'
	's/"drawStyle": "points"/"drawStyle": "dots"/'
	's/"textMode"/"textmode"/'
	's/"type": "stat"/"type": "singlestat"/'
	's/"refresh": 1/"refresh": 7/'
)

as_typescript() {
	echo "import type { Dashboard } from './dashboard'; export const dashboard: Dashboard ="
	sed "$@"
}

compile() {
	node_modules/.bin/tsc --noEmit --strict --skipLibCheck --module preserve --target es2022 "$@"
}

# Node.js from elsewhere brings its own npm, and conflicts with Debian's.
command -v npm >/dev/null || "$top/scripts/deps.sh" schema

mkdir -p "$top/build/grafana"
cd "$top/build/grafana"
rm -f ./*.ts
cp "$top"/test/grafana/{package.json,dashboard.ts} .
npm install --ignore-scripts --no-audit --no-fund --loglevel error >/dev/null

for file in "$dashboards"/*.json; do
	as_typescript '' "$file" >"good_$(basename "$file" .json).ts"
done
compile good_*.ts

for i in "${!MISTAKES[@]}"; do
	as_typescript "${MISTAKES[i]}" "$dashboards/job.json" >"bad_$i.ts"
done
errors=$(compile bad_*.ts || true)
for i in "${!MISTAKES[@]}"; do
	[[ $errors == *"bad_$i.ts("* ]] || die "the check does not notice ${MISTAKES[i]}"
done
echo "The dashboards match Grafana's schema, and ${#MISTAKES[@]} spoilt copies do not."
