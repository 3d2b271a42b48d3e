#!/bin/bash
# Stands in for the launcher that it is named after, and starts every rank in turn on this machine.
# As python, it appends what the rank got to $REPORT.
nodes=${SLURM_NNODES:-1} tasks='' per_node='' node=${SLURM_NODEID:-0} module=(python) given=()
tool=${0##*/}

case $tool in
  python*)
    [[ $1 != -u ]] || shift
    [[ $1 != -m ]] || exec torchrun "${@:3}"
    printf '%q ' "$RANK" "$LOCAL_RANK" "$WORLD_SIZE" "$PWD" "${KEPT-unset}" "$@" >>"$REPORT"
    echo >>"$REPORT"
    exit ;;
  scontrol) seq -f n%g "$nodes" && exit ;;
  srun) tasks=$SLURM_NTASKS ;;
  torchrun | deepspeed) nodes=1 per_node=1 ;;
esac

while [[ $1 == -* ]]; do
  option=${1//_/-} value=${1#*=}
  shift
  case $option in
    --) break ;;
    --no-python) module=() && continue ;;
    *=* | -l | --standalone | --whole) ;;
    *) value=$1 && shift ;;
  esac
  case ${option%%=*} in
    -N | --nodes | --nnodes) nodes=$value ;;
    -n | -np | --ntasks) tasks=$value ;;
    --ntasks-per-node | --nproc-per-node | --num-gpus) per_node=$value ;;
    --node-rank) node=$value ;;
  esac
done

if [[ $tool == torchrun || $tool == deepspeed ]]; then
  # shellcheck disable=SC2016  # torchrun's templates turn $$ into $.
  [[ $tool == deepspeed ]] || set -- "${@//'$$'/$}"
  for ((local = 0; local < per_node; local++)); do
    [[ $tool == torchrun ]] || given=("--local_rank=$local")
    RANK=$((node * per_node + local)) LOCAL_RANK=$local WORLD_SIZE=$((nodes * per_node)) \
      "${module[@]}" "${@:1:1}" "${given[@]}" "${@:2}" || exit
  done
  exit
fi

[[ -z $per_node ]] || tasks=$((nodes * per_node))
: "${tasks:=$nodes}"
per_node=$((tasks / nodes))
for ((task = 0; task < tasks; task++)); do
  local=$((task % per_node))
  SLURM_PROCID=$task SLURM_LOCALID=$local SLURM_NODEID=$((task / per_node)) SLURM_NTASKS=$tasks \
    OMPI_COMM_WORLD_RANK=$task OMPI_COMM_WORLD_LOCAL_RANK=$local PMI_RANK=$task \
    MPI_LOCALRANKID=$local "$@" || exit
done
