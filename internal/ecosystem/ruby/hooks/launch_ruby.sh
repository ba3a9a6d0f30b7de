# Runs the command through Bundler if the Gemfile's gems are installed, and plainly if they are not.
if [ "${1##*/}" != bundle ] && [ -f "${BUNDLE_GEMFILE:-Gemfile}" ]; then
	bundle check --dry-run >/dev/null 2>&1
	case $? in
	# With 4 the Gemfile is at fault and with 14 the gemspec, which a plain run would hide.
	0 | 4 | 14) set -- bundle exec "$@" ;;
	esac
fi
