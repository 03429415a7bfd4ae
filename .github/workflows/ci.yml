# All the work is in .ci/run, so that it runs the same way on a contributor's machine.
name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  run:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      # .ci/run is for Debian 12. The live tests load BPF programs, and compare the kernel's PIDs and
      # cgroups with those that they see.
      - name: Run every stage
        run: >
          sudo chown -R root . &&
          docker run --rm --privileged --pid=host --cgroupns=host --env CI
          --volume "$PWD:/schedtop" --workdir /schedtop debian:12 .ci/run
