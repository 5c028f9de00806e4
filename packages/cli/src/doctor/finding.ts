/** `change` is what a switch from upstream will bring. Only a `problem` fails the command. */
export type Level = 'ok' | 'change' | 'warning' | 'problem';

export interface Finding {
  level: Level;
  message: string;
  /** What to do about it. */
  advice?: string;
}

export interface Result extends Finding {
  check: string;
}

function finding(level: Level): (message: string, advice?: string) => Finding {
  return (message, advice) => ({ level, message, advice });
}

export const ok = finding('ok');
export const change = finding('change');
export const warning = finding('warning');
export const problem = finding('problem');
