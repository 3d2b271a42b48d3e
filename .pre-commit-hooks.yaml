- id: meshc-system
  name: meshc
  description: Check distributed training configs with the meshc that is on the path.
  entry: meshc check --quiet
  language: system
  types_or: [toml, yaml, json]
  # One run, whose summary always shows: "partly checked" is not "passed".
  require_serial: true
  verbose: true
