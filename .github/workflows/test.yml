name: test

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
        python: ["3.11", "3.13"]
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: ${{ matrix.python }}
      - name: Put Chrome on PATH, where the browser tests look for it
        if: runner.os == 'macOS'
        run: |
          mkdir "$RUNNER_TEMP/bin"
          cat > "$RUNNER_TEMP/bin/google-chrome" <<'END'
          #!/bin/sh
          exec "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome" "$@"
          END
          chmod +x "$RUNNER_TEMP/bin/google-chrome"
          echo "$RUNNER_TEMP/bin" >> "$GITHUB_PATH"
      - name: Install Firefox, for the marking pages
        uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-root-path: ${{ runner.temp }}/mamba
          environment-name: firefox
          create-args: -c conda-forge firefox
          init-shell: none
      - run: echo "$RUNNER_TEMP/mamba/envs/firefox/bin" >> "$GITHUB_PATH"
      - run: make test

  windows:
    runs-on: windows-2025
    timeout-minutes: 30
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.13"
      - name: Make a handout, as the instructor
        run: |
          python -m pip install .
          ridgelib new class
          ridgelib handout class 01
      - name: Install the handout and run a lesson, as a student
        run: |
          python -m zipfile --extract class/handout.zip .
          python -m venv student
          cd ridge-course
          ../student/Scripts/python -m pip install -r requirements.txt
          ../student/Scripts/python -m nbconvert --execute --to html 01-dual-solve.ipynb
      - name: Run the demo
        run: ridgelib demo
