#!/bin/bash
# No option that takes no value hides the torchrun after it, which here runs eight times on a node.
# RUN: %verify %s
#SBATCH --nodes=1 --exclusive
srun --whole --ntasks-per-node=8 --send-libs torchrun --nproc-per-node=8 a.py        # expected-error {{starts 8 tasks on each node}}
srun --ntasks-per-node=8 --whole torchrun --nproc-per-node=8 b.py                    # expected-error {{starts 8 tasks on each node}}
srun --ntasks-per-node=8 --container-entrypoint-log torchrun --nproc-per-node=8 c.py # expected-error {{starts 8 tasks on each node}}
srun --ntasks-per-node=8 --a-site-switch torchrun --nproc-per-node=8 d.py            # expected-error {{starts 8 tasks on each node}}
srun --ntasks-per-node=8 --unbuf torchrun --nproc-per-node=8 e.py                    # expected-error {{starts 8 tasks on each node}}
srun -lun8 torchrun --nproc-per-node=8 f.py                                          # expected-error {{starts 8 tasks on each node}}
srun --ntasks-per-node=8 --job-name torchrun python g.py
mpirun -N 8 -H a:8 --bind-to none --display-comm torchrun --nproc-per-node=8 h.py # expected-error {{starts 8 tasks on each node}}
