# Calls to the Kubernetes API, as the Pod's service account.

ACCOUNT=$POD/var/run/secrets/kubernetes.io/serviceaccount
# shellcheck disable=SC2034 # the scripts use them
READY=agent-runc/ready MANAGED=agent-runc/managed

# api PATH [CURL OPTION...]: the token stays off the command line, which everyone on the node can read.
api() {
	local host=$KUBERNETES_SERVICE_HOST
	[[ $host != *:* ]] || host=[$host]
	curl -q -fsSgN --connect-timeout 10 -m 90 --cacert "$ACCOUNT/ca.crt" \
		-H @<(echo "Authorization: Bearer $(<"$ACCOUNT/token")") "${@:2}" "https://$host:$KUBERNETES_SERVICE_PORT$1"
}
