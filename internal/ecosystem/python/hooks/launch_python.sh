# Python finds sitecustomize.py among the hooks, which does the rest.
export PYTHONPATH="$TENON_HOOKS${PYTHONPATH:+$TENON_LIST_SEPARATOR$PYTHONPATH}"
