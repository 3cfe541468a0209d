name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  core:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: python -m pip install -c constraints.txt -e ".[transformers,runpod,dev]"
      - run: python -m pytest -m "not engine and not program and not full and not gpu"

  start-on-windows:
    runs-on: windows-latest
    steps:
      - uses: actions/checkout@v6
        with:
          path: 软件
      - name: scripts\start.cmd installs, from a folder with a Chinese name
        shell: cmd
        working-directory: 软件
        run: scripts\start.cmd --version
      - name: The quick tests pass there, with only their own libraries
        shell: cmd
        working-directory: 软件
        run: scripts\test-quick.cmd

  page:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-node@v6
        with:
          node-version: "22"
      - run: npm ci
      - run: npm run lint

  image:
    runs-on: ubuntu-latest
    defaults:
      run:
        working-directory: deploy
    steps:
      - uses: actions/checkout@v6
      - run: docker compose up --build --detach
      - name: The server answers, and llama.cpp runs
        run: |
          curl --fail --retry 30 --retry-delay 1 --retry-all-errors 'http://127.0.0.1:8080/health?probe=live'
          docker compose exec -T llamacpp llama-server --version
      - if: failure()
        run: docker compose logs
