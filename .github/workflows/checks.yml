name: checks

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  prove:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    container: debian:12
    steps:
      - uses: actions/checkout@v7
      - run: ci/prove
      - name: Fetch the ledger from before the pull request
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        uses: actions/checkout@v7
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: build-base
      - name: Put the ledger's changes in the job summary
        if: ${{ !cancelled() && github.event_name == 'pull_request' }}
        run: ci/ledger-diff build-base/docs/proofs >> "$GITHUB_STEP_SUMMARY"

  test:
    strategy:
      fail-fast: false
      matrix:
        command: [ci/test, ci/stress --seconds 120]
    name: ${{ matrix.command }}
    runs-on: ubuntu-latest
    timeout-minutes: 40
    container:
      image: debian:12
      # Lets ci/stress turn off address randomisation for the sanitizers.
      options: --security-opt seccomp=unconfined
    steps:
      - uses: actions/checkout@v7
      - run: ${{ matrix.command }}
