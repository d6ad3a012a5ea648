# Runs each lab in labs/ on SONiC's virtual switch. See docs/how-to/run-a-containerlab.md.
name: labs

on:
  workflow_dispatch:
    inputs:
      kind:
        description: sonic-vm also tests gNMI. It needs KVM, and 4 GiB for each switch.
        type: choice
        options: [sonic-vs, sonic-vm]
        default: sonic-vs
      branch:
        description: The SONiC branch whose latest build to download.
        default: "202605"
      url:
        description: In place of that, the address of a docker-sonic-vs.gz or a sonic-vs.img.gz.
      runner:
        description: The machine. The sites lab needs over 16 GiB as VMs.
        default: ubuntu-24.04

permissions:
  contents: read

jobs:
  lab:
    runs-on: ${{ inputs.runner }}
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        lab: [rails, planes, sites]
    defaults:
      run:
        shell: bash
    env:
      LAB: labs/${{ matrix.lab }}
      KIND: ${{ inputs.kind }}
      BRANCH: ${{ inputs.branch }}
      URL: ${{ inputs.url }}
      BUILDS: https://sonic-build.azurewebsites.net/api/sonic/artifacts
      # The labs' Switches name this release, so their topologies look for this tag.
      TAG: "202605"
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Install Railwright and containerlab
        run: |
          make install
          bash -c "$(curl -fsSL https://get.containerlab.dev)" -- -v 0.79.0

      - name: Load the container image
        if: inputs.kind == 'sonic-vs'
        run: |
          latest="$BUILDS?branchName=$BRANCH&platform=vs&target=target/docker-sonic-vs.gz"
          curl -fsSL --retry 3 -o "$RUNNER_TEMP/image.gz" --url "${URL:-$latest}"
          docker load -i "$RUNNER_TEMP/image.gz"
          docker tag docker-sonic-vs:latest "docker-sonic-vs:$TAG"
      - name: Build the VM's image
        if: inputs.kind == 'sonic-vm'
        working-directory: ${{ runner.temp }}
        run: |
          latest="$BUILDS?branchName=$BRANCH&platform=vs&target=target/sonic-vs.img.gz"
          git clone https://github.com/srl-labs/vrnetlab
          git -C vrnetlab checkout 9b1495f
          curl -fsSL --url "${URL:-$latest}" | gunzip > "vrnetlab/sonic/sonic-vs-$TAG.qcow2"
          make -C vrnetlab/sonic

      - name: Start the lab
        run: |
          .venv/bin/railwright lab generate -f "$LAB/intents" --out "$LAB" --kind "$KIND" --force
          sudo .venv/bin/railwright lab up "$LAB"
      - name: Test the assumptions about SONiC
        run: .venv/bin/railwright lab test "$LAB" --skip in-ports-drop
      - name: Send packets at the rules
        # The virtual switch forwards in the kernel, past its ACLs, so this is expected to fail.
        continue-on-error: true
        run: .venv/bin/railwright lab test "$LAB" --only in-ports-drop
      - name: Apply the intents, and verify what the switches hold
        run: |
          .venv/bin/railwright apply -f "$LAB/resources.yaml"
          .venv/bin/railwright verify -f "$LAB/resources.yaml"
      - name: Remove the lab
        if: always()
        run: sudo .venv/bin/railwright lab down "$LAB"
