- id: meshc-system
  name: meshc
  description: Check distributed training configs and scripts with the meshc that is on the path.
  entry: meshc check --quiet
  language: system
  files: '\.(toml|ya?ml|json|py|sh|bash|sbatch|slurm|slrm|sub|job)$'
  # One run, whose summary always shows: "partly checked" is not "passed".
  require_serial: true
  verbose: true
