id: srd002-slug
title: URL slugs
problem: A title cannot stand in a link.
goals: [{id: G1, text: Each title has a slug.}]
depends_on: [{srd_id: srd001-text, symbols_used: [Fold]}]
requirements:
  - id: R1
    title: Conversion
    items:
      - {id: R1.1, text: Slug joins the words with hyphens.}
acceptance_criteria:
  - {id: AC1, criterion: The slug tests pass., traces: [R1]}
