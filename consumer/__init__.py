"""The worker: from a record on the notes topic to strong entities and weak flags."""
