# Step 2: the rights that `brim kube serve` and `undo` need beside those of look.yaml.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: brim-serve}
rules:
- apiGroups: [""]
  resources: [nodes, pods]
  verbs: [watch]
- apiGroups: [""]
  resources: [nodes/status]
  verbs: [patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: brim-serve}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: brim-serve}
subjects:
- {kind: ServiceAccount, name: brim, namespace: brim}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: brim-lease, namespace: kube-system}
rules:
# brim creates its Lease by an update, so even that right holds for this one name.
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [brim]
  verbs: [get, create, update]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: brim-lease, namespace: kube-system}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: brim-lease}
subjects:
- {kind: ServiceAccount, name: brim, namespace: brim}
