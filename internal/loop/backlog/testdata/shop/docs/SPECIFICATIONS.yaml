overview: |
  The shop's articles, by release:

  - 01.0: srd001-text, srd002-slug
srd_index:
  - id: srd001-text
    title: Text folding
    path: docs/specs/software-requirements/srd001-text.yaml
