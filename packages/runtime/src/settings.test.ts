import { describe, expect, test } from '@jest/globals';
import {
  booleanSetting,
  choiceSetting,
  durationSetting,
  portSetting,
  readSettings,
  SettingsError,
  textSetting,
} from './settings.ts';

const SHAPE = {
  PORT: portSetting.default(443),
  ON: booleanSetting.default(false),
  EVERY: durationSetting({ min: '1s', max: '1h' }).default(5000),
  FORMAT: choiceSetting(['slack', 'json']).optional(),
};

describe('readSettings', () => {
  test.each([undefined, '', '  ', '""', "' '"])('%j counts as unset', (blank) => {
    const env = { PORT: blank, ON: blank, EVERY: blank, FORMAT: blank };
    expect(readSettings(SHAPE, env)).toEqual({ PORT: 443, ON: false, EVERY: 5000 });
  });

  test('spaces, quotes, line ends and case make no difference', () => {
    const env = { PORT: '\ufeff "8443"\r\n', ON: "'TRUE'", EVERY: ' 1m30s ', FORMAT: '" Slack "' };
    expect(readSettings(SHAPE, env)).toEqual({ PORT: 8443, ON: true, EVERY: 90_000, FORMAT: 'slack' });
  });

  test.each([
    ['PORT', '65536', 'a port from 1 to 65535'],
    ['PORT', '0x50', 'a port from 1 to 65535'],
    ['ON', 'maybe', 'true or false'],
    ['FORMAT', 'x\ny', 'one of slack, json'],
    ['EVERY', '2h', 'a duration such as 30s, 2m or 1h30m, at least 1s, at most 1h'],
    ['EVERY', 'soon', 'a duration such as 30s, 2m or 1h30m, at least 1s, at most 1h'],
  ])('%s=%j is refused in one line with the accepted forms', (name, value, accepted) => {
    const line = `${name} is ${JSON.stringify(value)}: it must be ${accepted}`;
    expect(() => readSettings(SHAPE, { [name]: value })).toThrow(new SettingsError(line));
  });

  test('a missing setting is named', () => {
    expect(() => readSettings({ FILE: textSetting('a path') }, {})).toThrow('FILE is not set: it must be a path');
  });
});
