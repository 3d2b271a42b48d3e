#!/bin/bash
# RUN: %verify %s
# shellcheck disable=SC2016
# expected-warning @+1 {{megatron needs CUDA_DEVICE_MAX_CONNECTIONS=1 for tp above 1, and the script does not export it [required-env]}}
torchrun --nproc-per-node=2 pretrain_gpt.py --tensor-model-parallel-size 2
torchrun --nproc-per-node=2 pretrain_gpt.py --tensor-model-parallel-size 1
env CUDA_DEVICE_MAX_CONNECTIONS=1 torchrun --nproc-per-node=2 pretrain_gpt.py --tensor-model-parallel-size 2
export CUDA_DEVICE_MAX_CONNECTIONS=1 # expected-error {{megatron refuses CUDA_DEVICE_MAX_CONNECTIONS=1 for FSDP}}
torchrun pretrain_gpt.py --tensor-model-parallel-size 1 --use-megatron-fsdp --ckpt-format fsdp_dtensor

# ----- Blackwell does not need it.
#SBATCH --gres=gpu:b200:8 --exclusive
torchrun --nproc-per-node=8 pretrain_gpt.py --tensor-model-parallel-size 2

# -----
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=8
export MASTER_ADDR=a MASTER_PORT=1 WORLD_SIZE=$SLURM_NTASKS
srun bash -c 'RANK=$SLURM_PROCID LOCAL_RANK=$SLURM_LOCALID python pretrain_gpt.py --pipeline-model-parallel-size 1'
srun --container-image=site.sqsh python pretrain_gpt.py --pipeline-model-parallel-size 1
srun python pretrain_gpt.py --pipeline-model-parallel-size 1 # expected-warning {{does not export RANK or LOCAL_RANK}}

# -----
export NCCL_DEBUG=INFO # expected-remark {{Open MPI does not pass NCCL_DEBUG to the ranks on other hosts}}
export NCCL_IB_HCA=mlx5
mpirun -H a:1,b:1 -x NCCL_IB_HCA python train.py

# ----- One mpirun gives one finding, at the variable that matters most.
export NCCL_DEBUG=INFO
export NCCL_IB_HCA=mlx5 # expected-warning {{does not pass NCCL_IB_HCA or NCCL_DEBUG to}}
mpirun -H a:1,b:1 -x PATH python train.py
mpirun -H a:1,b:1 --mca mca_base_env_list 'NCCL_DEBUG;NCCL_IB_HCA' python other.py

# -----
# expected-warning @+1 {{srun inherits --export=NONE}}
#SBATCH --export=NONE
srun python train.py

# -----
HEAD=a # expected-note {{it is set here}}
srun bash -c "torchrun --master-addr=$HEAD train.py"
srun bash -c 'torchrun --master-addr=$HEAD train.py' # expected-warning {{$HEAD is empty in the shell that expands it}}

# ----- A variable that is not exported matters if the launch uses it.
# shellcheck disable=SC2034
data=/corpus logs=/logs
bash -c 'mkdir $logs' # expected-remark {{$logs is empty in the shell that expands it}}
ssh node2 'bash $logs/monitor.sh' # expected-remark {{$logs is empty in the shell that expands it}}
sudo docker run --group-add docker --ipc=host -e data=$data image bash -c 'torchrun evaluate.py $data'
bash -c 'torchrun train.py $data' # expected-warning {{$data is empty in the shell that expands it}}
bash -c 'source $logs/activate && torchrun train.py' # expected-warning {{$logs is empty in the shell that expands it}}
