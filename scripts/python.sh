#!/usr/bin/env bash
# Runs the Python that has the project's packages: that of the environment from environment.yml, or else Debian's own.
if [[ -n ${SLIDEMILL_SKIP_PACKAGES:-} && -x ${CONDA_PREFIX:-/absent}/bin/python3 ]]; then
  exec "$CONDA_PREFIX/bin/python3" "$@"
fi
exec /usr/bin/python3 "$@"
