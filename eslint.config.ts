import js from '@eslint/js';
import { defineConfig, globalIgnores } from 'eslint/config';
import type { Linter } from 'eslint';
import tseslint from 'typescript-eslint';

const PARTS = ['models', 'runtime', 'kube', 'controller', 'apiserver', 'agent', 'cli', 'sandbox'];

interface Ban {
  regex: string;
  message: string;
}

const KUBERNETES_CLIENT: Ban = { regex: '^@kubernetes/', message: 'This part has no Kubernetes client.' };

function mayImport(folder: string, allowed: string[], ...bans: Ban[]): Linter.Config {
  const forbidden = PARTS.filter((part) => !allowed.includes(part)).join('|');
  const patterns: Ban[] = [
    {
      regex: `^@brupop/(${forbidden})(/|$)`,
      message: `${folder} may import only: ${allowed.join(', ') || 'nothing'}.`,
    },
    { regex: `^(\\.\\./)+(${PARTS.join('|')})/src/`, message: 'Import another package by its name.' },
    ...bans,
  ];
  return { files: [`packages/${folder}/**`], rules: { 'no-restricted-imports': ['error', { patterns }] } };
}

export default defineConfig(
  globalIgnores(['dist', 'coverage']),
  {
    files: ['**/*.ts'],
    extends: [js.configs.recommended, tseslint.configs.strictTypeChecked],
    languageOptions: { parserOptions: { projectService: true } },
    rules: {
      eqeqeq: ['error', 'always', { null: 'ignore' }],
      'max-depth': ['error', 4],
      '@typescript-eslint/explicit-function-return-type': ['error', { allowExpressions: true }],
      '@typescript-eslint/switch-exhaustiveness-check': ['error', { considerDefaultExhaustiveForUnions: true }],
      '@typescript-eslint/restrict-template-expressions': ['error', { allowNumber: true }],
      '@typescript-eslint/no-confusing-void-expression': ['error', { ignoreArrowShorthand: true }],
      '@typescript-eslint/no-unused-vars': ['error', { ignoreRestSiblings: true, argsIgnorePattern: '^_' }],
    },
  },
  {
    files: ['**/*.test.ts', 'test/**/*.ts'],
    rules: {
      '@typescript-eslint/explicit-function-return-type': 'off',
      '@typescript-eslint/no-non-null-assertion': 'off',
    },
  },
  mayImport('models', [], KUBERNETES_CLIENT, { regex: '^node:', message: 'models does no I/O.' }),
  mayImport('runtime', ['models'], KUBERNETES_CLIENT),
  mayImport('kube', ['models', 'runtime']),
  mayImport('controller', ['models', 'runtime', 'kube']),
  mayImport('controller/src/plan', ['models'], KUBERNETES_CLIENT, { regex: '^node:', message: 'The planner is pure.' }),
  mayImport('apiserver', ['models', 'runtime', 'kube']),
  mayImport('agent', ['models', 'runtime'], KUBERNETES_CLIENT),
  mayImport('cli', ['models', 'runtime', 'kube', 'controller', 'sandbox'], {
    regex: '^@brupop/controller/(?!(plan|policy|fleet|history|upstream)/)',
    message: "The CLI uses the controller's pure parts and its readers, never its writers.",
  }),
  mayImport('sandbox', ['runtime', 'kube']),
  mayImport('sandbox/src/host', [], KUBERNETES_CLIENT),
  mayImport('sandbox/src/referee', [], KUBERNETES_CLIENT),
);
