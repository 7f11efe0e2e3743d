# `make docs` builds the manual into build/manual. The hooks add the README and the generated reference.
site_name: validlens
site_description: Tells whether an AI evaluation measures what it claims.
site_dir: build/manual
use_directory_urls: false
strict: true
hooks: [docs/site/hooks.py]
extra_css: [site/manual.css]
exclude_docs: |
  /site/*.py
  __pycache__/
not_in_nav: /repository/
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn

theme:
  name: material
  # With a font or a repo_url, every page would call another host.
  font: false
  features: [navigation.footer, search.highlight]
  palette:
    - { media: "(prefers-color-scheme: light)", scheme: default, primary: custom }
    - { media: "(prefers-color-scheme: dark)", scheme: slate, primary: custom }

markdown_extensions:
  - pymdownx.highlight
  - pymdownx.superfences
  - toc: { permalink: true, toc_depth: 2 }

plugins:
  - search:
      # Also splits at dots and underscores, so that "Agreement" finds v.convergent.Agreement.
      separator: '[\s\-,:=\[\]()"`/_]+|\.(?!\d)'
  - mkdocstrings:
      handlers:
        python:
          paths: [measurement]
          options:
            extensions: [docs/site/docstrings.py]
            docstring_section_style: list
            filters: ["!^_", "!^model_"]
            members_order: source
            separate_signature: true
            line_length: 90
            show_root_heading: true
            show_root_full_path: false
            show_bases: false
            show_labels: false
            show_source: false

nav:
  - Home: index.md
  - Tutorial: tutorial.md
  - Worked audits: audits.md
  - 1. Start from what you have:
      - how-to/spreadsheet.md
      - how-to/claims.md
      - how-to/importing.md
      - how-to/auditing-a-benchmark.md
      - how-to/pairs.md
      - how-to/rubrics.md
      - how-to/notebooks.md
      - how-to/study.md
      - how-to/judges.md
      - how-to/judge-runs.md
      - how-to/local-models.md
  - 2. Get the missing evidence:
      - how-to/labelling.md
      - how-to/rating.md
      - how-to/sampling.md
      - how-to/lenses.md
      - how-to/disagreement.md
      - how-to/review.md
      - how-to/extending.md
  - 3. Mend the instrument:
      - how-to/improving.md
      - how-to/revision.md
  - 4. Sign and publish:
      - how-to/reading-a-report.md
      - how-to/signing.md
      - how-to/publishing.md
  - 5. Use it:
      - how-to/applying.md
  - Reference:
      - reference/command-line.md
      - Python:
          - reference/python.md
          - reference/python/commands.md
          - reference/python/concepts.md
          - reference/python/items.md
          - reference/python/instruments.md
          - reference/python/judges.md
          - reference/python/local-models.md
          - reference/python/studies.md
          - reference/python/labels.md
          - reference/python/revision.md
          - reference/python/checks.md
          - reference/python/stats.md
      - Checks:
          - Face: reference/python/face.md
          - Content: reference/python/content.md
          - Convergent: reference/python/convergent.md
          - Discriminant: reference/python/discriminant.md
          - Predictive: reference/python/predictive.md
          - Hypothesis: reference/python/hypothesis.md
          - Consequential: reference/python/consequential.md
          - Reliability: reference/python/reliability.md
      - reference/uses.md
      - reference/files.md
      - reference/items.md
      - reference/logs.md
      - reference/judge-replies.md
      - reference/returned-files.md
      - reference/run-folder.md
  - Methods:
      - methods/statistics.md
      - methods/labels.md
      - methods/rankings.md
      - methods/disagreement-methods.md
      - methods/change.md
      - methods/engine.md
      - benchmarks.md
  - Project:
      - Upgrading: repository/CHANGELOG.md
      - development.md
