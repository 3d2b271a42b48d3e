version: 1
cluster: {nodes: 2}
mesh: {tp: 16}
model: {preset: deepseek-v3, query_rank: 1536, kv_rank: 512, rope_size: 64, value_size: 128}
