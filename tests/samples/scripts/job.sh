#!/bin/bash
#SBATCH --job-name="align 1" -t 1-02:00:00   # a comment
#SBATCH -N 2-4 -n8 -c 4 --mem-per-cpu=2G
#SBATCH --array=1,5-15:2%4 --signal=B:USR1@300

srun align
