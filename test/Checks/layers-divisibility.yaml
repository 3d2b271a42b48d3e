# RUN: %verify %s
trainer: {num_nodes: 1, devices: 8}
model:
  tensor_model_parallel_size: 1
  # expected-error @+2 {{10 layers cannot be split evenly over 4 pipeline ranks [layers-divisibility]}}
  # expected-help @+1 {{use pipeline_model_parallel_size: 2}}
  pipeline_model_parallel_size: 4
  num_layers: 10
  micro_batch_size: 1
  global_batch_size: 128

# ----- The embedding and the loss may count as a layer each.
trainer: {num_nodes: 1, devices: 8}
model:
  tensor_model_parallel_size: 1
  pipeline_model_parallel_size: 4
  account_for_embedding_in_pipeline_split: true
  account_for_loss_in_pipeline_split: true
  num_layers: 10
  micro_batch_size: 1
  global_batch_size: 128
