# An example: a job that keeps a core busy for ten minutes, with CPU that other pods leave unused.
apiVersion: batch/v1
kind: Job
metadata: {name: batch-example}
spec:
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile: {type: RuntimeDefault}
      containers:
      - name: work
        image: busybox:1.37
        command: [sh, -c, 'trap exit TERM; yes >/dev/null & sleep 600 & wait $!']
        resources:
          # Name no cpu, not even as a limit, which Kubernetes would copy into the request.
          requests: {memory: 64Mi}
          limits: {brim/batch-cpu: 1000, memory: 64Mi}
        securityContext:
          allowPrivilegeEscalation: false
          capabilities: {drop: [ALL]}
