// Bundles app.js with each tool's usual settings for Node, into a folder of its own under the one given.
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { nodeFileTrace } from '@vercel/nft';
import { build } from 'esbuild';
import webpack from 'webpack';

const [, , tool, out] = process.argv;
const forNode = { entryPoints: ['app.js'], bundle: true, platform: 'node', logLevel: 'error' };
// What esbuild needs for any CommonJS dependency in an ES module, such as `pg`.
const js = "import { createRequire as makeRequire } from 'node:module'; const require = makeRequire(import.meta.url);";

const tools = {
  'esbuild-cjs': () => build({ ...forNode, format: 'cjs', outfile: join(out, 'app.cjs') }),
  'esbuild-esm': () => build({ ...forNode, format: 'esm', banner: { js }, outfile: join(out, 'app.mjs') }),
  async webpack() {
    const output = { path: out, filename: 'app.cjs' };
    const optimization = { minimize: false };
    const stats = await promisify(webpack)({
      entry: './app.js',
      mode: 'production',
      target: 'node',
      output,
      optimization,
    });
    if (stats.hasErrors()) throw new Error(stats.toString('errors-only'));
  },
  async nft() {
    for (const file of (await nodeFileTrace(['app.js'])).fileList) cpSync(file, join(out, file));
  },
};
await tools[tool]();
