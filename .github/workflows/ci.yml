name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test-and-package:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - name: Test
        run: tools/dev test
      - name: Build the tarball
        run: cpack --config build/CPackConfig.cmake -B dist
      - name: Build the wheel
        run: python3 -m pip wheel --wheel-dir dist .
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: |
            dist/*.tar.gz
            dist/*.whl
