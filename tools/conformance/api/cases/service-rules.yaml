# Services, and the other networking kinds.
headless:
  - {create: Service/a, with: {spec.clusterIP: None}}
  - {create: Service/b, with: {spec: {clusterIP: None}}}
  - {create: Service/c, with: {spec.clusterIP: None, spec.type: NodePort}, message: true}
external-name:
  - {create: Service/a, with: {spec: {type: ExternalName, externalName: example.com.}}}
  - {create: Service/b, with: {spec: {type: ExternalName, clusterIP: None}}}
load-balancer:
  - {create: Service/a, with: {spec.type: LoadBalancer}}
  - {create: Service/b, with: {spec.type: LoadBalancer, spec.allocateLoadBalancerNodePorts: false}, only: [spec.ports]}
  - {merge: Service/a/status, with: {status.loadBalancer.ingress: [{ip: 192.0.2.1}]}, only: [status]}
  - {merge: Service/a, with: {spec.type: ClusterIP}}
cluster-ip-is-kept:
  - {given: Service/a}
  - {put: Service/a, from: Service/a, with: {spec.ports.0.port: 81}}
  - {merge: Service/a, with: {spec.clusterIP: None}}
cluster-ip-is-exclusive:
  - {given: Service/a, as: a}
  - {create: Service/b, with: {spec.clusterIP: <a.spec.clusterIP>}, message: true}
  - {create: Service/b, with: {spec.clusterIP: 192.0.2.1}, message: true}
  - {create: Service/b, with: {spec.clusterIP: nope}}
node-port-is-exclusive:
  - {given: Service/a, with: {spec.type: NodePort, spec.ports.0.nodePort: 30011}}
  - {create: Service/b, with: {spec.type: NodePort, spec.ports.0.nodePort: 30011}, message: true}
  - {create: Service/b, with: {spec.type: NodePort, spec.ports.0.nodePort: 80}, message: true}
  - {create: Service/b, with: {spec.ports.0.nodePort: 30012}, message: true}
  - {delete: Service/a, quiet: true}
to-external-name-and-back:
  - {given: Service/a, with: {spec.type: NodePort}}
  - {merge: Service/a, with: {spec.type: ExternalName, spec.externalName: a.b}, only: [spec]}
  - {merge: Service/a, with: {spec.type: ClusterIP}, only: [spec]}
one-family:
  - {create: Service/a, with: {spec.ipFamilyPolicy: RequireDualStack}, message: true}
  - {create: Service/a, with: {spec.ipFamilies: [IPv6]}, message: true}
  - {create: Service/a, with: {spec.ipFamilyPolicy: PreferDualStack}, only: [spec]}
ports:
  - {create: Service/a, with: {spec.ports: [{port: 80}, {port: 80, targetPort: A}]}}
  - {create: Service/a, with: {spec.ports: []}, message: true}
session-affinity:
  - {create: Service/a, with: {spec.sessionAffinity: ClientIP}, only: [spec.sessionAffinityConfig]}
  - {create: Service/b, with: {spec.externalTrafficPolicy: Local}, message: true}
endpoints:
  - {create: Endpoints/a, with: {subsets: [{addresses: [{ip: 192.0.2.1}], ports: [{port: 1}]}]}}
  - {create: Endpoints/b, with: {subsets: [{}, {addresses: [{ip: 127.0.0.1}]}]}, message: true}
endpoint-slices:
  - {create: EndpointSlice/a, with: {ports: [{port: 1}]}}
  - {merge: EndpointSlice/a, with: {addressType: IPv6}, message: true}
ingress:
  - {create: Ingress/a}
  - {create: Ingress/b, with: {spec.rules: [{host: 192.0.2.1, http: {paths: [{path: a, pathType: Prefix, backend: {}}, {path: /}]}}]}}
ingress-class:
  - {create: IngressClass/<ns>}
  - {merge: IngressClass/<ns>, with: {spec.controller: b}}
network-policy:
  - {create: NetworkPolicy/a, with: {spec.egress: [{ports: [{port: 53}]}]}}
  - {create: NetworkPolicy/b, with: {spec.ingress: [{from: [{}, {ipBlock: {cidr: 192.0.2.0/25, except: [192.0.2.0/24]}}]}]}, message: true}
