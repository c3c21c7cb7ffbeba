#!/bin/bash
# Usage: mpi.sh PROGRAMS MPIRUN   tests that three ranks get the result of one process
programs=$1
source "$(dirname "$0")/fields.sh"
job=(--device cpu --steps 10 --out "$scratch")

run "$programs/texture_recovery" "${job[@]}"
first_loss=$(field first_loss) loss=$(field loss) psnr_db=$(field psnr_db)

# Open MPI's launcher will not keep to loopback where there is another interface, so the job gets
# a network of its own that has no other.
on_loopback() {
  unshare --map-root-user --net sh -c 'PATH=$PATH:/usr/sbin ip link set lo up && exec "$@"' sh "$@"
}
if ! on_loopback true; then
  echo "skipped the MPI example: it needs unshare, ip and user namespaces"
  [[ ${CI:-} != true ]]
  exit
fi
run on_loopback "$2" --timeout 300 --allow-run-as-root --oversubscribe --host localhost:3 -n 3 \
  --bind-to none --mca mpi_yield_when_idle 1 --mca pml ob1 --mca btl ^tcp \
  "$programs/texture_recovery_mpi" "${job[@]}"
holds "$(field ranks) == 3 && near($(field first_loss), $first_loss, 1e-5)"
holds "near($(field loss), $loss, 1e-4) && near($(field psnr_db), $psnr_db, 1e-3)"
echo "three ranks match one process: loss $(field loss) and $loss"
