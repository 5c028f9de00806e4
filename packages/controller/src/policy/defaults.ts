import { parseDuration } from '@brupop/models/duration';
import { type ControllerDefaults, MAX_SLOTS } from '@brupop/models/ledger';
import { DEFAULT_TIMEOUTS } from '@brupop/models/timeouts';
import { type Environment, integerSetting, parsedSetting, readSettings, SettingsError } from '@brupop/runtime/settings';
import { z } from 'zod';
import { parseTimeOfDay, SECOND } from './calendar.ts';
import { cronSchedule } from './cron.ts';
import { PolicyError } from './errors.ts';

/** For a setting with several ways to be wrong, each with its own message. */
function explainedSetting<T>(parse: (text: string) => T): z.ZodType<T | undefined, string> {
  return z.string().transform((text, context) => {
    try {
      return parse(text);
    } catch (error) {
      if (!(error instanceof PolicyError)) throw error;
      context.addIssue(error.message);
      return undefined;
    }
  });
}

function parseConcurrency(text: string): number | undefined {
  if (text.toLowerCase() === 'unlimited') return MAX_SLOTS;
  return /^\+?0*[1-9]\d*$/.test(text) ? Math.min(Number(text), MAX_SLOTS) : undefined;
}

function checkCron(text: string): string {
  cronSchedule(text);
  return text;
}

function listItems(text: string): string[] {
  return text
    .split(',')
    .map((item) => item.trim())
    .filter(Boolean);
}

function parseNamespaces(text: string): string[] | undefined {
  const names = listItems(text);
  return names.every((name) => /^[a-z0-9]([-a-z0-9]{0,61}[a-z0-9])?$/.test(name)) ? [...new Set(names)] : undefined;
}

function parseTimeout(item: string): [string, number] {
  const [, given = item, value = ''] = /^(.*?)\s*=(.*)$/.exec(item) ?? [];
  const names = Object.keys(DEFAULT_TIMEOUTS);
  const name = names.find((known) => known.toLowerCase() === given.toLowerCase());
  if (!name) throw new PolicyError(`there is no timeout ${JSON.stringify(given)}, only ${names.join(', ')}`);
  const ms = parseDuration(value);
  if (ms === undefined) throw new PolicyError(`${name} needs a duration with a unit, as in ${name}=90s`);
  return [name, ms];
}

const timeOfDay = parsedSetting('a time in UTC such as 21:30:00', (text) =>
  parseTimeOfDay(text) === undefined ? undefined : text,
);

const SETTINGS = {
  MAX_CONCURRENT_UPDATE: parsedSetting('a whole number from 1, or unlimited', parseConcurrency).default(1),
  SCHEDULER_CRON_EXPRESSION: explainedSetting(checkCron).optional(),
  UPDATE_WINDOW_START: timeOfDay.optional(),
  UPDATE_WINDOW_STOP: timeOfDay.optional(),
  EXCLUDE_FROM_LB_WAIT_TIME_IN_SEC: integerSetting(0, 86_400, 'a number of seconds').default(0),
  HOOK_NAMESPACES: parsedSetting('names of namespaces, separated by commas', parseNamespaces).default([]),
  TIMEOUTS: explainedSetting((text) => Object.fromEntries(listItems(text).map(parseTimeout))).default({}),
};

/** The settings that policies fall back to. Throws a SettingsError that names each bad variable. */
export function readControllerDefaults(env: Environment): ControllerDefaults {
  const settings = readSettings(SETTINGS, env);
  const { SCHEDULER_CRON_EXPRESSION: cron, UPDATE_WINDOW_START: start, UPDATE_WINDOW_STOP: stop } = settings;
  if ((start === undefined) !== (stop === undefined)) {
    const [given, missing] = start === undefined ? ['STOP', 'START'] : ['START', 'STOP'];
    throw new SettingsError(`UPDATE_WINDOW_${missing} is not set, but UPDATE_WINDOW_${given} is: set both or neither`);
  }
  // No key holds undefined, so that the result equals its own copy in the ledger.
  return {
    max_concurrent: settings.MAX_CONCURRENT_UPDATE,
    ...(cron !== undefined && { cron }),
    ...(start !== undefined && stop !== undefined && { window: { start, stop } }),
    load_balancer_wait_ms: settings.EXCLUDE_FROM_LB_WAIT_TIME_IN_SEC * SECOND,
    hook_namespaces: settings.HOOK_NAMESPACES,
    timeouts: settings.TIMEOUTS,
  };
}
