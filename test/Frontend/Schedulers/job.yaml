# RUN: %verify %s
# The command gets every rule that a script gets, at its place in the file.
apiVersion: v1
kind: Service
metadata: {name: pods}
---
apiVersion: batch/v1
kind: Job
metadata: {name: gpt}
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 2
  template:
    spec:
      subdomain: pods
      containers:
        - image: trainer
          name: logs
          command: [tail, -f, /dev/null]
        - image: trainer
          name: train
          resources: {limits: {nvidia.com/gpu: 8}}
          volumeMounts: [{name: shm, mountPath: /dev/shm}]
          env:
            - name: TP
              value: "16" # expected-warning {{each tensor-parallel group spans 2 nodes}}
            - name: NCCL_SOCKET_IFNAME
              value: lo # expected-error {{NCCL_SOCKET_IFNAME=lo keeps the nodes from reaching each other}}
          command: [bash, -c]
          args:
            - |
              python prepare.py
              torchrun --nnodes=2 --nproc-per-node=8 --node-rank=$JOB_COMPLETION_INDEX \
                --master-addr=gpt-0.pods.default.svc pretrain_gpt.py \
                --tensor-model-parallel-size $(TP) --seq-length 8 --micro-batch-size 1

# ----- The pods that run at one time are the nodes.
apiVersion: batch/v1
kind: Job
metadata: {name: gpt}
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 2
  template:
    spec:
      subdomain: pods
      containers:
        - image: trainer
          command: [sh, -c]
          args:
            - >-
              torchrun --rdzv-backend=c10d
              --nnodes=4
              --rdzv-endpoint=gpt-0:29500 train.py
            # expected-error @-2 {{torchrun waits for 4 nodes, but the Job starts it on 2}}
            # expected-warning @-2 {{gpt-0 will not resolve, because a pod is found only under its subdomain}}
            # expected-help @-3 {{use gpt-0.pods}}

# ----- No shell expands a list of words.
apiVersion: batch/v1
kind: Job
metadata: {name: gpt}
spec:
  completionMode: Indexed
  completions: 2
  parallelism: 2
  template:
    spec:
      containers:
        - image: trainer
          command:
            - torchrun
            - --nnodes=2
            - --nproc-per-node=${FILLED_IN}
            - --node-rank=$JOB_COMPLETION_INDEX # expected-warning {{no shell runs this command, so $JOB_COMPLETION_INDEX stays}}
            - --master-addr=gpt-0.pods # expected-error {{will not resolve, because the pods have no subdomain}}
            - train.py

# ----- A script and variables from a ConfigMap of the same file.
apiVersion: v1
kind: ConfigMap
metadata: {name: files}
data:
  GPUS: "4" # expected-error {{4 ranks start on a node where they see 2 GPUs}}
  run.sh: "set -e\ntorchrun --standalone --nproc-per-node=\"$GPUS\" train.py\n"
---
apiVersion: v1
kind: Pod
metadata: {name: one}
spec:
  volumes: [{name: scripts, configMap: {name: files}}]
  containers:
    - image: trainer
      command: [bash, /scripts/run.sh]
      envFrom: [{configMapRef: {name: files}}]
      resources:
        limits:
          amd.com/gpu: 2
          cpu: 3 # expected-warning {{the 4 ranks of a node share 3 CPUs}}
      volumeMounts: # expected-warning {{the ranks of a container share its default /dev/shm}}
        - {name: scripts, mountPath: /scripts}

# -----
apiVersion: batch/v1
kind: Job
metadata: {name: gpt}
spec:
  parallelism: 2
  template:
    spec:
      containers:
        - image: trainer
          args: [bash, -c, 'torchrun --nnodes=2 --node-rank=$JOB_COMPLETION_INDEX --master-addr=head train.py']
          # expected-warning @-1 {{the Job is not indexed, so its pods get no JOB_COMPLETION_INDEX}}
          resources:
            requests: {nvidia.com/gpu: 1} # expected-remark {{refuses a pod that requests GPUs without a limit}}

# ----- A sweep, and a master that is a Job of its own.
apiVersion: batch/v1
kind: Job
metadata: {name: sweep}
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  template:
    spec:
      containers:
        - image: trainer
          command: [torchrun, --standalone, train.py, --seed=$(JOB_COMPLETION_INDEX)]
# -----
apiVersion: batch/v1
kind: Job
metadata: {name: master}
spec:
  template:
    spec:
      containers:
        - image: trainer
          command: [torchrun, --nnodes=3, --node-rank=0, --master-addr=localhost, train.py]

# ----- The host's memory is shared, however YAML spells true.
apiVersion: batch/v1
kind: Job
metadata: {name: shared}
spec:
  template:
    spec:
      hostIPC: True
      containers:
        - name: trainer
          resources: {limits: {nvidia.com/gpu: 8}}
          command: [torchrun, --standalone, --nproc-per-node=8, train.py]
