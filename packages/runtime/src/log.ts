import { type DestinationStream, type Logger, pino } from 'pino';
import { formatText, printable } from './log-format.ts';
import { booleanSetting, choiceSetting, type Environment, parsedSetting, readSettings } from './settings.ts';

export type { Logger };

const LEVELS = ['trace', 'debug', 'info', 'warn', 'error', 'off'];

/**
 * Upstream's filter is a list of `level`, `module=level` or `module`. Its modules were Rust crates; of those, only
 * the program's own name still means something. A lone unknown word is taken for a misspelt level.
 */
function levelOf(filter: string, program: string): string | undefined {
  let general = 'info';
  let own: string | undefined;
  const directives = filter.toLowerCase().replace(/\s/g, '').split(',').filter(Boolean);
  for (const directive of directives) {
    const split = directive.lastIndexOf('=');
    const level = directive.slice(split + 1);
    if (directive === program) own = 'trace';
    else if (split < 0 && directives.length > 1 && !LEVELS.includes(level)) continue;
    else if (!LEVELS.includes(level)) return undefined;
    else if (split < 0) general = level;
    else if (directive.slice(0, split) === program) own = level;
  }
  return own ?? general;
}

const SECRET_FIELDS = ['token', 'authorization', 'password', 'privateKey', 'keyPem', 'tlsKey'];

/** For secrets inside other text, such as an error that quotes a request. */
const SECRET_TEXT =
  /\beyJ[\w-]{8,}\.[\w-]+\.[\w-]*|(?<=\bBearer )[\w.~+/=-]{16,}|-----BEGIN [A-Z ]*PRIVATE KEY-----(?:[\w+/= -]|\\+[nr])*/g;

const REDACTED = '[redacted]';

/** Writes synchronously, so that the last line before a crash or a reboot is not lost. */
export function createLogger(name: string, env: Environment, output?: DestinationStream): Logger {
  const settings = readSettings(
    {
      LOGGING_FORMATTER: choiceSetting(['full', 'compact', 'pretty', 'json']).default('full'),
      LOGGING_ANSI_ENABLED: booleanSetting.default(false),
      TRACING_FILTER_DIRECTIVE: parsedSetting(
        `one of ${LEVELS.join(', ')}, optionally followed by ,module=level`,
        (filter) => levelOf(filter, name),
      ).default('info'),
    },
    env,
  );
  const { LOGGING_FORMATTER: format, LOGGING_ANSI_ENABLED: ansi, TRACING_FILTER_DIRECTIVE: level } = settings;
  const destination = output ?? pino.destination({ dest: 1, sync: true });
  return pino(
    {
      // A crash says why even when logging is off.
      level: level === 'off' ? 'fatal' : level,
      base: { name },
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      redact: { paths: [...SECRET_FIELDS, 'headers.authorization'], censor: REDACTED },
    },
    {
      write(line) {
        const json = line.trimEnd().replace(SECRET_TEXT, REDACTED);
        destination.write(format === 'json' ? `${printable(json)}\n` : formatText(json, format, ansi));
      },
    },
  );
}

/** For tests, simulations and benchmarks. */
export function silentLogger(): Logger {
  return pino({ level: 'silent' }, { write: () => undefined });
}
