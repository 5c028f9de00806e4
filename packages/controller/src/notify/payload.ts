import { timestamp } from '@brupop/models/primitives';
import type { Notice } from './notices.ts';

export const NOTIFY_FORMATS = ['slack', 'json'] as const;
export type NotifyFormat = (typeof NOTIFY_FORMATS)[number];

const PAYLOAD_FORMAT = 1;
const ZERO_WIDTH_SPACE = '\u200b';

/** Slack reads mentions and links out of `<...>`; Mattermost and Discord, which take the same payload, out of `@name`. */
function inertText(text: string): string {
  return text
    .replaceAll('&', '&amp;')
    .replaceAll('<', '&lt;')
    .replaceAll('>', '&gt;')
    .replaceAll('@', `@${ZERO_WIDTH_SPACE}`)
    .replace(/\p{Cc}+/gu, ' ');
}

export function payloadOf(notice: Notice, format: NotifyFormat, now: number): object {
  return format === 'slack'
    ? { text: inertText(notice.text), mrkdwn: false, unfurl_links: false, unfurl_media: false }
    : { format: PAYLOAD_FORMAT, time: timestamp(now), ...notice };
}
