# NCCL itself refuses, misreads or accepts each setting as meshc says.
# RUN: %gpu-python %s

from gpu import PROGRAMS, TWO_NODES, verify

FINE = "sum=2"
ERROR, WARNING, REMARK = ([f"{level} nccl-env"] for level in ("error", "warning", "remark"))


def setting(assignments, findings, sign):
    return f"export {assignments}\n{TWO_NODES} {PROGRAMS}/collectives.py", findings, sign


verify(
    setting("NCCL_DEBUG=INFO", [], FINE),
    setting("NCCL_HOSTID=same", ERROR, "Duplicate GPU detected"),
    setting("NCCL_ALGO=Tree", WARNING, "no algorithm/protocol available"),
    setting("NCCL_ALGO=^Ring", WARNING, "no algorithm/protocol available"),
    setting("NCCL_ALGO=Ring,Tree", REMARK, FINE),
    setting("NCCL_ALGO=allreduce:tree", REMARK, FINE),
    setting("NCCL_ALGO='tree;broadcast:ring'", WARNING, "for function AllGather"),
    setting("NCCL_ALGO=Ring,CollNet", WARNING, "Unrecognized element token"),
    setting("NCCL_PROTO=Simple", REMARK, FINE),
    setting("NCCL_PROTO=LL256", WARNING, "Unrecognized element token"),
    setting("NCCL_ALGO='Tree;Ring'", WARNING, "must have a prefix"),
    setting("NCCL_ALGO=all_reduce:tree", WARNING, "Unrecognized prefix token"),
    setting("NCCL_DEBUG=INFO NCCL_IB_DISABLE=true", WARNING, "set by environment to 0"),
    setting("NCCL_DEBUG=INFO NCCL_SOCKET_NTHREADS=2x", WARNING, "set by environment to 2."),
    setting("NCCL_DEBUG=INFO NCCL_IB_DISABLE=false", [], "NCCL_IB_DISABLE set by environment to 0"),
    setting("NCCL_NET=Socket", REMARK, FINE),
)
