# Step 3: an address at which kube-scheduler reaches brim.
apiVersion: v1
kind: Service
metadata: {name: brim, namespace: brim}
spec:
  selector: {app.kubernetes.io/name: brim}
  ports:
  - {name: extender, port: 8752, targetPort: extender}
