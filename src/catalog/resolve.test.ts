import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { applyChanges, emptyCatalog, explain, resolveAgent, resolveReference } from './index.js';

const version = (name, number, more = {}) => ({
  id: `${name}@${number}`,
  name,
  version: number,
  hash: `${name}${number}${JSON.stringify(more)}`,
  template: '',
  active: true,
  draft: false,
  createdAt: '2027-01-01T00:00:00.000Z',
  ...more,
});
const entry = (versions, labels = {}) => ({ name: versions[0].name, versions, labels });
const bound = (name, bind, more = {}) => entry([version(name, more.version ?? 1, { bind, ...more })]);
const changes = (prompts, revision = 1) => ({
  revision,
  complete: revision === 1,
  prompts,
  agents: [],
  removedAgents: [],
});
const catalogOf = (prompts, label?) => applyChanges(emptyCatalog(label), changes(prompts));
const query = { id: 'me', type: 'judge', domain: 'law', framework: 'iso' };

describe('a reference', () => {
  const versions = [1, 2, 3, 4].map((number) => version('p', number, { draft: true, active: number !== 4 }));
  const rollout = { id: 'r', control: 1, epoch: 0, arms: [] };
  const prompts = [{ ...entry(versions, { production: 1, staging: 2 }), rollout }];

  it.each([
    [{}, 1, true],
    [{ version: null, label: null }, 1, true],
    [{ label: 'production' }, 1, true],
    [{ version: 1 }, 1, false],
    [{ version: '3' }, 3, false],
    [{ version: 'v3' }, 3, false],
    [{ version: 'latest' }, 3, false],
    [{ label: 'staging' }, 2, false],
  ])('%j gives version %i', (selector, number, divertible) => {
    const found = resolveReference(catalogOf(prompts), { id: 'p', ...selector });
    expect([found.version.version, Boolean(found.rollout)]).toEqual([number, divertible]);
  });

  it.each([
    [{ id: 'q' }, 'prompt_not_found'],
    [{ id: 'p', version: 9 }, 'version_not_found'],
    [{ id: 'p', version: 4 }, 'version_not_found'],
    [{ id: 'p', label: 'constructor' }, 'version_not_found'],
  ])('%j is an error', (reference, code) => {
    expect(() => resolveReference(catalogOf(prompts), reference)).toThrow(expect.objectContaining({ code }));
  });

  it("prefers the engine's label where it exists, and is then not diverted", () => {
    expect(resolveReference(catalogOf(prompts, 'staging'), { id: 'p' })).toMatchObject({
      version: { version: 2 },
      rollout: undefined,
    });
    expect(resolveReference(catalogOf(prompts, 'canary'), { id: 'p' }).version.version).toBe(1);
  });
});

describe('an agent', () => {
  it('gets the most specific binding, its own before its type, and is told why the others lost', () => {
    const scopes = [{ domain: 'law', framework: 'iso' }, { framework: 'iso' }, { domain: 'law' }, {}];
    const ranked = [{ agentId: 'me' }, { agentType: 'judge' }].flatMap((who, i) =>
      scopes.map((scope, j) => bound(`p${i}${j}`, { ...who, ...scope })),
    );
    const unfit = [
      bound('other-agent', { agentType: 'judge', agentId: 'you', domain: 'law', framework: 'iso' }),
      bound('other-domain', { agentId: 'me', domain: 'art' }),
      bound('draft', { agentId: 'me' }, { draft: true }),
    ];
    for (const [index, best] of ranked.entries()) {
      const catalog = catalogOf([...unfit, ...ranked.slice(index).reverse()]);
      const resolution = resolveAgent(catalog, query);
      expect([resolution.version.name, resolution.reason]).toEqual([best.name, index < 4 ? 'agent' : 'type']);
      expect(
        explain(catalog, query, resolution)
          .slice(0, 4)
          .map(({ lost }) => lost),
      ).toEqual([
        null,
        "it is bound to another agent, 'you'",
        "it is for domain 'art', and the call has 'law'",
        'it has no live version',
      ]);
    }
    expect(resolveAgent(catalogOf(unfit), query)).toBeUndefined();
  });

  it('breaks a tie by version, then age, then id', () => {
    const bind = { agentType: 'judge' };
    const winner = (...prompts) => resolveAgent(catalogOf(prompts), query).version.name;
    const newer = bound('c', bind, { createdAt: '2027-02-01T00:00:00.000Z' });
    expect(winner(bound('a', bind), newer, bound('d', bind, { version: 2 }))).toBe('d');
    expect(winner(bound('a', bind), newer)).toBe('c');
    expect(winner(bound('b', bind), bound('a', bind))).toBe('a');
  });

  it('takes its default as a name, else as a row id, and never falls past a broken one', () => {
    const catalog = catalogOf([
      entry([version('p', 1), version('p', 2), version('p', 3, { active: false })]),
      bound('typed', { agentType: 'judge' }),
    ]);
    const pick = (id) => resolveAgent(catalog, { ...query, defaultPromptTemplateId: id });
    expect(pick('p')).toMatchObject({ version: { version: 2 }, reason: 'default' });
    expect(pick('p@1').version.version).toBe(1);
    expect(() => pick('p@3')).toThrow(/inactive/);
    expect(() => pick('gone')).toThrow(/neither/);
  });
});

describe('a changed catalog', () => {
  it('keeps what did not change, and leaves the old catalog as it was', () => {
    const before = catalogOf([entry([version('a', 1)]), entry([version('b', 1)])]);
    const after = applyChanges(before, changes([entry([version('a', 1), version('a', 2)])], 2));
    expect(after.prompts.get('b')).toBe(before.prompts.get('b'));
    expect(after.rows.get('a@1')).toBe(before.rows.get('a@1'));
    expect(before.rows.has('a@2')).toBe(false);
  });

  it('equals one read whole, after any series of changes', () => {
    const bind = fc.record(
      { agentType: fc.constant('judge'), agentId: fc.constant('me'), domain: fc.constant('law') },
      { requiredKeys: [] },
    );
    const change = fc.tuple(
      fc.constantFrom('a', 'b', 'c'),
      fc.array(fc.record({ bind, active: fc.boolean() }), { maxLength: 3 }),
    );
    const property = fc.property(fc.array(change), (series) => {
      const state = new Map();
      let catalog = catalogOf([]);
      for (const [index, [name, rows]] of series.entries()) {
        state.set(name, { name, labels: {}, versions: rows.map((row, at) => version(name, at + 1, row)) });
        catalog = applyChanges(catalog, changes([state.get(name)], index + 2));
      }
      expect({ ...catalog, revision: 1 }).toEqual(catalogOf([...state.values()]));
    });
    fc.assert(property, { seed: 1 });
  });
});
