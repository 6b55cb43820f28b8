apiVersion: v1
kind: Config
current-context: kubesim
clusters:
- name: kubesim
  cluster:
    server: http://127.0.0.1:1212
contexts:
- name: kubesim
  context:
    cluster: kubesim
    user: kubesim
users:
- name: kubesim
  user: {}
