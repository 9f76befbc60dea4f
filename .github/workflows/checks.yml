name: checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    strategy:
      fail-fast: false
      matrix:
        script: [prove, test]
    name: ci/${{ matrix.script }}
    runs-on: ubuntu-latest
    timeout-minutes: 40
    container:
      image: debian:12
      # Lets ci/stress turn off address randomisation for the sanitizers.
      options: --security-opt seccomp=unconfined
    steps:
      - uses: actions/checkout@v4
      - run: ci/${{ matrix.script }}
