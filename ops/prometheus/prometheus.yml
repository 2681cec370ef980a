global:
  scrape_interval: 5s
  evaluation_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  # One job for each consumer group, its name starting with "waybill": the alerts sum by job.
  - job_name: waybill
    # Compose gives this name an address for each worker. Elsewhere, use your own discovery, or:
    #   static_configs: [{ targets: ["host-1:9464", "host-2:9464"] }]
    dns_sd_configs:
      - names: [worker]
        type: A
        port: 9464
        refresh_interval: 5s

  - job_name: waybill-console
    # Its --metrics-listen, which asks for no token.
    static_configs: [{ targets: ["console:9464"] }]
