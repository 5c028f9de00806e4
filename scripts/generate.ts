import { existsSync } from 'node:fs';
import { mkdir, readFile, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { parseArgs } from 'node:util';
import { customResourceDefinition, type Definition } from '@brupop/models/crd/definition';
import { POLICIES } from '@brupop/models/crd/policies';
import { SHADOWS } from '@brupop/models/crd/shadows';
import { structuralSchema } from '@brupop/models/crd/structural';
import { PolicySpec } from '@brupop/models/policy';
import { PolicyStatus } from '@brupop/models/policy-status';
import { format, getFileInfo, resolveConfig } from 'prettier';
import { ruleGroups } from './generate/alerts.ts';
import { GENERATED, requiredValuesTemplate, schemaFile, valuesFile } from './generate/chart-files.ts';
import { dashboard } from './generate/dashboard.ts';
import { installManifest, toYaml } from './generate/manifest.ts';
import { runbook } from './generate/runbook.ts';
import { fieldsTable, fillIn, timeoutsTable, valuesTable } from './generate/tables.ts';
import { OPERATOR_VALUES, SHADOW_VALUES } from './generate/values.ts';

const SHADOW_CHART = 'deploy/charts/bottlerocket-shadow';
const OPERATOR_CHART = 'deploy/charts/bottlerocket-update-operator';

const { check } = parseArgs({ options: { check: { type: 'boolean' } } }).values;

async function formatted(path: string, text: string): Promise<string> {
  const { ignored } = await getFileInfo(path, { ignorePath: '.prettierignore' });
  return ignored ? text : format(text, { ...(await resolveConfig(path)), filepath: path });
}

async function emit(path: string, text: string): Promise<void> {
  const wanted = await formatted(path, text);
  if (existsSync(path) && (await readFile(path, 'utf8')) === wanted) return;
  if (check) {
    console.error(`${path} is stale: run npm run generate`);
    process.exitCode = 1;
    return;
  }
  await mkdir(dirname(path), { recursive: true });
  await writeFile(path, wanted);
  console.log(`wrote ${path}`);
}

async function emitTables(path: string, tables: Record<string, string>): Promise<void> {
  await emit(path, fillIn(await readFile(path, 'utf8'), tables));
}

function definitionFile(definition: Definition): string {
  return `# ${GENERATED}\n${toYaml(customResourceDefinition(definition))}`;
}

await emit(`${SHADOW_CHART}/definitions/shadows.yaml`, definitionFile(SHADOWS));
await emit(`${SHADOW_CHART}/definitions/policies.yaml`, definitionFile(POLICIES));
await emit(`${SHADOW_CHART}/values.yaml`, valuesFile(SHADOW_VALUES));
await emit(`${SHADOW_CHART}/values.schema.json`, schemaFile(SHADOW_VALUES));
await emit(`${OPERATOR_CHART}/values.yaml`, valuesFile(OPERATOR_VALUES));
await emit(`${OPERATOR_CHART}/values.schema.json`, schemaFile(OPERATOR_VALUES));
await emit(`${OPERATOR_CHART}/templates/_required.tpl`, requiredValuesTemplate(OPERATOR_VALUES));
await emit(`${OPERATOR_CHART}/monitoring/rules.yaml`, `# ${GENERATED}\n${toYaml(ruleGroups())}`);
await emit(`${OPERATOR_CHART}/monitoring/dashboard.json`, `${JSON.stringify(dashboard(), null, 2)}\n`);
await emit('docs/runbook.md', runbook());
await emit('deploy/brupop.yaml', await installManifest([SHADOW_CHART, OPERATOR_CHART]));
await emitTables('docs/configuration.md', {
  'operator-values': valuesTable(OPERATOR_VALUES),
  'shadow-values': valuesTable(SHADOW_VALUES),
  timeouts: timeoutsTable(await readFile('packages/models/src/timeouts.ts', 'utf8')),
});
await emitTables('docs/policy-fields.md', {
  spec: fieldsTable(structuralSchema(PolicySpec)),
  status: fieldsTable(structuralSchema(PolicyStatus)),
});
