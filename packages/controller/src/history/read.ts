import type { KubeClient } from '@brupop/kube/client';
import type { AttemptRecord } from '@brupop/models/record';
import { HISTORY_LABEL, latestTime, pagesPath, parseRecord, type StoredPage } from './page.ts';

const PAGES_PER_REQUEST = 32;

export interface History {
  /** In the order in which the attempts ended. */
  records: AttemptRecord[];
  /** `ConfigMap/key` of each entry that is not a record in a format that this version knows. */
  unreadable: string[];
}

export async function readHistory(client: KubeClient, namespace: string): Promise<History> {
  const timed: { record: AttemptRecord; at: number }[] = [];
  const unreadable: string[] = [];
  const options = { labelSelector: HISTORY_LABEL, pageSize: PAGES_PER_REQUEST };
  for await (const { items } of client.pages<StoredPage>(pagesPath(namespace), options)) {
    for (const { metadata, data = {} } of items) {
      for (const [key, text] of Object.entries(data)) {
        const record = parseRecord(text);
        if (record) timed.push({ record, at: latestTime(record) });
        else unreadable.push(`${metadata.name}/${key}`);
      }
    }
  }
  timed.sort((a, b) => a.at - b.at);
  return { records: timed.map(({ record }) => record), unreadable };
}
