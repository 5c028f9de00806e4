/** How a pod that runs nothing behaves. All of them may be changed on a running pod. */
export const PodAnnotation = {
  /** How long it takes to turn Ready: a time such as `5s`, or `never`. */
  start: 'sandbox.brupop/start',
  /** How long it takes to stop; its grace period is the limit. */
  stop: 'sandbox.brupop/stop',
  /** How long it runs before it exits: at once for a Job's pod or one with an exit code, otherwise never. */
  run: 'sandbox.brupop/run',
  exitCode: 'sandbox.brupop/exit-code',
  /** `false` fails its readiness probe. */
  ready: 'sandbox.brupop/ready',
} as const;

/** `none` on a Node keeps the sandbox away from it. */
export const HOST_ANNOTATION = 'sandbox.brupop/host';
