#!/bin/sh
# Usage: run.sh [SLIDE...]. Compares the GPU with the CPU: in each operation, in whole runs, and in the kernels' tests.
# Exits with 0 if all agrees, 1 if something does not, and 2 if there is no GPU. BACKEND=opencl picks that back end.
set -u
here=$(dirname "$0")
loader=$(echo "$here"/lib/ld-linux-*.so.*)
packed() {
  program=$1
  shift
  "$loader" --library-path "$here/lib:${LD_LIBRARY_PATH:-/usr/lib64}" "$here/$program" "$@"
}
fail() {
  echo "FAILED: $1"
  exit 1
}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

packed slidemill devices | tee "$scratch/devices"
backend=${BACKEND:-$(sed -n 's/^\([a-z]*\): .* MiB$/\1/p' "$scratch/devices" | head -n 1)}
[ -n "$backend" ] || exit 2
packed slidemill calibrate --devices "$backend" || fail "an operation differs from the CPU's"

if [ $# = 0 ]; then
  echo "No slide was named, so a small one is drawn. Its times say little."
  packed slidemill demo -o "$scratch/demo" >/dev/null || fail "the demo"
  packed slidemill run convert "$scratch/demo/demo.tif" -o "$scratch/jpeg" --image-compression jpeg --quiet || fail "the demo"
  set -- "$scratch/jpeg/demo/image.tif"
fi

for pipeline in cells classic sharpen; do
  for way in cpu:pats "$backend:pats" "cpu,$backend:fcfs" "cpu,$backend:pats"; do
    out=$scratch/out
    packed slidemill run "$pipeline" "$@" -o "$out" --devices "${way%:*}" --scheduler "${way#*:}" --quiet ||
      fail "$pipeline on $way"
    printf '%-8s %-16s %s s\n' "$pipeline" "$way" "$(sed -n 's/^  "seconds": \(.*\),/\1/p' "$out/run.json")"
    ! grep 'the results are the same' "$out/run.json" || fail "the CPU stood in for the GPU"
    [ "$way" != "$backend:pats" ] || grep -q '"launches"' "$out/run.json" || fail "the GPU did nothing"
    (cd "$out" && find . -name 'objects.*' -o -name image.tif | sort | xargs cksum) >"$scratch/$way"
    cmp -s "$scratch/$way" "$scratch/cpu:pats" || fail "the results differ from the CPU's"
    rm -r "$out"
  done
done
packed device_tests --gtest_brief=1 || fail "the kernels' tests"
echo "The GPU gives the CPU's bytes."
