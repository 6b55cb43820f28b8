# Pod Security admission. The reference reads namespaces from a cache, so a dry run with `until` waits for a label.
baseline-refuses-each-privilege:
  - {merge: Namespace/<ns>, with: {metadata.labels: {pod-security.kubernetes.io/enforce: baseline}}, quiet: true}
  - &noticed {create: Pod/z, with: {spec.hostPID: true}, query: {dryRun: All}, until: {code: 403}, message: true}
  - &reckless
    create: Pod/a
    message: true
    with:
      metadata.annotations: {container.apparmor.security.beta.kubernetes.io/b: unconfined}
      spec:
        hostPID: true
        volumes: [{name: host, hostPath: {path: /}}, {name: share, nfs: {server: s, path: /}}, {name: tmp}]
        securityContext:
          runAsUser: 0
          seccompProfile: {type: Unconfined}
          seLinuxOptions: {type: spc_t, user: u}
          sysctls: [{name: kernel.msgmax, value: "1"}, {name: net.ipv4.tcp_rmem, value: "1"}]
        initContainers: [{name: i, image: a, securityContext: {privileged: true, runAsNonRoot: false, seLinuxOptions: {role: r}}}]
        containers:
          - name: a
            image: a
            ports: [{containerPort: 80, hostPort: 80}, {containerPort: 443, hostPort: 443}]
            livenessProbe: {tcpSocket: {host: db, port: 1}}
            securityContext: {capabilities: {add: [SYS_TIME, CHOWN]}}
          - {name: b, image: a, securityContext: {privileged: true, appArmorProfile: {type: Unconfined}, capabilities: {add: [NET_ADMIN], drop: [ALL]}}}
  - {create: Pod/a, quiet: true}
restricted-needs-every-safeguard:
  - {merge: Namespace/<ns>, with: {metadata.labels: {pod-security.kubernetes.io/enforce: restricted}}, quiet: true}
  - *noticed
  - *reckless
  - create: Pod/a
    quiet: true
    with:
      spec.securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      spec.containers.0.securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL], add: [NET_BIND_SERVICE]}}
  - {strategic: Pod/a/ephemeralcontainers, with: {spec.ephemeralContainers: [{name: debug, image: a}]}, message: true}
  - {kubectl: create deployment web --image=app:1, message: true}
an-older-version-checks-less:
  - {merge: Namespace/<ns>, with: {metadata.labels: {pod-security.kubernetes.io/enforce: restricted, pod-security.kubernetes.io/enforce-version: v1.21}}, quiet: true}
  - *noticed
  - *reckless
a-running-pod-is-judged-when-its-image-changes:
  - {given: Pod/a, with: {spec.hostPID: true}}
  - {merge: Namespace/<ns>, with: {metadata.labels: {pod-security.kubernetes.io/enforce: baseline, pod-security.kubernetes.io/warn: restricted}}, quiet: true}
  - *noticed
  - {merge: Pod/a, with: {metadata.labels.a: b}, quiet: true}
  - {put: Pod/a, with: {spec.containers.0.image: "app:2"}, message: true}
  - {kubectl: run b --image=app:1, message: true}
bad-labels:
  - {merge: Namespace/<ns>, with: {metadata.labels: {pod-security.kubernetes.io/enforce: strict, pod-security.kubernetes.io/warn-version: "1.30"}}, message: true}
