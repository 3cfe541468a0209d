name: release

on:
  release:
    types: [published]

permissions:
  contents: write

jobs:
  binary:
    strategy:
      fail-fast: false
      matrix:
        include:
          # The oldest Ubuntu that is not being retired, because a binary needs a glibc at least as new as its builder's.
          - { os: ubuntu-24.04, name: linux-x64, format: gztar }
          - { os: windows-latest, name: windows-x64, format: zip }
          - { os: macos-latest, name: macos-arm64, format: gztar }
    runs-on: ${{ matrix.os }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      # torch is for the smoke test, in which this Python runs the engine. The binary is built in an environment of its own.
      - run: python -m pip install -c constraints.txt -e ".[transformers,dev]"
      - name: Install llama.cpp for the smoke test
        env:
          SAKURA_DATA_DIR: ${{ runner.temp }}/sakura
        run: |
          python -m sakura engine install
          python - >> "$GITHUB_PATH" <<'PYTHON'
          from sakura.infers.llamacpp.program import require_program
          from sakura.settings.sources import load_settings
          print(require_program(load_settings({})).parent)
          PYTHON
      - name: Build and smoke-test
        run: python -m pytest tests/desktop/test_binary.py
      - name: Attach
        env:
          GH_TOKEN: ${{ github.token }}
          TAG: ${{ github.event.release.tag_name }}
          ARCHIVE: sakura-${{ matrix.name }}
          FORMAT: ${{ matrix.format }}
        run: |
          python -c 'import shutil, sys; shutil.make_archive(*sys.argv[1:], "dist", "sakura")' "$ARCHIVE" "$FORMAT"
          gh release upload "$TAG" "$ARCHIVE".*
