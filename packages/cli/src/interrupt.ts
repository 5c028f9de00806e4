/**
 * Aborts on Ctrl-C, on SIGTERM, and when the terminal or the pipe closes. The listeners stay, so that a second signal
 * does not cut short the cleaning up: npm passes on a Ctrl-C that we have already had.
 */
export function interruption(): AbortSignal {
  const controller = new AbortController();
  for (const name of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(name, () => controller.abort());
  return controller.signal;
}
