import { readdirSync, readFileSync } from 'node:fs';
import { posix } from 'node:path';
import { expect, it } from 'vitest';

// The table in ARCHITECTURE.md is the rule. Biome finds cycles between files; this finds them between folders.
const ROOT = new URL('../', import.meta.url);
const read = (path) => readFileSync(new URL(path, ROOT), 'utf8');

const floors = new Map(
  [...read('ARCHITECTURE.md').matchAll(/^\| (\d) +\| `src\/(\w+)\/`/gm)].map(([, floor, folder]) => [
    folder,
    Number(floor),
  ]),
);

const imports = readdirSync(new URL('src', ROOT), { recursive: true })
  .filter((file) => /\/.*(?<!\.test|\.test-d)\.ts$/.test(file))
  .flatMap((file) =>
    [...read(`src/${file}`).matchAll(/^(?:import|export|\}).*?['"]([^'"\s]+)['"];$|\bimport\('([^']+)'\)/gm)]
      .filter(([line]) => /\bfrom\b|import ?['(]/.test(line))
      .map(([, statically, lazily]) => {
        const specifier = statically ?? lazily;
        const target = specifier.startsWith('.') ? posix.join(posix.dirname(file), specifier) : undefined;
        return { file, specifier, target, from: file.split('/')[0], to: target?.split('/')[0] };
      }),
  );
const crossings = imports.filter(({ from, to }) => to && to !== from && to !== '..');
const listed = (found) => found.map(({ file, specifier }) => `${file} imports ${specifier}`);

it('gives every folder a floor', () => {
  const folders = readdirSync(new URL('src', ROOT), { withFileTypes: true }).filter((entry) => entry.isDirectory());
  expect([...floors.keys()].sort()).toEqual(folders.map(({ name }) => name).sort());
  expect(crossings.length).toBeGreaterThan(100);
});

it('never imports from a higher floor', () => {
  expect(listed(crossings.filter(({ from, to }) => !(floors.get(to) <= floors.get(from))))).toEqual([]);
});

it('enters another folder only by its door', () => {
  expect(listed(crossings.filter(({ target, to }) => target !== `${to}/index.js`))).toEqual([]);
});

it('has no cycle between folders', () => {
  const cyclesFrom = (path) =>
    [...new Set(crossings.filter(({ from }) => from === path.at(-1)).map(({ to }) => to))].flatMap((next) => {
      if (next === path[0]) return [[...path, next].join(' > ')];
      return path.includes(next) || floors.get(next) !== floors.get(path[0]) ? [] : cyclesFrom([...path, next]);
    });
  expect([...floors.keys()].flatMap((folder) => cyclesFrom([folder]))).toEqual([]);
});

it('keeps cuecard/template free of packages and of Node', () => {
  expect(listed(imports.filter(({ from, target }) => ['template', 'core'].includes(from) && !target))).toEqual([]);
});
