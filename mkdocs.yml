site_name: vecsim
site_description: Millions of games at once for reinforcement learning, on the GPU or the CPU
use_directory_urls: false # so that the built site also opens from a folder
theme:
  name: readthedocs
  navigation_depth: 2
  hljs_languages: [cpp]
extra_css: [style.css]
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/hooks.py]

validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [.]
          options:
            docstring_section_style: list
            docstring_options: { returns_multiple_items: false, returns_named_value: false }
            filters: ["!^_"]
            members_order: source
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_heading: true
            show_source: false

nav:
  - Start here:
      - Home: index.md
      - Tutorial: tutorial.md
      - Coming from gymnasium: from-gymnasium.md
      - Packages that were tried: packages.md
      - Coming from Pgx or gymnax: from-pgx.md
      - Linux, macOS and Windows: systems.md
      - Glossary: glossary.md
  - Run games:
      - Step a batch of games: simulator.md
      - Use a game in gymnasium: gymnasium.md
      - Set positions, use symmetries: positions.md
      - Use the command line: command-line.md
  - Train:
      - Train an agent: training.md
      - Connect a trainer: trainers.md
      - Shape observations: observations.md
      - Search, with or without a network: search.md
      - Collect a dataset: datasets.md
      - Use the built-in agents: agents.md
      - Save and resume: long-runs.md
      - Use several GPUs: scale-out.md
  - Measure:
      - Follow a run: statistics.md
      - Log to TensorBoard, use notebooks: logging.md
      - Evaluate and compare: evaluation.md
      - Analyse arrays: arrays.md
  - Write in Python:
      - A game: your-own-game.md
      - A card game: card-games.md
      - Objects and growing containers: objects.md
      - A policy: your-own-policy.md
  - Write in C++:
      - A board game: headers.md
      - Any other game: general-games.md
      - Positions and coordinates: cpp-positions.md
      - A policy: cpp-policies.md
      - Planes: cpp-planes.md
      - Mathematics: mathematics.md
  - Games:
      - All games: games.md
      - games/2048.md
      - games/snake.md
      - games/tetris.md
      - games/minesweeper.md
      - games/sokoban.md
      - games/tic_tac_toe.md
      - games/connect_four.md
      - games/othello.md
      - games/hex.md
      - games/go.md
      - games/chess.md
      - games/backgammon.md
      - games/kuhn_poker.md
      - games/leduc_poker.md
      - games/hearts.md
      - games/cartpole.md
      - games/pendulum.md
      - games/acrobot.md
      - games/mountain_car.md
      - games/mountain_car_continuous.md
      - games/spread.md
  - Reference:
      - reference/simulator.md
      - reference/positions.md
      - reference/search.md
      - reference/history.md
      - reference/stats.md
      - reference/envs.md
      - reference/training.md
      - reference/files.md
      - Python in compiled rules: python-reference.md
      - Chess encodings and files: chess.md
  - Inside vecsim:
      - Performance: performance.md
      - Architecture: architecture.md
      - The translator: translator.md
