apiVersion: 1
providers:
  - name: sparkimpact
    folder: sparkimpact
    type: file
    options:
      path: /etc/grafana/provisioning/dashboards/sparkimpact
