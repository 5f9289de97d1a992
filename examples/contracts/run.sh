#!/usr/bin/env bash
# From a first contract to a breaking change caught in CI, in a folder that is removed afterwards.
#   PATH="$PWD/build/bin:$PATH" examples/contracts/run.sh
set -euo pipefail
example=$(cd "$(dirname "$0")" && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export SANDUR_WAREHOUSE="$work/warehouse"

say() { printf '\n## %s\n' "$1"; }
# Shows a command and runs it. Status 3, a finding, is part of the story.
show() {
  echo "\$ $*"
  "$@" 2>&1 || { [[ $? == 3 ]] && echo "(exit status 3)"; }
}
commit() {
  git add contracts
  git -c user.name=Example -c user.email=team@example.com commit --quiet --message "$1"
}

git init --quiet --initial-branch main
mkdir contracts
cp "$example/users_v1.sql" contracts
cp "$example/signups.csv" .
commit "Add the users table"

say "The first contract creates its table."
show sandur contract apply contracts

say "A delivery is checked before it is loaded."
show sandur contract check contracts/users_v1.sql --data signups.csv
grep -v '^[23];' signups.csv >accepted.csv
sandur -e "COPY INTO shop.users FROM 'accepted.csv' FILEFORMAT = CSV" 2>/dev/null

say "A safe change passes CI, and is applied after the merge."
cp "$example/users_v2.sql" contracts
show sandur contract diff contracts --against main --format github
commit "Add country"
show sandur contract apply contracts

say "A rename would break readers. CI fails, and apply refuses."
cp "$example/users_v3.sql" contracts
show sandur contract diff contracts --against main --format github
show sandur contract apply contracts

say "Once the readers are ready it is allowed, and the data follows."
show sandur contract apply contracts --allow-breaking
show sandur contract plan contracts
sandur -e "SELECT * FROM shop.users ORDER BY id" 2>/dev/null
