#!/usr/bin/env bash
# Leaves GitHub's OpenAPI description, cut down to the routes that the stand-in serves, in DIR.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
command -v npm >/dev/null || { echo "npm is not installed"; exit 1; }
cd "$1"
archive=$(npm pack --silent @octokit/openapi@24.0.0) || { echo "npm could not fetch @octokit/openapi"; exit 1; }
python3 "$here/trim.py" "$archive" > openapi.json
rm "$archive"
