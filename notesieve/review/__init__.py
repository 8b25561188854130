"""The review page, and the audited figures that come from its answers."""
