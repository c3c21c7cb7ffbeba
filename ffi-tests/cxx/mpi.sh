#!/bin/bash
# Usage: mpi.sh PROGRAMS MPIRUN   tests that three ranks get the result of one process
programs=$1
source "$(dirname "$0")/fields.sh"
job=(--device cpu --steps 20 --out "$scratch")

run "$programs/texture_recovery" "${job[@]}"
first_loss=$(field first_loss) loss=$(field loss) psnr_db=$(field psnr_db)

# Loopback alone, whatever the number of cores and whoever the user is.
export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,tcp OMPI_MCA_btl_tcp_if_include=lo
export OMPI_MCA_oob_tcp_if_include=lo PRTE_MCA_oob_tcp_if_include=lo PRTE_MCA_prte_if_include=lo
run "$2" --allow-run-as-root --oversubscribe --host localhost:3 -n 3 \
  "$programs/texture_recovery_mpi" "${job[@]}"
holds "$(field ranks) == 3 && near($(field first_loss), $first_loss, 1e-5)"
holds "near($(field loss), $loss, 1e-4) && near($(field psnr_db), $psnr_db, 1e-3)"
echo "three ranks match one process: loss $(field loss) and $loss"
