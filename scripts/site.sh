#!/usr/bin/env bash
# Builds the manual as a site with search, in build/site. A link that leads nowhere is an error.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=build/site-tools
[[ -d $tools ]] || scripts/python.sh -m venv "$tools"
"$tools/bin/pip" install --quiet mkdocs==1.6.1
"$tools/bin/mkdocs" build
