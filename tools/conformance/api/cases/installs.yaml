# Rules that the manifests of ordinary installs depend on.
job-keeps-labels-that-equal-its-templates:
  - {create: Job/a, with: {metadata.labels.app: web, spec.template.metadata.labels.app: web}, only: [metadata.labels]}
  - {create: Job/b, with: {spec.template.metadata.labels.app: web}, only: [metadata.labels]}
a-repeated-port-name-is-warned-of:
  - kubectl: apply -f -
    message: true
    manifests:
      Pod/a:
        spec.containers:
          - {name: a, image: a, ports: [{name: http, containerPort: 80}]}
          - {name: b, image: b, ports: [{name: http, containerPort: 81}]}
          - {name: c, image: c, ports: [{name: http, containerPort: 82}]}
