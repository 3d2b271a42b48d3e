# RUN: %verify %s
# A finding about an alias points at the anchor's value.
cluster: {nodes: 4, gpus_per_node: 8}
checkpoint:
  format: sharded
  saved_mesh: &saved
    pp: 2
    tp: 16 # expected-warning {{[tp-crosses-nodes]}}
mesh:
  <<: *saved
  dp: 1
gradients:
  max_norm: 1e-1
loss:

# -----
cluster: {nodes: 4, gpus_per_node: 8}
mesh:
  tp: # expected-error {{mesh.tp must be a whole number of at least 1, not null}}
  pp: 2
  pp: 4 # expected-error {{'pp' is already set on line}}
  cp: 99999999999999999999 # expected-error {{from 1 to 2147483647}}
