# Step 3: a file for kube-scheduler's --config, and not for kubectl. TOKEN is that of the Secret.
# HOST is the cluster IP of the Service, since the scheduler seldom has the cluster's DNS.
apiVersion: kubescheduler.config.k8s.io/v1
kind: KubeSchedulerConfiguration
clientConnection:
  # With --config, the scheduler ignores its --kubeconfig. This is where kubeadm puts the file.
  kubeconfig: /etc/kubernetes/scheduler.conf
extenders:
- urlPrefix: http://scheduler:TOKEN@HOST:8752
  filterVerb: filter
  prioritizeVerb: prioritize
  weight: 10
  httpTimeout: 1s
  nodeCacheCapable: true
  # If brim does not answer, pods are scheduled without it.
  ignorable: true
  managedResources: [{name: brim/batch-cpu}]
