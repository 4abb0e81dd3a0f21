#!/usr/bin/env bash
# Runs a cohort under SLURM, and requeues itself until it is done. Its arguments are those of `slidemill run`.
#
#   CPU nodes:  sbatch --nodes=8 --exclusive --time=2:00:00 slidemill.sbatch classic manifest.csv -o out
#   GPU nodes:  sbatch --nodes=2 --ntasks-per-node=4 --gpus-per-task=1 --cpus-per-task=8 slidemill.sbatch ...
#
# Each rank takes its cores, its memory and its GPUs from the allocation. If slidemill is not on the PATH, set
# SLIDEMILL to it.
#
#SBATCH --job-name=slidemill
#SBATCH --ntasks-per-node=1
#SBATCH --signal=USR1@60
#SBATCH --requeue
#SBATCH --open-mode=append
set -uo pipefail

# From SLURM 22.05 on, srun does not inherit this by itself.
[[ -z ${SLURM_CPUS_PER_TASK:-} ]] || export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK

# --kill-on-bad-exit, because the other ranks would wait in vain for one that has died.
srun --mpi=pmix --kill-on-bad-exit "${SLIDEMILL:-slidemill}" run "$@"
code=$?

# 75 is an early stop, and a code above 128 a rank's death. Neither loses work, but a full disk would go on for ever.
if ((code == 75 || code > 128)) && ((${SLURM_RESTART_COUNT:-0} < ${SLIDEMILL_MOST_RESTARTS:-20})); then
  if [[ $(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%T) == RUNNING ]]; then # and not cancelled
    scontrol requeue "$SLURM_JOB_ID"
  fi
fi
exit "$code"
