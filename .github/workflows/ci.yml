name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  everything:
    name: Lint and every test, with Kafka and a browser
    runs-on: ubuntu-24.04
    container: python:3.14-trixie
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
      - run: .ci/run
      - run: make wheels

  laptop:
    name: ${{ matrix.system }}
    runs-on: ${{ matrix.system }}
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        system: [windows-latest, macos-latest, ubuntu-latest, ubuntu-24.04-arm]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version-file: .python-version
      - run: python -m pip install ".[dev]"
      - run: streamproc demo
      # The other tests need a broker, a browser, or signals and limits that Windows lacks.
      - run: >-
          python -m pytest -m "not broker and not browser" --numprocesses auto
          tests/scenarios tests/formats tests/identity tests/scoring tests/desk tests/report

  image:
    name: The Docker image, and the Compose file
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - run: docker build --file deploy/Dockerfile --tag streamproc .
      - run: docker run --rm streamproc demo
      - run: docker run --rm --entrypoint python streamproc -c "import implicit.cpu.als"
      - run: docker compose up --detach --wait kafka worker
      - run: docker compose exec -T worker streamproc review add trial --title "A trial run"
      - run: docker compose exec -T worker streamproc status --wait
      - if: failure()
        run: docker compose logs
