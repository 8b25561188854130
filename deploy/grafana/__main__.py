from deploy.grafana.dashboard import DASHBOARD_FILE, dashboard_json

DASHBOARD_FILE.write_text(dashboard_json(), encoding="utf-8")
