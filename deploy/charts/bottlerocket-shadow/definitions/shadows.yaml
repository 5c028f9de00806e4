# Written by `npm run generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: bottlerocketshadows.brupop.bottlerocket.aws
  labels:
    app.kubernetes.io/part-of: brupop
  annotations:
    brupop.bottlerocket.aws/schema-revision: '1'
spec:
  group: brupop.bottlerocket.aws
  names:
    kind: BottlerocketShadow
    plural: bottlerocketshadows
    singular: bottlerocketshadow
    shortNames:
      - brs
  scope: Namespaced
  conversion:
    strategy: Webhook
    webhook:
      conversionReviewVersions:
        - v1
      clientConfig:
        service:
          name: brupop-apiserver
          namespace: brupop-bottlerocket-aws
          path: /crdconvert
          port: 443
  versions:
    - name: v2
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: State
          type: string
          jsonPath: .status.current_state
        - name: Version
          type: string
          jsonPath: .status.current_version
        - name: Target State
          type: string
          jsonPath: .spec.state
        - name: Target Version
          type: string
          jsonPath: .spec.version
        - name: Crash Count
          type: integer
          jsonPath: .status.crash_count
        - name: Reason
          type: string
          jsonPath: .status.reason
        - name: Message
          type: string
          jsonPath: .status.message
        - name: Policy
          type: string
          jsonPath: .status.policy
          priority: 1
      schema:
        openAPIV3Schema:
          type: object
          required:
            - spec
          description: The update state of one Bottlerocket node. The operator creates, writes and deletes it.
          properties:
            spec:
              type: object
              required:
                - state
              description: What the controller asks of the node.
              properties:
                state:
                  type: string
                  enum:
                    - Idle
                    - StagedAndPerformedUpdate
                    - RebootedIntoUpdate
                    - MonitoringUpdate
                    - ErrorReset
                  description: The state that the node is asked to be in.
                version:
                  description: The version that the node is asked to run.
                  nullable: true
                  type: string
                  maxLength: 64
                  pattern: ^(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$
                state_transition_timestamp:
                  description: When `state` last changed.
                  nullable: true
                  type: string
                  maxLength: 64
                previous_version:
                  description: The version that ran before the last update; a rollback goes there.
                  type: string
                  maxLength: 64
                  pattern: ^(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$
                attempt:
                  x-kubernetes-map-type: atomic
                  description: The attempt under way, or else the last one.
                  type: object
                  required:
                    - id
                    - number
                    - phase
                    - version
                    - from_version
                    - boot_id
                    - policy
                    - purpose
                    - times
                    - failures
                  properties:
                    id:
                      type: string
                      description: Unique in the cluster.
                    number:
                      type: integer
                      description: Counts the attempts of this shadow.
                    after:
                      description: The failed attempt whose slot this one has taken over.
                      type: string
                    phase:
                      type: string
                      enum:
                        - Staging
                        - Staged
                        - Preparing
                        - Draining
                        - Rebooting
                        - Monitoring
                        - Ended
                      description: The step under way.
                    version:
                      type: string
                      maxLength: 64
                      pattern: ^(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$
                      description: The version to install.
                    from_version:
                      type: string
                      maxLength: 64
                      pattern: ^(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$
                      description: The version that ran before.
                    boot_id:
                      type: string
                      description: The boot that the attempt is to end.
                    policy:
                      type: string
                      description: The policy that asked for it.
                    purpose:
                      type: string
                      enum:
                        - Update
                        - Expedite
                        - Rollback
                      description: Why it was asked for.
                    ignore_waves:
                      description: Stage the version although the host's wave has not come.
                      type: boolean
                    times:
                      type: object
                      required:
                        - started
                      description: When each step was reached.
                      properties:
                        started:
                          type: string
                          maxLength: 64
                          description: Staging was ordered.
                        staged:
                          description: The image was confirmed as written.
                          type: string
                          maxLength: 64
                        slot:
                          description: The slot was taken.
                          type: string
                          maxLength: 64
                        excluded:
                          description: The node was seen excluded from load balancers.
                          type: string
                          maxLength: 64
                        cordoned:
                          description: The drain began.
                          type: string
                          maxLength: 64
                        waited:
                          description: What had to be waited for before any eviction was over.
                          type: string
                          maxLength: 64
                        drained:
                          description: The last pod had left.
                          type: string
                          maxLength: 64
                        permitted:
                          description: The permit was written.
                          type: string
                          maxLength: 64
                        returned:
                          description: The Node showed a new boot and Ready.
                          type: string
                          maxLength: 64
                        hooked:
                          description: The `afterReboot` hook was started.
                          type: string
                          maxLength: 64
                        healthy:
                          description: The health checks began to pass.
                          type: string
                          maxLength: 64
                        ended:
                          description: The outcome was decided.
                          type: string
                          maxLength: 64
                    baseline:
                      description: The node's pods before the drain.
                      type: object
                      required:
                        - workloads
                        - daemons
                        - blocked
                        - tolerating
                      properties:
                        workloads:
                          type: array
                          description: The workloads that had pods to evict.
                          items:
                            type: object
                            required:
                              - owner
                              - name
                              - ready
                              - unready
                            properties:
                              owner:
                                type: string
                                description: The UID of the pods' controller.
                              name:
                                type: string
                                description: Its kind, namespace and name.
                              ready:
                                type: integer
                                description: Its ready pods in the whole cluster.
                              unready:
                                type: integer
                                description: Its other pods.
                        daemons:
                          type: array
                          description: The DaemonSet pods that were ready.
                          items:
                            type: object
                            required:
                              - owner
                              - container
                            properties:
                              owner:
                                type: string
                                description: The DaemonSet's UID.
                              container:
                                type: string
                                description: The ID of a container; a new one shows that the pod has restarted.
                        blocked:
                          type: array
                          description: UIDs of pods whose PodDisruptionBudget allowed nothing. They go first.
                          items:
                            type: string
                        tolerating:
                          type: array
                          description: UIDs of pods that tolerate the cordon, to tell them from replacements.
                          items:
                            type: string
                    after_reboot:
                      description: The hook owed after the reboot, whatever becomes of the policy.
                      type: object
                      required:
                        - namespace
                        - cronJob
                      properties:
                        namespace:
                          type: string
                          description: The CronJob's namespace.
                        cronJob:
                          type: string
                          description: The CronJob's name.
                    hooks_done:
                      description: The hooks that have succeeded.
                      type: array
                      items:
                        type: string
                        enum:
                          - beforeDrain
                          - afterReboot
                    inherited:
                      description: The attempt was found under way, so a reboot may have been sent without a claim on record.
                      type: string
                      enum:
                        - Upstream
                        - LostShadow
                    hold:
                      description: 'Why the slot is kept regardless of the phase: a reboot may land or has not ended, or health is owed.'
                      type: string
                      enum:
                        - Reboot
                        - Health
                    outcome:
                      description: How it ended.
                      type: string
                      enum:
                        - Succeeded
                        - Failed
                        - Cancelled
                    cause:
                      description: The reason for which it failed or was cancelled.
                      type: string
                    message:
                      description: The cause in a sentence.
                      type: string
                    obstacle:
                      description: The UID of the pod that stopped the drain.
                      type: string
                    obstacle_budget:
                      description: That pod's PodDisruptionBudget showed that it allowed nothing.
                      type: boolean
                    blames_release:
                      description: The failure counts against the version.
                      type: boolean
                    failures:
                      type: integer
                      description: Failures since the last success or retry, this one included.
                    boot_failures:
                      description: How many of them came after a reboot into this version.
                      type: integer
                    recorded:
                      description: The attempt is in the history.
                      type: boolean
                permit:
                  x-kubernetes-map-type: atomic
                  description: Leave to reboot once. The agent has to claim it first.
                  type: object
                  required:
                    - attempt
                    - node_uid
                    - boot_id
                    - resend_after_ms
                  properties:
                    attempt:
                      type: string
                      maxLength: 128
                      description: The attempt that may reboot the node once.
                    node_uid:
                      type: string
                      maxLength: 128
                      description: The Node that was seen cordoned and drained.
                    boot_id:
                      type: string
                      maxLength: 128
                      description: The boot that may be ended.
                    resend_after_ms:
                      type: integer
                      description: How long a requested reboot may take to land before the agent asks again.
            status:
              description: Where the node stands.
              nullable: true
              type: object
              properties:
                current_state:
                  description: The state that the node is in.
                  type: string
                  enum:
                    - Idle
                    - StagedAndPerformedUpdate
                    - RebootedIntoUpdate
                    - MonitoringUpdate
                    - ErrorReset
                crash_count:
                  description: Failed attempts since the last success or retry.
                  type: integer
                  minimum: 0
                state_transition_failure_timestamp:
                  description: When the last of them failed.
                  nullable: true
                  type: string
                  maxLength: 64
                policy:
                  description: The policy that the node follows.
                  type: string
                reason:
                  description: What the node is doing or waiting for, in one word.
                  type: string
                message:
                  description: The reason in a sentence.
                  type: string
                conditions:
                  description: UpToDate and Progressing.
                  type: array
                  items:
                    type: object
                    required:
                      - type
                      - status
                      - reason
                      - message
                      - lastTransitionTime
                    properties:
                      type:
                        type: string
                        description: What the condition is about.
                      status:
                        type: string
                        enum:
                          - 'True'
                          - 'False'
                          - Unknown
                        description: Whether it holds.
                      reason:
                        type: string
                        description: Why, in one word.
                      message:
                        type: string
                        description: Why, in a sentence.
                      lastTransitionTime:
                        type: string
                        maxLength: 64
                        description: When `status` last changed.
                      observedGeneration:
                        description: The generation that this condition was worked out from.
                        type: integer
                current_version:
                  description: The version that the host runs.
                  type: string
                  maxLength: 64
                  pattern: ^(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$
                target_version:
                  description: The version that the host would choose; the running one if none.
                  type: string
                  maxLength: 64
                  pattern: ^(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$
                host:
                  x-kubernetes-map-type: atomic
                  description: What the agent last said of the host.
                  type: object
                  required:
                    - protocol
                    - boot_id
                    - variant
                    - arch
                    - settings
                    - sequence
                  properties:
                    protocol:
                      type: integer
                      minimum: 1
                      description: The agent protocol that the agent speaks.
                    boot_id:
                      type: string
                      maxLength: 128
                      description: The boot that these facts are about.
                    variant:
                      type: string
                      maxLength: 128
                      description: The Bottlerocket variant.
                    arch:
                      type: string
                      maxLength: 128
                      description: The processor architecture.
                    offered:
                      description: The releases that the host's own waves offer it, newest first. Absent until a check has succeeded.
                      maxItems: 200
                      type: array
                      items:
                        type: string
                        maxLength: 64
                        pattern: ^(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$
                    settings:
                      type: object
                      required:
                        - version_lock
                        - ignore_waves
                      description: The host's own update settings, never the agent's temporary ones.
                      properties:
                        version_lock:
                          type: string
                          maxLength: 128
                          description: The host's `settings.updates.version-lock`.
                        ignore_waves:
                          type: boolean
                          description: The host's `settings.updates.ignore-waves`.
                    settings_changed:
                      description: The agent may have changed the host settings, and has yet to put `settings` back.
                      type: boolean
                    staged:
                      description: The version confirmed as written to the other partition in this boot.
                      type: string
                      maxLength: 64
                      pattern: ^(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$
                    armed:
                      description: Any reboot would start the other partition, or the agent cannot rule it out.
                      type: boolean
                    claiming:
                      description: The attempt for which this agent has sent, or may yet send, a reboot.
                      type: string
                      maxLength: 128
                    busy:
                      description: Somebody else holds the host's update lock.
                      type: boolean
                    check_error:
                      description: Why update checks are failing.
                      type: string
                      maxLength: 512
                    error:
                      description: The last order that failed.
                      type: object
                      required:
                        - attempt
                        - cause
                        - message
                      properties:
                        attempt:
                          type: string
                          maxLength: 128
                          description: The attempt that the agent could not carry out.
                        cause:
                          type: string
                          enum:
                            - NotOffered
                            - StageFailed
                            - ActivateFailed
                          description: The step that failed.
                        message:
                          type: string
                          maxLength: 512
                          description: What the host said.
                    sequence:
                      type: integer
                      description: Rises with each report, so that a late one cannot overwrite a newer one.
                    first_offered:
                      description: When each offered release above the running one was first reported, by the apiserver's clock.
                      type: object
                      additionalProperties:
                        type: string
                        maxLength: 64
                claim:
                  x-kubernetes-map-type: atomic
                  description: The agent's last claim on a permit.
                  type: object
                  required:
                    - attempt
                    - boot_id
                    - stage
                    - time
                  properties:
                    attempt:
                      type: string
                      maxLength: 128
                      description: The attempt whose permit was claimed.
                    boot_id:
                      type: string
                      maxLength: 128
                      description: The boot that may be ended.
                    stage:
                      type: string
                      enum:
                        - Claimed
                        - RebootRequested
                        - Released
                      description: 'Claimed: may activate. RebootRequested: armed, and a reboot may have been sent. Released: none was, and not armed.'
                    time:
                      type: string
                      maxLength: 64
                      description: When this stage was last recorded, by the apiserver's clock.
    - name: v1
      served: true
      storage: false
      subresources:
        status: {}
      additionalPrinterColumns:
        - name: State
          type: string
          jsonPath: .status.current_state
        - name: Version
          type: string
          jsonPath: .status.current_version
        - name: Target State
          type: string
          jsonPath: .spec.state
        - name: Target Version
          type: string
          jsonPath: .spec.version
      schema:
        openAPIV3Schema:
          type: object
          required:
            - spec
          description: The update state of one Bottlerocket node. The operator creates, writes and deletes it.
          properties:
            spec:
              type: object
              required:
                - state
              description: What the controller asks of the node.
              properties:
                state:
                  type: string
                  enum:
                    - Idle
                    - StagedUpdate
                    - PerformedUpdate
                    - RebootedIntoUpdate
                    - MonitoringUpdate
                  description: The state that the node is asked to be in.
                version:
                  description: The version that the node is asked to run.
                  nullable: true
                  type: string
                  maxLength: 64
                  pattern: ^(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$
                state_transition_timestamp:
                  description: When `state` last changed.
                  nullable: true
                  type: string
                  maxLength: 64
            status:
              description: Where the node stands.
              nullable: true
              type: object
              properties:
                current_state:
                  description: The state that the node is in.
                  type: string
                  enum:
                    - Idle
                    - StagedUpdate
                    - PerformedUpdate
                    - RebootedIntoUpdate
                    - MonitoringUpdate
                current_version:
                  description: The version that the host runs.
                  type: string
                  maxLength: 64
                  pattern: ^(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$
                target_version:
                  description: The version that the host would choose; the running one if none.
                  type: string
                  maxLength: 64
                  pattern: ^(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})\.(0|[1-9]\d{0,8})(-[0-9A-Za-z.-]+)?(\+[0-9A-Za-z.-]+)?$
