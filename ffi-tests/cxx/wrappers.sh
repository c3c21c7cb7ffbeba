#!/bin/bash
# Usage: wrappers.sh OBJECT...
# Fails unless the C++ headers use every function and named constant of tuff.h, and the tests'
# objects refer to every function. HEADER and WRAPPERS name another header and its C++ layer.
set -euo pipefail
header=${HEADER:-include/tuff.h}

uncommented() { sed 's|//.*||' "$@"; }
# tuff_watch_signals is for an interpreter; a C++ program's own handlers run at once.
functions=$(uncommented "$header" | grep -oP '\btuff_(?!watch_signals)\w+(?=\()' | sort -u)
constants=$(grep -oP '^#define \KTUFF_(?!(\w+_)?H$|VERSION|MAX_RANK)\w+' "$header" | sort -u)
wrapped=$(uncommented ${WRAPPERS:-include/tuff/*.hpp} | grep -oP '\b(tuff|TUFF)_\w+' | sort -u)
tested=$(nm --undefined-only "$@" | grep -oP ' \Ktuff_\w+' | sort -u)

missing=$(
  comm -23 <(sort <<< "$functions"$'\n'"$constants") - <<< "$wrapped" | sed 's/$/ has no C++ wrapper/'
  comm -23 <(echo "$functions") - <<< "$tested" | sed 's/$/ has no C++ test/'
)
[[ -z $missing ]] || { echo "$missing"; exit 1; }
echo "all $(wc -l <<< "$functions") functions of $header are wrapped and tested"
