replicas: 1
banner: true
