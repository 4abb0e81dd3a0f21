#!/usr/bin/env bash
# Runs a study on two hosts, which are network namespaces joined by a virtual cable. Needs root.
set -euo pipefail
"$(dirname "$0")/../../scripts/packages.sh" test cluster
# shellcheck source=tests/cluster/study.sh
source "$(dirname "$0")/study.sh"

first=slidemill-a-$$ second=slidemill-b-$$
trap 'ip netns delete "$first"; ip netns delete "$second"; rm -rf "$work"' EXIT
ip netns add "$first"
ip netns add "$second"
ip -n "$first" link add cable type veth peer name cable netns "$second"
number=0
for host in "$first" "$second"; do
  ip -n "$host" address add "10.77.0.$((++number))/24" dev cable
  ip -n "$host" link set cable up
  ip -n "$host" link set lo up
done

# Stands in for ssh.
cat >agent <<AGENT
#!/bin/sh
if [ "\$1" = 10.77.0.1 ]; then host=$first; else host=$second; fi
shift
exec ip netns exec \$host unshare --uts sh -c "hostname \$host; \$*"
AGENT
chmod +x agent

draw_study 4
./agent 10.77.0.1 mpirun --mca plm_rsh_agent "$work/agent" --host 10.77.0.1:2,10.77.0.2:2 --bind-to none \
  "$SLIDEMILL" run classic study.csv -o out --tile-size 1024 --threads 1
expect_undisturbed_bytes out
[[ $(from_record out "len({rank['host'] for rank in run['ranks'] if rank['tiles'] > 0})") == 2 ]]
echo "Two hosts gave the bytes of an undisturbed run."
