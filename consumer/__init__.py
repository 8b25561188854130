"""The worker turns each record of the notes topic into strong entities and weak flags."""
