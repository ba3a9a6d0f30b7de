#!/usr/bin/env bash
# Prints the commit that the checkout should be compared with, fetching what a shallow clone lacks.
set -euo pipefail

fail() {
	echo "tenon: $*" >&2
	exit 2
}

fetch() { git fetch --quiet --no-tags --no-recurse-submodules "$@" </dev/null; }
commit_of() { git rev-parse --quiet --verify --end-of-options "$1^{commit}" 2>/dev/null; }
is_shallow() { [ "$(git rev-parse --is-shallow-repository)" = true ]; }

# parent N reads the commit itself, since a shallow clone hides its parents.
parent() { git cat-file commit HEAD | awk -v n="$1" '/^$/ { body = 1 } !body && $1 == "parent" && ++seen == n { print $2 }'; }

# obtain REVISION prints its commit, and fetches it if need be.
obtain() {
	local depth=()
	commit_of "refs/remotes/origin/$1" || commit_of "$1" || {
		if is_shallow; then depth=(--depth=1); fi
		fetch ${depth[@]+"${depth[@]}"} -- origin "${1#origin/}" 2>/dev/null && commit_of FETCH_HEAD
	} || {
		# A revision such as HEAD~3 cannot be fetched by name.
		is_shallow && fetch --unshallow origin && commit_of "$1"
	}
}

# settled TARGET prints the merge base, unless history that was cut off could hold a nearer one.
settled() {
	local base
	base=$(git merge-base HEAD "$1") || return
	if is_shallow && grep -qxFf "$(git rev-parse --git-path shallow)" < <(git rev-list HEAD "$1" --not "$base"); then
		return 1
	fi
	echo "$base"
}

merge_base() {
	local target more
	target=$(obtain "$1") || fail "cannot find or fetch $1. Check the name, or check out with fetch-depth: 0."
	for more in --deepen=20 --deepen=500 --unshallow; do
		settled "$target" && return
		is_shallow || break
		fetch "$more" -- origin "$target" || fail "cannot deepen the clone. Check out with fetch-depth: 0."
	done
	git merge-base HEAD "$target" || fail "the checkout shares no history with $1. Name another revision in the input base."
}

# pushed_base is where the default branch was before the push. After a first push, or a forced
# one whose old tip is gone, the last commit is judged.
pushed_base() {
	if [[ ${EVENT_BEFORE:-} =~ [1-9a-f] ]] && obtain "$EVENT_BEFORE" >/dev/null; then
		merge_base "$EVENT_BEFORE"
	elif [ -n "$(parent 1)" ]; then
		echo "tenon: the branch's earlier state is unknown, so only its last commit is judged." >&2
		merge_base "$(parent 1)"
	else
		fail "the first commit has nothing to be compared with."
	fi
}

commit_of HEAD >/dev/null || fail "git cannot read a checkout here. Run actions/checkout first; in a container, install git before it and add the folder to safe.directory."
if [ "${GITHUB_EVENT_NAME:-}" = pull_request_target ]; then
	fail "pull_request_target checks out the base, not the change, and has secrets that a stranger's tests must not get. Use pull_request."
elif [ -n "${INPUT_BASE:-}" ]; then
	merge_base "$INPUT_BASE"
elif [ -n "${EVENT_HEAD:-}" ] && [ "$(parent 2)" = "$EVENT_HEAD" ]; then
	# GitHub's trial merge may rest on a later commit than the event names.
	merge_base "$(parent 1)"
elif [ -n "${EVENT_BASE:-}" ]; then
	merge_base "$EVENT_BASE"
elif [ -z "${EVENT_DEFAULT_BRANCH:-}" ]; then
	fail "this event names no base. Give one in the input base."
elif [ "${GITHUB_EVENT_NAME:-}" = push ] && [ "${GITHUB_REF:-}" = "refs/heads/$EVENT_DEFAULT_BRANCH" ]; then
	pushed_base
else
	merge_base "$EVENT_DEFAULT_BRANCH"
fi
