// Builds the package's JavaScript. Loading a module costs Node more than running it, so the source is gathered into a
// few shared chunks: each class exists once across the entry points, and what is imported lazily still loads lazily.
import { readFileSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import { defineConfig, type Plugin } from 'vite';
import manifest from './package.json' with { type: 'json' };

const published = [...Object.values(manifest.exports), ...Object.values(manifest.bin)]
  .map((target) => (typeof target === 'string' ? target : target.default))
  .flatMap((path) => /dist\/(.+)\.js$/.exec(path)?.[1] ?? []);

const WITH_COMMONJS = ['gate', 'model'];

/** Ships each folder's one CommonJS file as it is. Bundled, its `require` would become `createRequire`. */
const keepCommonJs: Plugin = {
  name: 'keep-commonjs',
  enforce: 'pre',
  resolveId: (id, importer = '') =>
    id === './packages.cjs'
      ? { id: `../chunks/${basename(dirname(importer))}-packages.cjs`, external: true }
      : undefined,
  buildStart() {
    for (const folder of WITH_COMMONJS) {
      const source = readFileSync(`src/${folder}/packages.cjs`);
      this.emitFile({ type: 'asset', fileName: `chunks/${folder}-packages.cjs`, source });
    }
  },
};

export default defineConfig({
  plugins: [keepCommonJs],
  logLevel: 'warn',
  publicDir: false,
  // Kysely is over 250 modules, which would double the time to open a store. Other packages stay dependencies.
  ssr: { noExternal: ['kysely'] },
  build: {
    ssr: true,
    emitAssets: true,
    target: 'es2023',
    license: { fileName: 'licenses.md' },
    rolldownOptions: {
      input: {
        ...Object.fromEntries(published.map((name) => [name, `src/${name}.ts`])),
        // A worker thread loads it by this name.
        'chunks/send-spool': 'src/engine/recording/send-spool.ts',
      },
      // No module is imported for its effect, so a folder's index loads only the parts that are used.
      treeshake: { moduleSideEffects: false },
      // With `var` in place of `const`, V8 could not fold constants into the loops that use them.
      output: {
        topLevelVar: false,
        chunkFileNames: 'chunks/[name]-[hash].js',
        minifyInternalExports: false,
        comments: { jsdoc: false },
      },
    },
  },
});
