# The chart's settings. docs/engines/helm.md explains them.

# What contrib/helm/image made.
image:
  repository: localhost/agent-runc
  tag: "" # the chart's version
  pullPolicy: Never
  pullSecrets: []

# The host file, as a map or as JSON text. Without one, a node keeps its own.
hostFile:

# The nodes to install on.
nodeSelector: {}
tolerations: []

# What a sandboxed Pod needs beyond its containers.
overhead:
  memory: 16Mi
  cpu: 50m

# The kubelet's: systemd, cgroupfs, or auto to find out on each node.
cgroupDriver: auto

# Where the releases go on a node.
directory: /opt/agent-runc

# Where a node has containerd, bash, curl and the usual tools.
path: /usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin:/opt/bin

containerd:
  config: /etc/containerd/config.toml
  socket: /run/containerd/containerd.sock
  restart: systemctl restart containerd
  timeoutSeconds: 60
