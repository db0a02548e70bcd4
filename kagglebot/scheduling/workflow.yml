# Trains on the competition in kagglebot.toml, and submits when validation shows a clear gain.
#
# Secrets:    KAGGLE_API_TOKEN (or KAGGLE_USERNAME and KAGGLE_KEY). Without it, this workflow is idle.
#             KAGGLEBOT_CACHE_KEY encrypts the cache. A public repository caches nothing without it.
# Variables:  KAGGLEBOT_BUDGET, such as 30m. KAGGLEBOT_GPU_RUNNER, the label of a Linux runner with a GPU.
name: kagglebot

on:
  schedule:
    - cron: "23 3 * * *" # not on the hour, when GitHub drops the most runs
  workflow_dispatch:
    inputs:
      budget:
        description: Training time, such as 10m, and at most 2h
        required: false
        type: string

permissions: {}

concurrency:
  group: kagglebot
  cancel-in-progress: false

defaults:
  run:
    shell: bash

jobs:
  check:
    runs-on: ubuntu-latest
    timeout-minutes: 5
    outputs:
      ready: ${{ steps.secret.outputs.ready }}
    steps:
      - name: Look for the secret
        id: secret
        env:
          READY: ${{ secrets.KAGGLE_API_TOKEN != '' || secrets.KAGGLE_KEY != '' }}
        run: |
          echo "ready=$READY" >> "$GITHUB_OUTPUT"
          if [ "$READY" != true ]; then
            echo "Idle until the repository secret KAGGLE_API_TOKEN is set." >> "$GITHUB_STEP_SUMMARY"
          fi

  run:
    needs: check
    if: needs.check.outputs.ready == 'true'
    runs-on: ${{ vars.KAGGLEBOT_GPU_RUNNER || 'ubuntu-latest' }}
    timeout-minutes: 200
    permissions:
      contents: write # for the ledger's branch
    env:
      # To upgrade, change the commit.
      KAGGLEBOT_SOURCE: ""
      LEDGER_BRANCH: kagglebot-ledger
      # git can log in only in the steps that set LEDGER_TOKEN.
      GIT_CONFIG_COUNT: 1
      GIT_CONFIG_KEY_0: credential.${{ github.server_url }}.helper
      GIT_CONFIG_VALUE_0: '!f() { echo username=x-access-token; echo "password=$LEDGER_TOKEN"; }; f'
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false

      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"

      - name: Install kagglebot
        timeout-minutes: 20
        env:
          TORCH_BUILD: ${{ vars.KAGGLEBOT_GPU_RUNNER && 'auto' || 'cpu' }}
        run: |
          if [ -z "$KAGGLEBOT_SOURCE" ]; then
            echo "Set KAGGLEBOT_SOURCE in this workflow to git+https://HOST/PATH@COMMIT." >&2
            exit 1
          fi
          pip install --quiet 'uv>=0.8'
          # Kaggle's client is pinned, because some of its releases cannot be imported.
          uv pip install --system --torch-backend "$TORCH_BUILD" "$KAGGLEBOT_SOURCE" kaggle==2.2.5 kagglesdk==0.1.40

      - name: Restore the ledger
        id: ledger
        timeout-minutes: 5
        env:
          LEDGER_TOKEN: ${{ github.token }}
        run: |
          tip=$(git ls-remote origin "refs/heads/$LEDGER_BRANCH")
          if [ -n "$tip" ]; then
            git fetch --quiet --depth 1 origin "refs/heads/$LEDGER_BRANCH"
            if [ -n "$(git ls-tree FETCH_HEAD ledger.db)" ]; then
              mkdir -p submissions
              git show FETCH_HEAD:ledger.db > submissions/ledger.db
            fi
            echo "parent=$(git rev-parse FETCH_HEAD)" >> "$GITHUB_OUTPUT"
          fi

      - uses: actions/cache/restore@v4
        with:
          path: .kagglebot-cache
          key: kagglebot-${{ github.run_id }}-${{ github.run_attempt }}
          restore-keys: kagglebot-

      - name: Unpack the store
        id: store
        env:
          CACHE_KEY: ${{ secrets.KAGGLEBOT_CACHE_KEY }}
          PRIVATE: ${{ github.event.repository.private }}
        run: |
          store=$RUNNER_TEMP/store.tar
          if [ -n "$CACHE_KEY" ] && [ -f .kagglebot-cache/store.tar.gpg ]; then
            gpg --batch --quiet --yes --no-autostart --pinentry-mode loopback --passphrase-fd 3 --output "$store" \
              --decrypt .kagglebot-cache/store.tar.gpg 3<<< "$CACHE_KEY" || rm -f "$store"
          elif [ "$PRIVATE" = true ] && [ -f .kagglebot-cache/store.tar ]; then
            mv .kagglebot-cache/store.tar "$store"
          fi
          rm -rf .kagglebot-cache
          if [ ! -f "$store" ] || ! tar -xf "$store"; then
            printf 'No stored members could be restored, so training starts afresh.\n\n' >> "$GITHUB_STEP_SUMMARY"
          fi

      - name: Train and submit
        timeout-minutes: 160 # under the job's limit, so that the ledger is still saved
        env:
          BUDGET: ${{ inputs.budget || vars.KAGGLEBOT_BUDGET || '30m' }}
          KAGGLE_API_TOKEN: ${{ secrets.KAGGLE_API_TOKEN }}
          KAGGLE_USERNAME: ${{ secrets.KAGGLE_USERNAME }}
          KAGGLE_KEY: ${{ secrets.KAGGLE_KEY }}
        run: |
          # Names from the data are printed, and must not pass for commands to the runner.
          pause=$(od -An -N16 -tx1 /dev/urandom | tr -d ' ')
          echo "::stop-commands::$pause"
          trap 'echo "::$pause::"' EXIT
          kagglebot run --ensemble --if-better --budget="$BUDGET" 2>&1 | tee "$RUNNER_TEMP/run.txt"

      - name: Save the ledger
        if: always() && steps.ledger.outcome == 'success'
        timeout-minutes: 5
        env:
          LEDGER_TOKEN: ${{ github.token }}
          PARENT: ${{ steps.ledger.outputs.parent }}
        run: |
          [ -f submissions/ledger.db ] || exit 0
          # Reading the ledger also undoes a write that was killed half way.
          table=$(kagglebot ledger --all --csv | git hash-object -w --stdin)
          database=$(git hash-object -w --no-filters submissions/ledger.db)
          tree=$(printf '100644 blob %s\t%s\n' "$table" ledger.csv "$database" ledger.db | git mktree)
          commit=$(git -c user.name=kagglebot -c user.email=kagglebot@users.noreply.github.com \
            commit-tree ${PARENT:+-p "$PARENT"} -m "Record run $GITHUB_RUN_ID" "$tree")
          push() { git push --quiet origin "$commit:refs/heads/$LEDGER_BRANCH"; }
          push || { sleep 5; push; } || { sleep 30; push; }

      - name: Pack the store
        id: pack
        if: always() && steps.store.outcome == 'success'
        env:
          CACHE_KEY: ${{ secrets.KAGGLEBOT_CACHE_KEY }}
          PRIVATE: ${{ github.event.repository.private }}
        run: |
          # Out-of-fold predictions nearly are the labels, and anyone's pull request can read a public cache.
          if [ -z "$CACHE_KEY" ] && [ "$PRIVATE" != true ]; then
            printf '%s\n\n' "The store is not cached: a public repository needs the secret KAGGLEBOT_CACHE_KEY." \
              >> "$GITHUB_STEP_SUMMARY"
            exit 0
          fi
          shopt -s nullglob
          folders=(runs/*/ submissions/*/kept)
          [ "${#folders[@]}" -gt 0 ] || exit 0
          mkdir -p .kagglebot-cache
          if [ -n "$CACHE_KEY" ]; then
            tar -c "${folders[@]}" | gpg --batch --quiet --no-autostart --pinentry-mode loopback --passphrase-fd 3 \
              --symmetric --cipher-algo AES256 --s2k-count 65011712 --output .kagglebot-cache/store.tar.gpg \
              3<<< "$CACHE_KEY"
          else
            tar -cf .kagglebot-cache/store.tar "${folders[@]}"
          fi
          echo "packed=true" >> "$GITHUB_OUTPUT"

      - uses: actions/cache/save@v4
        if: always() && steps.pack.outputs.packed == 'true'
        with:
          path: .kagglebot-cache
          key: kagglebot-${{ github.run_id }}-${{ github.run_attempt }}

      - name: Summarise
        if: always() && steps.ledger.outcome == 'success'
        env:
          COLUMNS: 120
        run: |
          # Indented, so that Markdown shows it as plain text.
          {
            printf '## This run\n\n'
            tail -n 60 "$RUNNER_TEMP/run.txt" | sed 's/^/    /' || true
            printf '\n## The latest entries\n\n'
            kagglebot ledger | tail -n 30 | sed 's/^/    /'
          } >> "$GITHUB_STEP_SUMMARY"
