# Runs Google's releases each day, keeps their records on the branch `records`, and publishes the site.
# See docs/publishing.md.
name: Track releases

on:
  schedule:
    - cron: "43 5 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: track

defaults:
  run:
    shell: bash

jobs:
  run:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 350
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install 1.95 --profile minimal --no-self-update
      - run: cargo +1.95 install --locked --path .
      - if: runner.os == 'Linux'
        name: Allow the user namespaces that agy's sandbox needs
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Fetch the records so far
        env:
          GH_TOKEN: ${{ github.token }}
        run: .ci/records fetch records
      - name: Run the releases that have no current record
        env:
          GH_TOKEN: ${{ github.token }}
        run: .ci/track records
      # The emulator's records follow from the commit, so they are cached and not kept.
      - if: ${{ !cancelled() }}
        id: cache
        uses: actions/cache/restore@v4
        with:
          path: emulated
          key: emulated-${{ runner.os }}-${{ github.sha }}
      - if: ${{ !cancelled() }}
        name: Run the emulator, for the site to compare
        run: agy-conform run 'fake@>=1.1.13' --out emulated --skip-recorded || [ $? -eq 1 ]
      # A step of its own, because actions/cache saves nothing when the job has failed.
      - if: ${{ !cancelled() && steps.cache.outputs.cache-hit != 'true' }}
        uses: actions/cache/save@v4
        with:
          path: emulated
          key: ${{ steps.cache.outputs.cache-primary-key }}
      # This system's records only: the others here are yesterday's.
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: records-${{ runner.os }}
          path: |
            records/*-${{ runner.os == 'Linux' && 'linux' || runner.os == 'macOS' && 'macos' || 'windows' }}*.json
            emulated/*.json

  publish:
    needs: run
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      contents: write
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deploy.outputs.page_url }}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Fetch the records so far
        env:
          GH_TOKEN: ${{ github.token }}
        run: .ci/records fetch records
      - uses: actions/download-artifact@v4
        with:
          pattern: records-*
          merge-multiple: true
          path: today
      - name: Keep today's records
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          if [ -d today/records ]; then cp today/records/*.json records/; fi
          .ci/records keep records
      - run: rustup toolchain install 1.95 --profile minimal --no-self-update
      - run: mkdir -p today && cargo +1.95 run --locked --release -- report records today --out site
      - uses: actions/upload-pages-artifact@v3
        with:
          path: site
      - id: deploy
        uses: actions/deploy-pages@v4
