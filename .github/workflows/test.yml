name: Test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 45
    container:
      # Debian, because Ubuntu packages Chromium only as a snap.
      image: python:3.11-bookworm
      # Ray and Chromium need more shared memory than a container gets by default.
      options: --shm-size 2g
    env:
      # A second copy of torch's wheels would take several gigabytes of the runner's disk.
      PIP_NO_CACHE_DIR: "1"
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: .ci/install-programs
      # VALIDLENS_DATA is not set, so the tests that read public data are skipped. Any other skip fails.
      - run: make test
