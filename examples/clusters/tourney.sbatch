#!/usr/bin/env bash
# Plays a course on a Ray cluster that lasts for one Slurm job. In the course directory, with
# tourney's environment active and visible to every node:
#
#     sbatch --nodes=4 tourney.sbatch [OPTIONS OF tourney run]
#
# Submit it again to resume. Only the first node writes to the results directory.
#SBATCH --job-name=tourney
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --cpus-per-task=8
#SBATCH --mem=16G
#SBATCH --time=02:00:00
set -euo pipefail

export RAY_AUTH_MODE=token
export RAY_worker_niceness=0
export RAY_memory_monitor_refresh_ms=0
# srun passes the environment to every node, so the token needs no file.
RAY_AUTH_TOKEN=$(python3 -c 'import secrets; print(secrets.token_hex(32))')
export RAY_AUTH_TOKEN

head_node=$SLURMD_NODENAME # the node that runs this script
port=$((20000 + SLURM_JOB_ID % 10000)) # jobs may share a node
address=$(hostname):$port
# Ray would otherwise count the cores and memory of the whole node.
resources=(--num-cpus="$SLURM_CPUS_PER_TASK" --memory=$((SLURM_MEM_PER_NODE * 1024 * 1024 * 3 / 4)))
resources+=(--object-store-memory=$((512 * 1024 * 1024)))
step=(srun --overlap --ntasks-per-node=1 --cpus-per-task="$SLURM_CPUS_PER_TASK")

# Slurm ends these steps when the script exits.
"${step[@]}" --nodes=1 --ntasks=1 --nodelist="$head_node" ray start --block --head --port="$port" \
    --include-dashboard=false --disable-usage-stats "${resources[@]}" &
head_pid=$!
until ray status --address="$address" &>/dev/null; do
    kill -0 "$head_pid" # fails the job if the head has exited
    sleep 2
done

worker_count=$((SLURM_JOB_NUM_NODES - 1))
if ((worker_count)); then
    "${step[@]}" --nodes="$worker_count" --ntasks="$worker_count" --exclude="$head_node" \
        ray start --block --address="$address" "${resources[@]}" &
fi

tourney run --address "$address" --sandbox native "$@"
