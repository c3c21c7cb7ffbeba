# For the tests of the examples, which print lines of NAME=VALUE fields.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

fail() {
  echo "FAILED $*"
  exit 1
}

# Takes a command, and keeps what it prints.
run() {
  echo "${*//$programs\//}"
  output=$("$@" 2>&1) || fail "with status $?: $output"
}

# Takes a field's name, and which of its values: the last, unless a number is given.
field() {
  grep -oP " $1=\K\S+" <<< "$output" | sed -n "${2:-\$}p" | grep -E '^-?[0-9]' ||
    { echo "no number $1 in: $output" >&2; echo '@'; }
}

# Takes a condition on numbers.
holds() {
  awk "function near(a, b, part) { return (a - b)^2 <= (b * part)^2 } BEGIN { exit !($1) }" ||
    fail "$1, from: $output"
}
