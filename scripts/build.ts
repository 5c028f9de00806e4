import { rm } from 'node:fs/promises';
import { build, type BuildOptions } from 'esbuild';

const common: BuildOptions = {
  bundle: true,
  platform: 'node',
  target: 'node20.19',
  minifyWhitespace: true,
  minifySyntax: true,
  logLevel: 'warning',
};

await rm('dist', { recursive: true, force: true });
await Promise.all([
  // CommonJS, because an ES module costs the agent several MiB more.
  ...['agent', 'apiserver', 'controller'].map((name) =>
    build({ ...common, entryPoints: [`packages/${name}/src/main.ts`], format: 'cjs', outfile: `dist/${name}.cjs` }),
  ),
  // Split, so that each subcommand loads only what it needs.
  build({
    ...common,
    entryPoints: { brupop: 'packages/cli/src/main.ts' },
    format: 'esm',
    splitting: true,
    outdir: 'dist',
    chunkNames: 'cli-[name]-[hash]',
    banner: {
      js: "import{createRequire as __require_for}from'node:module';const require=__require_for(import.meta.url);",
    },
  }),
]);
