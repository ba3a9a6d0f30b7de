id: srd001-text
title: Text folding
problem: Titles such as "Café" have accents.
goals:
  - G1: Text can be compared without its accents.
non_goals:
  - Other scripts than Latin.
requirements:
  R1:
    title: Folding
    items:
      - R1.1: Fold removes accents.
      - R1.2: Fold keeps digits.
        weight: 2
  R2:
    title: Errors
    items:
      - R2.1: Fold replaces invalid UTF-8.
acceptance_criteria:
  - id: AC1
    criterion: The folding tests pass.
    traces: [R1.1, R2.1]
  - id: AC2
    criterion: The package has no dependencies.
