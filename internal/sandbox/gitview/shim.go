package gitview

import (
	"os"
	"path/filepath"
	"strings"
)

// shimBody asks git which repository a call is for, with the call's own leading options, and redirects only those for ours.
// Git cannot answer if the sandbox hides the real config for a login in it, and then the folder decides.
const shimBody = `
options= rest= n=0 verb= next= is_value=
for word do
	n=$((n + 1))
	if [ -n "$verb" ]; then next=${next:-$word}
	elif [ -n "$is_value" ]; then is_value=
	else
		case $word in
		-C | -c | --git-dir | --work-tree | --namespace | --config-env) is_value=1 ;;
		-*) ;;
		*) verb=$word ;;
		esac
	fi
	if [ -n "$verb" ]; then rest="$rest \"\${$n}\""; else options="$options \"\${$n}\""; fi
done
case $verb in '' | init | clone) exec "$git" "$@" ;; esac
eval "found=\$(\"\$git\" $options rev-parse --absolute-git-dir 2>/dev/null)"
if [ -z "$found" ] && eval "LC_ALL=C \"\$git\" $options rev-parse 2>&1" | grep -q "unable to access '.*config'"; then
	case $(pwd -P)/ in "$root"/*) found=$real ;; esac
fi
[ "$found" = "$real" ] || exec "$git" "$@"
case $verb:$next in
stash:list | stash:show | stash:create) ;;
commit:* | stash:* | merge:* | rebase:* | cherry-pick:* | revert:* | am:* | pull:* | switch:* | checkout:-[bB])
	echo "git $verb: $refusal" >&2
	exit 1 ;;
esac
eval "exec \"\$git\" $options --git-dir=\"\$view\" $rest"
`

// Refusal is what a command is told when it tries to change the repository.
func (r Repository) Refusal() string {
	return "Git's refs, config and hooks are read-only for commands, so leave changes uncommitted; the user can allow it with --allow-write " + r.Common + "."
}

// WriteShim puts into dir, which is meant for the front of PATH, a script that runs git on the View.
func (v *View) WriteShim(dir, git string) error {
	script := "#!/bin/sh\ngit=" + shellWord(git) + " root=" + shellWord(v.Root) + " real=" + shellWord(v.Dir) + " view=" + shellWord(v.Path) +
		" refusal=" + shellWord(v.Refusal()) + shimBody
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(dir, "git"), []byte(script), 0o755)
}

func shellWord(s string) string { return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'" }
