apiVersion: 1
providers:
  - { name: notesieve, type: file, options: { path: /etc/grafana/dashboards } }
