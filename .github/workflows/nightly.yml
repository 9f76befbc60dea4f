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
      - uses: actions/checkout@v4
      - run: ci/stress --seconds 1800

  properties:
    runs-on: ubuntu-latest
    timeout-minutes: 120
    container: debian:12
    steps:
      - uses: actions/checkout@v4
      - run: ci/nightly
