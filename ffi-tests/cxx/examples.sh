#!/bin/bash
# Usage: examples.sh PROGRAMS DEVICE...   tests the examples; LONG=1 runs them at full length
programs=$1
source "$(dirname "$0")/fields.sh"
demo=("$programs/texture_recovery" --out "$scratch/out")
photograph=../shared/data/coffee.png

# Takes the short form's figure, and the full one's.
length() { [[ -n ${LONG:-} ]] && echo "$2" || echo "$1"; }

wrote_pictures() {
  for name in target recovered summary; do
    [[ $(head -c 4 "$scratch/out/$name.png") == *PNG ]] || fail "$name.png is not a PNG"
  done
  rm -r "$scratch/out"
}

# The last run ends as the second did. The allocator may take a little more from the system.
memory_is_flat() {
  for name in live_nodes live_handles device_bytes pooled_bytes; do
    holds "$(field $name) == $(field $name 2)"
  done
  holds "$(field peak_resident_kb) <= $(field peak_resident_kb 2) * 1.02 + 1024"
}

# Takes a part of the message, and the demo's arguments.
refuses() {
  local status=0 message
  message=$("${demo[@]}" --device cpu "${@:2}" 2>&1 > /dev/null) || status=$?
  [[ $status == 1 && $message == error:*"$1"* && $message != *$'\n'* ]] ||
    fail "${*:2} gave status $status and: $message"
}

albedo=(--texture "$photograph")
if [[ ! -e $photograph ]]; then
  echo "skipped the photograph: $photograph is absent, so the albedo is generated"
  albedo=()
fi
run "${demo[@]}" --device cpu "${albedo[@]}" --steps 10
early_loss=$(field loss)

for device in "${@:2}"; do
  # Software Vulkan is slow, so in the short form it only has to follow the CPU's first steps.
  if [[ $device == cpu || -n ${LONG:-} ]]; then
    run "${demo[@]}" --device "$device" "${albedo[@]}" --steps 300
    holds "$(field psnr_db) >= 38"
  else
    run "${demo[@]}" --device "$device" "${albedo[@]}" --steps 10
    holds "near($(field loss), $early_loss, 1e-4)"
  fi
  [[ $output == "device $device"* ]] || fail "the device is not named: $output"
  holds "$(field kernels_per_step) <= 12 && $(field compiled_after_third_step) == 0"
  wrote_pictures

  run "${demo[@]}" --device "$device" --runs "$(length 5 200)" --steps "$(length 3 30)"
  holds "near($(field loss), $(field loss 1), 1e-3)"
  memory_is_flat

  run "$programs/sphere_tracer" --device "$device" --out "$scratch/out" --steps "$(length 60 150)"
  holds "$(field start_psnr_db) < 20 && $(field psnr_db) >= 35"
  wrote_pictures

  run "$programs/endless_run" --device "$device" --runs "$(length 5 100)" --steps "$(length 200 2000)"
  holds "$(field error) < 1e-5"
  memory_is_flat

  # Lavapipe's own threads get the small stack too, and its unoptimised code would overflow that.
  run env -u GALLIVM_PERF prlimit --stack=262144 "$programs/deep_graph" --device "$device" \
    --steps "$(length 20000 1000000)"
  holds "near($(field slope), $(field exact_slope), 1e-8)"
  holds "near($(field curvature), $(field exact_curvature), 1e-8) && $(field live_nodes) == 0"
done

# What it wrote, it can read: a picture of the textures' size comes through unchanged.
run "${demo[@]}" --device cpu --steps 1
mv "$scratch/out/target.png" "$scratch/a picture"
run "${demo[@]}" --device cpu --steps 1 --texture "$scratch/a picture"
cmp "$scratch/a picture" "$scratch/out/target.png"

head -c 200 "$scratch/a picture" > "$scratch/cut.png"
refuses absent.png --texture "$scratch/absent.png"
refuses cut.png --texture "$scratch/cut.png"
refuses Makefile --texture Makefile
refuses abacus --device abacus
refuses folder --out "$scratch/cut.png/out"
refuses "whole number" --steps 0
refuses "whole number" --runs 3x
refuses "needs a value" --steps
refuses "not an option" --colour red
echo "the examples pass"
