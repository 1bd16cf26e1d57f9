#!/usr/bin/env bash
# One task of a lane's job array. slurm-submit submits it. To run a task again:
#   sbatch --array=3 ci/slurm.sbatch emu N
#   sbatch --array=3 --gres=gpu:1 --constraint=sm90 ci/slurm.sbatch sm90-cuda13.0 N
#SBATCH --job-name=kspec
#SBATCH --time=60
#SBATCH --cpus-per-task=2

# N is an argument, since SLURM_ARRAY_TASK_COUNT is 1 when one task runs again.
exec ci/kspec-ci run "$1" "$SLURM_ARRAY_TASK_ID/$2"
