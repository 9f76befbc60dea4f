name: nightly

on:
  schedule:
    - cron: '17 3 * * *'
  workflow_dispatch:

permissions:
  contents: read

jobs:
  stress:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      image: debian:12
      # Lets ci/stress turn off address randomisation for the sanitizers.
      options: --security-opt seccomp=unconfined
    steps:
      - uses: actions/checkout@v7
      - run: ci/stress --seconds 1800

  sampled-stress:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container: debian:12
    steps:
      - uses: actions/checkout@v7
      - run: ci/wrong-ports "$(date -u +%Y%m%d)"
      - run: ci/sample-stress --sample 1000 --seed "$(date -u +%Y%m%d)"

  properties:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    container: debian:12
    steps:
      - uses: actions/checkout@v7
      - run: ci/nightly

  newest-gcc:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    container: debian:12
    steps:
      - uses: actions/checkout@v7
      - run: apt-get update -qq && apt-get install -qq bzip2 ca-certificates
      - uses: mamba-org/setup-micromamba@v3
        with:
          init-shell: none
      - run: ci/newest-gcc

  fuzz:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      image: debian:12
      # Allows setarch, without which ASan can crash at start-up: see docs/stress.md.
      options: --security-opt seccomp=unconfined
    steps:
      - uses: actions/checkout@v7
      - run: setarch --addr-no-randomize ci/fuzz
      - name: Keep the logs, and the inputs that failed
        if: ${{ failure() }}
        uses: actions/upload-artifact@v7
        with:
          name: findings
          path: |
            build-fuzz/*/log
            build-fuzz/*/*-*

  aarch64:
    runs-on: ubuntu-latest
    timeout-minutes: 40
    container: debian:12
    steps:
      - uses: actions/checkout@v7
      - run: ci/cross
