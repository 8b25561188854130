# For deploy/compose.yaml. Elsewhere, change the targets: no rule depends on a job's name.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files: [recording.yml, alerts.yml]

scrape_configs:
  - job_name: notesieve-worker
    dns_sd_configs: # one address for each replica
      - { names: [worker], type: A, port: 9464, refresh_interval: 5s }
  - job_name: notesieve-review
    static_configs:
      - targets: ["review:8080"]
  - job_name: notesieve-sink
    dns_sd_configs:
      - { names: [sink], type: A, port: 9465, refresh_interval: 5s }
