#!/bin/bash
# Usage: mistakes.sh COMPILER [FLAG...]
# Fails unless the compiler refuses each common mistake, and its error gives the cure.
set -euo pipefail

mistakes=(
  'if (x > 0) return;'           use_select_or_cond
  'while (i < 3) ++i;'           use_select_or_cond
  'x = x > 0 ? x : -x;'          use_select_or_cond
  'x = x + wide;'                cast_one_operand
  'x += i;'                      cast_one_operand
  'i / 2.0;'                     cast_one_operand
  'x < wide;'                    cast_one_operand
  'max(x, wide);'                cast_one_operand
  'pow(x, i);'                   cast_one_operand
  'select(i > 0, x, wide);'      cast_one_operand
)

# Line N of this file is mistake N, so that one run of the compiler serves them all.
program() {
  printf '#include <tuff/math.hpp>\n#line 1 "mistake"\n'
  for ((at = 0; at < ${#mistakes[@]}; at += 2)); do
    echo "void f$at(tuff::Float32 x, tuff::Float64 wide, tuff::Int32 i) { ${mistakes[at]} }"
  done
}

errors=$(program | "$@" -fsyntax-only -w -x c++ - 2>&1 || true)
for ((at = 0; at < ${#mistakes[@]}; at += 2)); do
  own=$(awk -v line=$((at / 2 + 1)) -F: '/^mistake:[0-9]+:.* error/ { is_own = $2 == line } is_own' <<< "$errors")
  [[ $own == *"${mistakes[at + 1]}"* ]] || { printf 'no cure for %s\n%s\n' "${mistakes[at]}" "$own"; exit 1; }
done
echo "all $((${#mistakes[@]} / 2)) mistakes get an error with their cure"
