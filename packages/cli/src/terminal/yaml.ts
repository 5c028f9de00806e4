import { Document, Scalar, visit } from 'yaml';
import { UNPRINTABLE } from './line.ts';

/** Text with unprintable characters is put in double quotes, where they can be escaped. */
export function toYaml(value: unknown): string {
  // kubectl and PyYAML read YAML 1.1, in which `no` and `2:00` are not strings.
  const document = new Document(value, { aliasDuplicateObjects: false, compat: 'yaml-1.1' });
  visit(document, {
    Scalar(_key, node) {
      if (typeof node.value === 'string' && node.value.search(UNPRINTABLE) >= 0) node.type = Scalar.QUOTE_DOUBLE;
    },
  });
  return document.toString({ lineWidth: 0 });
}
