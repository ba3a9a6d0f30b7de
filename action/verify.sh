#!/usr/bin/env bash
# Runs tenon verify as a step of a GitHub job. action.yml passes everything in the environment.
set -euo pipefail

output() { echo "$1=$2" >>"$GITHUB_OUTPUT"; }
summary() { printf '## tenon verify: %s\n\n%s\n' "$1" "$2" >>"$GITHUB_STEP_SUMMARY"; }

# Ubuntu's runners deny user namespaces. A hosted one is thrown away after the job, so the ban is lifted while the
# checks run. Any other machine is left as it is, and tenon uses the strongest sandbox that remains.
restriction=kernel.apparmor_restrict_unprivileged_userns
lifted=
allow_namespaces() {
	if [ "${INPUT_ALLOW_NAMESPACES:-}" = true ] && [ "${RUNNER_ENVIRONMENT:-}" = github-hosted ] && [ "${INPUT_SANDBOX:-}" != off ] &&
		[ "$(sysctl -n "$restriction" 2>/dev/null)" = 1 ] && sudo -n sysctl -qw "$restriction=0"; then
		lifted=true
	fi
}

# The log will quote the change under test, so the runner obeys no command in it until it sees this token again.
token=tenon-$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
# shellcheck disable=SC2329 # the trap calls it
finish() {
	local status=$?
	[ -z "$lifted" ] || sudo -n sysctl -qw "$restriction=1" || true
	echo "::$token::"
	if [ "$status" -gt 1 ]; then
		summary "nothing was judged" "The step's log says why."
	fi
	if [ "$status" != 0 ]; then
		echo "::error title=tenon verify::The verdict is ${verdict:-missing}. The log and the summary say why."
	fi
}
exec 2>&1
echo "::stop-commands::$token"
trap finish EXIT

base=$(bash "$(dirname "${BASH_SOURCE[0]}")/base.sh")
output base "$base"

reports=$(mktemp -d "$RUNNER_TEMP/tenon-reports.XXXXXX")
files=(json=proof.json markdown=report.md junit=junit.xml sarif=tenon.sarif)
flags=(--if-changed --base "$base")
for file in "${files[@]}"; do
	flags+=(--output "$reports/${file#*=}")
done
for flag in check require accept scope strength-time sandbox network allow-port; do
	input=INPUT_$(tr 'a-z-' 'A-Z_' <<<"$flag")
	[ -z "${!input:-}" ] || flags+=("--$flag=${!input}")
done

allow_namespaces
status=0
# The checks have no business with the files through which a step changes later steps.
env -u GITHUB_OUTPUT -u GITHUB_ENV -u GITHUB_PATH -u GITHUB_STATE -u GITHUB_STEP_SUMMARY "$BINARY" verify "${flags[@]}" || status=$?

if [ -f "$reports/proof.json" ]; then
	verdict=$(sed -n 's/^  "verdict": "\([a-z]*\)",$/\1/p' "$reports/proof.json")
	output verdict "$verdict"
	for file in "${files[@]}"; do
		output "${file%=*}" "$reports/${file#*=}"
	done
	cat "$reports/report.md" >>"$GITHUB_STEP_SUMMARY"
elif [ "$status" = 0 ]; then
	output verdict unchanged
	summary unchanged "The files are the same as in $base."
fi
exit "$status"
