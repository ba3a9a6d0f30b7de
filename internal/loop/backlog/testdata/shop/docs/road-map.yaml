releases:
  - version: 01.0
    name: Links
  - version: 02.0
    name: Feeds
