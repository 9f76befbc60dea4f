name: sharded

on:
  schedule:
    - cron: '47 3 * * 0'
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    container: debian:12
    steps:
      - uses: actions/checkout@v7
      - run: ci/shard build
      - uses: actions/upload-artifact@v7
        with:
          name: program
          path: build-shards/fencepost

  shard:
    needs: build
    strategy:
      fail-fast: false
      matrix:
        index: [1, 2, 3, 4]
    runs-on: ubuntu-latest
    timeout-minutes: 60
    container: debian:12
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          name: program
          path: build-shards
      - run: ci/shard ${{ matrix.index }}/${{ strategy.job-total }}
      - uses: actions/upload-artifact@v7
        with:
          name: shard-${{ matrix.index }}
          path: build-shards/shard-*.json

  merge:
    needs: shard
    # A skipped job would count as a pass, so this runs, and fails, when a shard is missing.
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    timeout-minutes: 15
    container: debian:12
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          path: build-shards
          merge-multiple: true
      - run: ci/shard merge
