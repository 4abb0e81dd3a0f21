#!/usr/bin/env bash
# Runs a cohort under SLURM, and requeues itself until it is done. Its arguments are those of `slidemill run`.
#
#   CPU nodes:  sbatch --nodes=8 --exclusive --time=2:00:00 slidemill.sbatch cells manifest.csv -o out
#   GPU nodes:  sbatch --nodes=2 --ntasks-per-node=4 --gpus-per-task=1 --cpus-per-task=8 slidemill.sbatch ...
#
# Each rank takes its cores, its memory and its GPUs from the allocation. If slidemill is not on the PATH, set
# SLIDEMILL to it. SLURM_MPI_TYPE chooses the plugin of `srun --mpi`.
#
#SBATCH --job-name=slidemill
#SBATCH --ntasks-per-node=1
#SBATCH --signal=USR1@60
#SBATCH --requeue
#SBATCH --open-mode=append
set -uo pipefail

# From SLURM 22.05 on, srun does not inherit this by itself.
[[ -z ${SLURM_CPUS_PER_TASK:-} ]] || export SRUN_CPUS_PER_TASK=$SLURM_CPUS_PER_TASK

# The way in which srun tells MPI of the other ranks: the site's default, else PMIx where this SLURM has it, else PMI2.
[[ -n ${SLURM_MPI_TYPE:-} ]] || SLURM_MPI_TYPE=$(scontrol show config | sed -n 's/^MpiDefault *= *//p')
if [[ $SLURM_MPI_TYPE =~ ^(|none|\(null\))$ ]]; then
  SLURM_MPI_TYPE=pmi2
  [[ $(srun --mpi=list 2>&1) == *pmix* ]] && SLURM_MPI_TYPE=pmix
fi
export SLURM_MPI_TYPE

program=${SLIDEMILL:-slidemill}
out=
before=
for word in "$@"; do
  case $word in
    --out=*) out=${word#--out=} ;;
    -o?*) out=${word#-o} ;;
  esac
  [[ $before == -o || $before == --out ]] && out=$word
  before=$word
done

# --kill-on-bad-exit, because the other ranks would wait in vain for one that has died.
srun --kill-on-bad-exit "$program" run "$@"
code=$?

# 75 is an early stop, and a code above 128 a rank's death. After a kill for memory srun gives 1, as slidemill does for
# a failed slide, so there the job's state decides.
is_unfinished() {
  ((code == 75 || code > 128)) && return
  ((code == 1)) && [[ $("$program" status -- "$out" 2>&1) =~ ^state:\ +(stopped|running) ]]
}

# None of these loses work, but a full disk would go on for ever.
if is_unfinished && ((${SLURM_RESTART_COUNT:-0} < ${SLIDEMILL_MOST_RESTARTS:-20})); then
  if [[ $(squeue --noheader --jobs="$SLURM_JOB_ID" --format=%T) == RUNNING ]]; then # and not cancelled
    scontrol requeue "$SLURM_JOB_ID"
  fi
fi
exit "$code"
