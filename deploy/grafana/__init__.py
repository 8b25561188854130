"""The Grafana dashboard. `python -m deploy.grafana` writes its JSON."""
