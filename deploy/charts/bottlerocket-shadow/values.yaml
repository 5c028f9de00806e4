# Written by `npm run generate`. Do not edit.

# Where the operator runs. It has to exist, and both charts have to agree. Empty: the release's namespace.
namespace: brupop-bottlerocket-aws
# The port of the apiserver's Service. Both charts have to agree.
apiserver_service_port: '443'
certificates:
  # Who issues the apiserver's certificate: `controller` or `cert-manager`. Both charts have to agree.
  source: controller
# Accepted and, as upstream, without effect on any object.
nameOverride: ''
# Accepted and, as upstream, without effect on any object.
fullnameOverride: ''
