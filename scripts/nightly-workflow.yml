# A nightly hunt on GitHub Actions. Copy this file to .github/workflows/ in your repository, and set
# the variable HLSLSMITH_REPOSITORY there to the OWNER/REPO that holds hlslsmith.
#
# A run fails if it finds a bug that earlier nights did not and hlslsmith-mutes.toml does not list,
# or if a fixed one is back. Its `findings` artifact has report.html.
name: Hunt for HLSL compiler bugs

on:
  schedule:
    - cron: "17 2 * * *"
  workflow_dispatch:

permissions:
  contents: read

concurrency: hlslsmith

env:
  # To test a compiler of your own, build it in the `hunt` job and add --llvm-build DIR or
  # --dxc-dir DIR to `recheck` and `hunt`, or name it in hlslsmith.toml.
  HUNT_TIME: 2h

jobs:
  build:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
        with:
          repository: ${{ vars.HLSLSMITH_REPOSITORY }}
      - run: rustup update stable && cargo +stable build --release --locked --bin hlslsmith
      - uses: actions/upload-artifact@v4
        with:
          name: program
          path: target/release/hlslsmith
          retention-days: 1

  hunt:
    needs: build
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: program
          path: hlslsmith-bin
      - name: Install the compilers and devices
        run: chmod +x hlslsmith-bin/hlslsmith && hlslsmith-bin/hlslsmith setup
      - name: Fetch this shard's steering and half-done reductions
        uses: actions/cache/restore@v4
        with:
          path: shard
          key: hlslsmith-shard-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: hlslsmith-shard-${{ matrix.shard }}-
      - name: Fetch the findings of all shards
        uses: actions/cache/restore@v4
        with:
          path: findings
          key: hlslsmith-findings-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: hlslsmith-findings-
      - name: Mark what is fixed or back again
        if: hashFiles('findings/folder.json') != ''
        run: |
          hlslsmith-bin/hlslsmith merge findings --out shard
          hlslsmith-bin/hlslsmith recheck shard --fail-on-new
      - name: Hunt
        if: ${{ !cancelled() }}
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        run: >
          hlslsmith-bin/hlslsmith hunt --for "$HUNT_TIME" --out shard --fail-on-new
          --shard "$SHARD" --seed "$((GITHUB_RUN_NUMBER << 32))"
      - uses: actions/cache/save@v4
        if: ${{ !cancelled() }}
        with:
          path: shard
          key: hlslsmith-shard-${{ matrix.shard }}-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: shard-${{ matrix.shard }}
          path: shard
          retention-days: 1
          overwrite: true

  report:
    needs: hunt
    if: ${{ !cancelled() && needs.hunt.result != 'skipped' }}
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: program
          path: hlslsmith-bin
      - uses: actions/download-artifact@v4
        with:
          pattern: shard-*
          path: shards
      # Every shard began with all earlier findings, so the shards are all that there is to merge.
      - name: Merge the shards
        run: |
          chmod +x hlslsmith-bin/hlslsmith
          hlslsmith-bin/hlslsmith merge shards/* --out findings
      - uses: actions/cache/save@v4
        with:
          path: findings
          key: hlslsmith-findings-${{ github.run_id }}-${{ github.run_attempt }}
      - uses: actions/upload-artifact@v4
        with:
          name: findings
          path: findings
          overwrite: true
