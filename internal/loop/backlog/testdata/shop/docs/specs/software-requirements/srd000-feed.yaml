id: srd000-feed
title: Feed
release: 2.0
requirements:
  R1:
    items:
      - R1.1: The feed lists the ten newest articles.
