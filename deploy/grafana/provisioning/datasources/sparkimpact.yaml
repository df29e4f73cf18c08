# The dashboards and alert rules find this data source by its uid. Grafana takes the values that
# start with a dollar sign from its environment.
apiVersion: 1
datasources:
  - name: sparkimpact
    uid: sparkimpact
    type: grafana-postgresql-datasource
    access: proxy
    url: $SPARKIMPACT_ADDRESS
    user: sparkimpact_grafana
    secureJsonData:
      password: $SPARKIMPACT_GRAFANA_PASSWORD
    jsonData:
      database: $SPARKIMPACT_DATABASE
      sslmode: $SPARKIMPACT_SSLMODE
      postgresVersion: 1500
      # The default of 100 would take every connection of a default server.
      maxOpenConns: 10
      maxIdleConns: 10
      maxIdleConnsAuto: false
