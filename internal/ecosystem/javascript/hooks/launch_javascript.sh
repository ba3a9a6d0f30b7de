# Loads preload.cjs into each Node process.
case ${NODE_OPTIONS:-} in
*"$TENON_HOOKS"*) ;;
*) export NODE_OPTIONS="${NODE_OPTIONS:+$NODE_OPTIONS }--require \"$TENON_HOOKS/preload.cjs\"" ;;
esac
exec "$@"
