#!/usr/bin/env bash
# Starts a one-node SLURM in a network namespace of its own, and takes a study through sbatch, the signal
# before the time limit, and the requeue. Needs root, and the build and the wheel of scripts/test.sh.
# WHEELS may name another folder of wheels, such as build/portable-wheel.
set -euo pipefail
if [[ ${1:-} != --inside ]]; then
  "$(dirname "$0")/../../scripts/packages.sh" test cluster
  exec unshare --net "$0" --inside
fi
# shellcheck source=tests/cluster/study.sh
source "$(dirname "$0")/study.sh"

stop_daemons() {
  scancel --name=slidemill || true
  local file
  for file in slurmd.pid slurmctld.pid munged.pid; do [[ ! -f $file ]] || kill "$(<"$file")"; done
  sleep 2
  rm -rf "$work"
}

ip link set lo up
ip link add near type veth peer name far
ip address add 10.77.1.1/24 dev near
ip link set near up
ip link set far up

chmod 755 "$work"
mkdir state spool
export SLURM_CONF=$work/slurm.conf
echo CgroupPlugin=cgroup/v1 >cgroup.conf
{
  printf '%s\n' ClusterName=slidemill "SlurmctldHost=localhost(127.0.0.1)" SlurmUser=root MailProg=/bin/true
  printf '%s\n' "AuthInfo=socket=$work/munge.socket" CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
  printf '%s\n' ProctrackType=proctrack/linuxproc TaskPlugin=task/none ReturnToService=2
  printf '%s\n' SelectType=select/cons_tres SelectTypeParameters=CR_CPU_Memory SlurmdParameters=config_overrides
  printf '%s\n' "StateSaveLocation=$work/state" "SlurmdSpoolDir=$work/spool"
  printf '%s\n' "SlurmctldPidFile=$work/slurmctld.pid" "SlurmdPidFile=$work/slurmd.pid"
  echo NodeName=localhost NodeAddr=127.0.0.1 CPUs=4 RealMemory=4000
  echo PartitionName=all Nodes=localhost Default=YES State=UP
} >slurm.conf

trap stop_daemons EXIT
mungekey --create --keyfile=munge.key
munged --force --socket="$work/munge.socket" --key-file="$work/munge.key" --pid-file="$work/munged.pid" \
  --log-file="$work/munged.log" --seed-file="$work/munged.seed"
slurmctld -c
slurmd -N localhost

# usage: await COMMAND...
await() {
  for _ in $(seq 1200); do
    "$@" && return
    sleep 0.25
  done
  cat job.log
  scontrol show job
  return 1
}
is_in_state() { [[ $(squeue --noheader --states=all --jobs="$job" --format=%T) == "$1" ]]; }

draw_study 4
/usr/bin/python3 -m venv environment
environment/bin/pip install --quiet --no-index --no-deps --find-links "${WHEELS:-$root/build/wheel}" slidemill
PATH=$work/environment/bin:$PATH
unset SLIDEMILL
srun --mpi=pmix --ntasks=2 --mem=2000 slidemill run classic study.csv -o wheel
[[ $(from_record wheel "len(run['ranks'])") == 2 ]]
expect_undisturbed_bytes wheel
echo "The wheel's program gives the same bytes under srun."

# SLURM looks at time limits every 30 s. With the script's own lead of 60 s, a limit of one minute brings the
# signal at its first look, which a study of this size outlasts.
draw_study 300
job=$(sbatch --parsable --output=job.log --time=1 --ntasks-per-node=2 --cpus-per-task=1 --mem=2000 \
  environment/lib/python*/site-packages/slidemill/share/slidemill/slidemill.sbatch classic study.csv -o out --tile-size 1024)
await grep --quiet --no-messages "it received SIGUSR1" job.log
await is_in_state PENDING
[[ $(from_record out "run['state'], [rank['threads'] for rank in run['ranks']]") == "stopped [1, 1]" ]]
sleep 5 # A start in the second of the stop would find its credential revoked.
scontrol update jobid="$job" TimeLimit=30 StartTime=now # a requeued job would wait two minutes
await is_in_state COMPLETED

expect_undisturbed_bytes out
echo "After the signal and the requeue, the bytes are those of an undisturbed run: $(from_record out "run['tasks']")"
